import fc from "fast-check";
import { join } from "node:path";
import { flags } from "./support";

/** Long ones differ only at their ends, where a name that is cut would lose the difference. */
const label = fc.oneof(fc.stringMatching(/^[a-e][a-z0-9]{0,4}$/), fc.stringMatching(/^(n{62}|n{48}-{12}nn)[a-z0-9]$/));
const text = fc.string({ unit: fc.constantFrom(...',=]["\\ $aZé🚩', "$(HOME)", "$(FLAGD_SOURCES)"), minLength: 1 });
const credential = text.map((rest) => `hunter2${rest}`);
const some = <T>(fields: { [K in keyof T]: fc.Arbitrary<T[K]> }) => fc.record(fields, { requiredKeys: [] });
const endpoints = fc.subarray(["evaluation", "ofrep", "sync"], { minLength: 1 });
const enabled = (fields: object = {}) => fc.boolean().map((on) => ({ enabled: on, ...fields }));

/** Sources differ by their position. Only a deployment that states its namespace can be rendered with others. */
function sources(namespace: string | undefined) {
  const elsewhere = namespace
    ? fc.option(fc.oneof(fc.constant(namespace), label), { nil: undefined })
    : fc.constant(undefined);
  const source = fc.oneof(
    fc
      .constantFrom("shared", "other", `${"c".repeat(125)}.${"c".repeat(127)}`)
      .map((name) => (at: number) => ({ configMap: { name, key: `${at}.json` } })),
    elsewhere.map((where) => (at: number) => ({ featureFlag: { name: `flags.${at}`, namespace: where } })),
    some({ authHeader: credential, headers: credential.map((value) => ({ "X-Key": value })) }).map(
      (fields) => (at: number) => ({ http: { url: `https://example.com/${at}.json`, ...fields } }),
    ),
    some({ selector: text.map((id) => `source=/${id.replaceAll("=", "")}`) }).map((fields) => (at: number) => ({
      grpc: { target: `upstream-${at}:8015`, ...fields },
    })),
    fc.constantFrom("s3", "gs").map((scheme) => (at: number) => ({ bucket: { url: `${scheme}://bucket/${at}.json` } })),
  );
  return fc.array(source, { maxLength: 5 }).map((makers) => makers.map((make, at) => make(at)));
}

const hosts = ["flags.example.com"];
const exposure = some({
  ingress: fc
    .record({ endpoints, controller: fc.constantFrom(undefined, "nginx", "traefik", "alb") })
    .map((fields) => ({ enabled: true, hosts, tls: [{ hosts, secretName: "tls" }], ...fields })),
  gatewayApiRoutes: endpoints.map((chosen) => ({
    enabled: true,
    hosts,
    parentRefs: [{ name: "gateway" }],
    endpoints: chosen,
  })),
});

const rest = some({
  serviceAccountName: label,
  labels: fc.dictionary(fc.constantFrom("team", "example.com/tier"), label),
  podLabels: fc.dictionary(fc.constantFrom("team", "version"), label),
  ports: fc
    .uniqueArray(fc.integer({ min: 1024, max: 65535 }), { minLength: 4, maxLength: 4 })
    .map(([evaluation, management, sync, ofrep]) => ({ evaluation, management, sync, ofrep })),
  contextValues: fc.dictionary(text, text, { maxKeys: 3 }),
  env: text.map((value) => [{ name: "TEXT", value }]),
  resources: fc.constant({ limits: { cpu: "1", memory: "1Gi" } }),
  autoscaling: enabled({ maxReplicas: 3 }),
  podDisruptionBudget: enabled(),
  networkPolicy: enabled(),
  serviceMonitor: enabled(),
  prometheusRule: enabled(),
});

const mounted = label.map((name) => ({
  volumes: [{ name, emptyDir: {} }],
  volumeMounts: [{ name, mountPath: "/extra" }],
}));
const flagSets = fc.uniqueArray(
  fc.record({ name: label, delivery: fc.constantFrom("reload", "rollout", "live"), flags: fc.constant(flags) }),
  { selector: ({ name }) => name, maxLength: 3 },
);

export const validArguments = fc
  .option(label, { nil: undefined })
  .chain((namespace) =>
    fc.tuple(
      fc.record({ name: label, namespace: fc.constant(namespace), sources: sources(namespace), flagSets }),
      exposure,
      rest,
      mounted,
    ),
  )
  .map(([identity, exposed, more, volumes]) => ({ ...identity, ...exposed, dualExposure: true, ...more, ...volumes }));

