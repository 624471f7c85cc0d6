import assert from "node:assert/strict";
import type { Untyped } from "../support/run";
import { flags, render } from "./support";

const hosts = ["flags.example.com"];
const everything = {
  dualExposure: true,
  ingress: { enabled: true, hosts, controller: "traefik" },
  gatewayApiRoutes: { enabled: true, parentRefs: [{ name: "gateway" }], grpcRoute: { hosts } },
  flagSets: [{ name: "live", flags, delivery: "live" }],
  sources: [{ http: { url: "https://flags.example.com/flags.json", authHeader: "Bearer token" } }],
  autoscaling: { enabled: true, maxReplicas: 3 },
  podDisruptionBudget: { enabled: true },
  networkPolicy: { enabled: true },
  serviceMonitor: { enabled: true },
};

/** The metadata of every object, and of the pods, by kind and name. */
async function metadataOf(args: object, defaults?: object): Promise<Record<string, Untyped>> {
  const { all, pod } = await render({ ...everything, ...args }, defaults);
  const named = all.map(({ kind, metadata }) => [metadata.name === "app-grpc" ? `grpc ${kind}` : kind, metadata]);
  return { ...Object.fromEntries(named), Pod: pod.metadata };
}

const holders = (metadata: Record<string, Untyped>, field: string, key: string) =>
  Object.keys(metadata)
    .filter((kind) => key in (metadata[kind][field] ?? {}))
    .sort();

describe("labels and annotations", () => {
  it("puts the shared ones and the stack's on every object and the pods", async () => {
    const metadata = await metadataOf(
      { labels: { team: "a" }, annotations: { note: "b" } },
      { labels: { stack: "c" }, annotations: { owner: "d" } },
    );
    assert.equal(Object.keys(metadata).length, 17);
    for (const { labels, annotations } of Object.values(metadata)) {
      const own = { app: "app", "app.kubernetes.io/name": "app", "app.kubernetes.io/managed-by": "pulumi" };
      assert.deepEqual(labels, { ...own, team: "a", stack: "c" });
      assert.deepEqual([annotations.note, annotations.owner], ["b", "d"]);
    }
  });

  it("keeps each object's own to that object", async () => {
    const own = (key: string) => ({ labels: { [key]: "x" }, annotations: { [key]: "x" } });
    const blocks = {
      ingress: ["Ingress"],
      gatewayApiRoutes: ["GRPCRoute", "HTTPRoute"],
      autoscaling: ["HorizontalPodAutoscaler"],
      podDisruptionBudget: ["PodDisruptionBudget"],
      networkPolicy: ["NetworkPolicy"],
      serviceMonitor: ["ServiceMonitor"],
    };
    const prefixed = { pod: ["Pod"], deployment: ["Deployment"], service: ["Service", "grpc Service"] };
    const metadata = await metadataOf({
      ...Object.fromEntries(Object.keys(blocks).map((key) => [key, { ...(everything as Untyped)[key], ...own(key) }])),
      ...Object.fromEntries(
        Object.keys(prefixed).flatMap((key) =>
          [`${key}Labels`, `${key}Annotations`].map((name) => [name, { [key]: "x" }]),
        ),
      ),
      flagSets: [{ ...everything.flagSets[0], ...own("set") }],
      serviceAccountAnnotations: { account: "x" },
    });
    for (const [key, kinds] of Object.entries({ ...blocks, ...prefixed, set: ["FeatureFlag"] })) {
      assert.deepEqual(holders(metadata, "labels", key), kinds);
      assert.deepEqual(holders(metadata, "annotations", key), kinds);
    }
    assert.deepEqual(holders(metadata, "annotations", "account"), ["ServiceAccount"]);
  });

  it("sends a well-known family only to the object that reads it", async () => {
    const readers = {
      "prometheus.io/scrape": ["Pod"],
      "sidecar.istio.io/inject": ["Pod"],
      "proxy.istio.io/config": ["Pod"],
      "linkerd.io/inject": ["Pod"],
      "config.linkerd.io/opaque-ports": ["Pod"],
      "service.beta.kubernetes.io/aws-load-balancer-type": ["Service"],
      "traefik.ingress.kubernetes.io/service.sticky.cookie": ["Service", "grpc Service"],
      "traefik.ingress.kubernetes.io/router.tls": ["Ingress"],
      "nginx.ingress.kubernetes.io/app-root": ["Ingress"],
    };
    const annotations = Object.fromEntries([...Object.keys(readers), "notprometheus.io/a"].map((key) => [key, "x"]));
    for (const metadata of [await metadataOf({ annotations }), await metadataOf({}, { annotations })]) {
      for (const [key, kinds] of Object.entries(readers))
        assert.deepEqual(holders(metadata, "annotations", key), kinds);
      assert.equal(holders(metadata, "annotations", "notprometheus.io/a").length, 17);
    }
  });

  it("unwraps a wrapper onto its object, and puts the wrapper nowhere", async () => {
    const targets = {
      ingress: ["Ingress"],
      route: ["GRPCRoute", "HTTPRoute"],
      service: ["Service", "grpc Service"],
      deployment: ["Deployment"],
      pod: ["Pod"],
      hpa: ["HorizontalPodAutoscaler"],
    };
    const wrappers = Object.keys(targets).map((key) => [`${key}-annotations`, JSON.stringify({ [key]: "x" })]);
    const metadata = await metadataOf({ annotations: Object.fromEntries(wrappers) });
    for (const [key, kinds] of Object.entries(targets)) {
      assert.deepEqual(holders(metadata, "annotations", key), kinds);
      assert.deepEqual(holders(metadata, "annotations", `${key}-annotations`), []);
    }
  });

  it("lets the stack lose to the shared, those to the wrapped, and those to the object's own", async () => {
    const { pod } = await render(
      {
        annotations: { b: "shared", c: "shared", d: "shared", "pod-annotations": '{"c": "wrapped", "d": "wrapped"}' },
        podAnnotations: { d: "own" },
      },
      { annotations: { a: "stack", b: "stack", c: "stack", d: "stack" } },
    );
    assert.deepEqual(pod.metadata.annotations, { a: "stack", b: "shared", c: "wrapped", d: "own" });
  });

  it("keeps the component's own labels, and the selector to app alone", async () => {
    const { find } = await render({ labels: { "app.kubernetes.io/name": "other", app: "app", team: "a" } });
    assert.equal(find("Deployment").metadata.labels["app.kubernetes.io/name"], "app");
    assert.deepEqual(find("Deployment").spec.selector, { matchLabels: { app: "app" } });
    assert.deepEqual(find("Service").spec.selector, { app: "app" });
  });

  it("lets one object's wait replace ours of either kind", async () => {
    const { find } = await render({ serviceAnnotations: { "pulumi.com/waitFor": "condition=Ready" } });
    assert.deepEqual(find("Service").metadata.annotations, {
      "pulumi.com/patchForce": "true",
      "pulumi.com/waitFor": "condition=Ready",
    });
  });

  it("leaves out an empty map of annotations", async () => {
    assert.ok(!("annotations" in (await render({ annotations: {} })).find("ConfigMap").metadata));
  });
});