const selector = { matchLabels: { team: "a" }, matchExpressions: [{ key: "tier", operator: "In", values: ["a"] }] };
const secretKeyRef = { name: "secret", key: "key" };
const resources = { requests: { cpu: "100m" }, limits: { memory: "1Gi" } };

const metadata = { labels: { a: "b" }, annotations: { a: "b" } };
const parentRef = { name: "a", namespace: "a", sectionName: "a", port: 443, group: "a.example.com", kind: "Gateway" };
const timings = {
  initialDelaySeconds: 0,
  periodSeconds: 1,
  timeoutSeconds: 1,
  successThreshold: 1,
  failureThreshold: 1,
};

/** Valid arguments that reach into every type. What is inside flags has its own tests. */
export const everyArgument = {
  name: "app",
  namespace: "ns",
  adopt: true,
  annotations: { a: "b" },
  podLabels: { a: "b" },
  podAnnotations: { a: "b" },
  deploymentLabels: { a: "b" },
  deploymentAnnotations: { a: "b" },
  serviceLabels: { a: "b" },
  serviceAnnotations: { a: "b" },
  featureFlagSource: "ns/source",
  flags,
  flagSets: [
    {
      name: "a",
      namespace: "ns",
      flags: { a: { value: true } },
      conditions: { beta: { attribute: "beta", equals: true } },
      evaluators: { rule: { var: "a" } },
      metadata: { team: "a" },
      flagSetId: "a",
      overrides: { a: { defaultVariant: "off" } },
      tests: [{ flag: "a", variant: "off" }],
      validation: "warn",
      onBreakingChange: "error",
      allowBreaking: ["a"],
      flagdVersion: "v0.16.1",
      contextValues: { a: "b" },
      usedBy: [join(__dirname, "no-flags.json")],
      delivery: "live",
      overwriteManualEdits: true,
      waitForServed: true,
      servedTimeoutSeconds: 30,
      adopt: true,
      ...metadata,
    },
    { name: "b", document: '{"flags": {}}' },
    { name: "c", file: join(__dirname, "no-flags.json") },
    { name: "d", files: [join(__dirname, "no-flags.json")] },
  ],
  usedBy: [join(__dirname, "no-flags.json")],
  serviceType: "LoadBalancer",
  loadBalancerSourceRanges: ["10.0.0.0/8"],
  allowUnauthenticated: true,
  serviceAccountAnnotations: { role: "a" },
  labels: { team: "a" },
  sources: [
    { configMap: { name: "a", key: "a.json", namespace: "ns" } },
    { featureFlag: { name: "a", namespace: "other" } },
    { http: { url: "https://example.com/a", intervalSeconds: 5, authHeader: "a", headers: { a: "b" } } },
    { http: { url: "https://example.com/b", authSecretRef: secretKeyRef } },
    {
      http: {
        url: "https://example.com/c",
        oauth: { clientId: "a", clientSecret: "b", tokenUrl: "https://example.com" },
      },
    },
    { grpc: { target: "a:1", tls: true, certPath: "/ca/ca.crt", selector: "a", providerId: "a", maxMsgSize: 1 } },
    { bucket: { url: "s3://a/a.json", intervalSeconds: 5 } },
  ],
  ingress: {
    enabled: true,
    hosts,
    endpoints: ["ofrep", "sync"],
    tls: [{ hosts, secretName: "tls" }],
    ingressClassName: "a",
    pathType: "Prefix",
    flagdPath: "/a",
    ofrepPath: "/b",
    syncPath: "/c",
    controller: "alb",
    waitForAddress: true,
    allFlagSets: true,
    publicFlags: false,
    ...metadata,
  },
  gatewayApiRoutes: {
    enabled: true,
    hosts,
    endpoints: ["evaluation"],
    parentRefs: [parentRef],
    scheme: "http",
    grpcRoute: { hosts, parentRefs: [{ name: "b" }] },
    waitForAccepted: true,
    allFlagSets: true,
    publicFlags: false,
    requestTimeout: "none",
    ...metadata,
  },
  dualExposure: true,
  exposures: [
    {
      name: "public",
      ingress: {
        enabled: true,
        hosts: ["a.example.com"],
        endpoints: ["ofrep"],
        controller: "traefik",
        flagSetId: "a",
        publicFlags: false,
      },
      gatewayApiRoutes: {
        enabled: true,
        hosts: ["a.example.com"],
        endpoints: ["ofrep"],
        parentRefs: [{ name: "a" }],
        publicFlags: false,
        flagSetId: "a",
        filters: [{ type: "CORS" }],
      },
      dualExposure: true,
    },
    {
      name: "balanced",
      service: {
        enabled: true,
        type: "LoadBalancer",
        endpoints: ["sync"],
        loadBalancerSourceRanges: ["10.0.0.0/8"],
        loadBalancerClass: "a",
        externalTrafficPolicy: "Local",
        allowUnauthenticated: true,
        ...metadata,
      },
    },
  ],
  image: "flagd:stable",
  flagdVersion: "v0.16.1",
  inProcessSplitsChecked: true,
  imagePullPolicy: "Always",
  imagePullSecrets: ["a", { name: "b" }],
  ports: { evaluation: 9013, management: 9014, sync: 9015, ofrep: 9016 },
  logFormat: "json",
  debugLogging: true,
  cors: ["https://example.com"],
  contextValues: { region: "eu" },
  headerToContextMappings: { Tenant: "tenant" },
  otelCollectorUri: "collector:4317",
  streamDeadlineSeconds: 60,
  env: [
    { name: "A", value: "a" },
    { name: "B", valueFrom: { secretKeyRef } },
  ],
  envFrom: [{ prefix: "A", configMapRef: { name: "a", optional: true } }],
  extraArgs: ["--disable-sync-metadata"],
  resources,
  nodeSelector: { pool: "a" },
  affinity: {
    podAntiAffinity: {
      preferredDuringSchedulingIgnoredDuringExecution: [
        { weight: 1, podAffinityTerm: { topologyKey: "a", labelSelector: selector } },
      ],
    },
  },
  tolerations: [{ key: "a", tolerationSeconds: 1 }],
  topologySpreadConstraints: [{ maxSkew: 1, topologyKey: "a", whenUnsatisfiable: "DoNotSchedule" }],
  priorityClassName: "a",
  podSecurityContext: { supplementalGroups: [1], seccompProfile: { type: "RuntimeDefault" } },
  securityContext: { runAsUser: 1, capabilities: { drop: ["ALL"] } },
  probes: { readiness: timings, liveness: { failureThreshold: 1 } },
  drainSeconds: 1,
  volumes: [{ name: "ca", secret: { secretName: "a", items: [{ key: "a", path: "ca.crt" }] } }],
  volumeMounts: [{ name: "ca", mountPath: "/ca", readOnly: true }],
  extraContainers: [
    {
      name: "agent",
      image: "agent",
      args: ["a"],
      env: [{ name: "A", value: "a" }],
      ports: [{ containerPort: 80, protocol: "TCP" }],
      resources,
      readinessProbe: { httpGet: { port: 80 } },
      volumeMounts: [{ name: "ca", mountPath: "/ca" }],
    },
  ],
  autoscaling: {
    enabled: true,
    minReplicas: 2,
    maxReplicas: 3,
    targetCpuUtilization: 50,
    targetMemoryUtilization: 50,
    ...metadata,
  },
  podDisruptionBudget: { enabled: true, minAvailable: 1, ...metadata },
  networkPolicy: {
    enabled: true,
    ...metadata,
    evaluationFrom: [{ namespaceSelector: selector }],
    syncFrom: [{ podSelector: selector }],
    metricsFrom: [{ ipBlock: { cidr: "10.0.0.0/8" } }],
  },
  serviceMonitor: { enabled: true, intervalSeconds: 5, ...metadata },
  prometheusRule: {
    enabled: true,
    downForSeconds: 60,
    maxErrorPercent: 1,
    maxLatencyMilliseconds: 100,
    degradedForSeconds: 60,
    alertLabels: { team: "a" },
    targetLabels: { app: "a" },
    ...metadata,
  },
};

/** The arguments that cannot stand beside some of `everyArgument`. */
export const excludedArguments = {
  project: join(__dirname, "project/pulumi-flagd.yaml"),
  environment: "a",
  replicas: 2,
  serviceAccountName: "a",
  podDisruptionBudget: { enabled: true, maxUnavailable: 1 },
};
