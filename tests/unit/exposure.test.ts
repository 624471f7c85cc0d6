import assert from "node:assert/strict";
import { reveal } from "../../provider/core/values";
import { deploymentOutputs } from "../../provider/children/outputs";
import type { Untyped } from "../support/run";
import { check, render } from "./support";

const hosts = ["flags.example.com"];
const endpoints = ["evaluation", "ofrep", "sync"];
const ingress = { enabled: true, hosts, endpoints };
const gatewayApiRoutes = { ...ingress, parentRefs: [{ name: "gateway", namespace: "edge" }] };
const balanced = { serviceType: "LoadBalancer", allowUnauthenticated: true };
const evaluationPaths = ["/flagd.evaluation.v1.Service", "/flagd.evaluation.v2.Service", "/schema.v1.Service"];
const syncPath = "/flagd.sync.v1.FlagSyncService";

const pathsOf = (object: Untyped) =>
  object.spec.rules[0].http.paths.map(({ path, backend }: Untyped) => {
    return `${path} ${backend.service.name}:${backend.service.port.number}`;
  });
const grpcPaths = (service: string) => [
  ...evaluationPaths.map((path) => `${path} ${service}:8013`),
  `${syncPath} ${service}:8015`,
];
const outputsOf = (args: object, defaults?: object): Untyped =>
  reveal<unknown>(deploymentOutputs(check(args, defaults).value, "shop")).content;

describe("exposure", () => {
  it("makes an Ingress, an HTTPRoute, both or neither, by what is enabled", async () => {
    const base = ["ConfigMap", "Deployment", "Service"];
    const cases: [object, string, string[]][] = [
      [{ ingress: { ...ingress, enabled: false } }, "none", []],
      [{ ingress }, "ingress", ["Ingress"]],
      [{ gatewayApiRoutes }, "gateway", ["HTTPRoute"]],
      [{ ingress, gatewayApiRoutes, dualExposure: true }, "dual", ["HTTPRoute", "Ingress"]],
    ];
    for (const [args, exposure, kinds] of cases) {
      assert.deepEqual((await render(args)).kinds, [...base, ...kinds].sort());
      assert.equal(outputsOf(args).exposure, exposure);
    }
  });

  it("routes the paths that flagd serves, as prefixes", async () => {
    const object = (await render({ ingress })).find("Ingress");
    assert.deepEqual(pathsOf(object).sort(), [...grpcPaths("app"), "/ofrep app:8016"].sort());
    assert.ok(object.spec.rules[0].http.paths.every(({ pathType }: Untyped) => pathType === "Prefix"));
  });

  it("uses an overridden path verbatim, in place of the endpoint's own", async () => {
    const overrides = { flagdPath: "/flagd(/|$)(.*)", ofrepPath: "/o", endpoints: ["ofrep", "evaluation"] };
    const object = (await render({ ingress: { ...ingress, ...overrides } })).find("Ingress");
    assert.deepEqual(pathsOf(object), ["/flagd(/|$)(.*) app:8013", "/o app:8016"]);
  });

  it("gives the HTTPRoute a rule for each endpoint, with no timeout", async () => {
    const { spec } = (await render({ gatewayApiRoutes })).find("HTTPRoute");
    const rule = (paths: string[], port: number) => ({
      matches: paths.map((value) => ({ path: { type: "PathPrefix", value } })),
      backendRefs: [{ group: "", kind: "Service", name: "app", port, weight: 1 }],
      timeouts: { request: "0s" },
    });
    assert.deepEqual(spec, {
      hostnames: hosts,
      parentRefs: [{ group: "gateway.networking.k8s.io", kind: "Gateway", name: "gateway", namespace: "edge" }],
      rules: [rule(["/ofrep"], 8016), rule(evaluationPaths, 8013), rule([syncPath], 8015)],
    });
  });

  it("gives a GRPCRoute its own hosts and Gateway, and the gRPC endpoints alone", async () => {
    const grpcRoute = { hosts: ["grpc.example.com"], parentRefs: [{ name: "grpc" }] };
    const routes = { ...gatewayApiRoutes, endpoints: ["ofrep", "sync"], grpcRoute };
    const { spec } = (await render({ gatewayApiRoutes: routes })).find("GRPCRoute");
    assert.deepEqual([spec.hostnames, spec.parentRefs[0].name], [["grpc.example.com"], "grpc"]);
    assert.deepEqual(
      spec.rules.flatMap(({ matches }: Untyped) => matches),
      [{ method: { type: "Exact", service: "flagd.sync.v1.FlagSyncService" } }],
    );
  });

  for (const [controller, key, value] of [
    ["traefik", "traefik.ingress.kubernetes.io/service.serversscheme", "h2c"],
    ["alb", "alb.ingress.kubernetes.io/backend-protocol-version", "HTTP2"],
  ] as const) {
    it(`gives gRPC a Service of its own behind ${controller}`, async () => {
      const { find } = await render({ ...balanced, ingress: { ...ingress, controller } });
      assert.deepEqual(pathsOf(find("Ingress")).sort(), [...grpcPaths("app-grpc"), "/ofrep app:8016"].sort());
      assert.equal(find("Service", "app-grpc").metadata.annotations[key], value);
      assert.equal(find("Service", "app-grpc").spec.type, "ClusterIP");
      assert.ok(!(key in find("Service", "app").metadata.annotations));
    });
  }

  it("gives gRPC an Ingress of its own behind nginx, and the certificate to one of the two", async () => {
    const annotations = { "cert-manager.io/cluster-issuer": "issuer" };
    const tls = [{ hosts, secretName: "tls" }];
    const { find } = await render({ ingress: { ...ingress, controller: "nginx", annotations, tls } });
    const [http, grpc] = [find("Ingress", "app"), find("Ingress", "app-grpc")];
    assert.deepEqual([pathsOf(http), pathsOf(grpc)], [["/ofrep app:8016"], grpcPaths("app")]);
    assert.deepEqual(grpc.spec.tls, tls);
    const protocols = [http, grpc].map(
      ({ metadata }) => metadata.annotations["nginx.ingress.kubernetes.io/backend-protocol"],
    );
    assert.deepEqual(protocols, [undefined, "GRPC"]);
    const issuers = [http, grpc].map(({ metadata }) => metadata.annotations["cert-manager.io/cluster-issuer"]);
    assert.deepEqual(issuers, ["issuer", undefined]);
  });

  it("adds no second object where only OFREP is routed", async () => {
    for (const controller of ["nginx", "traefik", "alb"]) {
      const { kinds } = await render({ ingress: { ...ingress, controller, endpoints: ["ofrep"] } });
      assert.deepEqual(kinds, ["ConfigMap", "Deployment", "Ingress", "Service"]);
    }
  });

  it("waits for a LoadBalancer's address, and for an Ingress's only when asked", async () => {
    const waits = async (args: object, kind: string) =>
      Object.keys((await render(args)).find(kind).metadata.annotations).filter((key) => /wait/i.test(key));
    assert.deepEqual(await waits({}, "Service"), ["pulumi.com/skipAwait"]);
    assert.deepEqual(await waits(balanced, "Service"), ["pulumi.com/waitFor"]);
    assert.deepEqual(await waits({}, "Deployment"), []);
    assert.deepEqual(await waits({ ingress }, "Ingress"), ["pulumi.com/skipAwait"]);
    assert.deepEqual(await waits({ ingress: { ...ingress, waitForAddress: true } }, "Ingress"), []);
  });
});

describe("a deployment's outputs", () => {
  it("follow the namespace and the ports", () => {
    const host = "app.shop.svc.cluster.local";
    assert.deepEqual(outputsOf({ ports: { evaluation: 1, sync: 2, ofrep: 3 } }), {
      namespace: "shop",
      deploymentName: "app",
      serviceName: "app",
      selectorLabels: { app: "app" },
      host,
      ports: { evaluation: 1, sync: 2, ofrep: 3, management: 8014 },
      ofrepUrl: `http://${host}:3`,
      externalUrls: [],
      exposure: "none",
      rpcEnv: { FLAGD_RESOLVER: "rpc", FLAGD_HOST: host, FLAGD_PORT: "1" },
      inProcessEnv: { FLAGD_RESOLVER: "in-process", FLAGD_HOST: host, FLAGD_PORT: "2" },
    });
    assert.equal(outputsOf({}, { clusterDomain: "k8s.internal" }).host, "app.shop.svc.k8s.internal");
  });

  it("give one URL for each host, with https where a certificate covers it", () => {
    const names = ["a.example.com", "b.c.example.com", "d.test", "*.wild.test"];
    const { externalUrls } = outputsOf({
      dualExposure: true,
      ingress: { enabled: true, hosts: names, tls: [{ hosts: ["*.example.com"] }, { hosts: ["d.test"] }] },
      gatewayApiRoutes: { ...gatewayApiRoutes, hosts: ["d.test", "e.test"], scheme: "http" },
    });
    assert.deepEqual(externalUrls, [
      "https://a.example.com",
      "http://b.c.example.com",
      "https://d.test",
      "http://e.test",
    ]);
    assert.deepEqual(outputsOf({ gatewayApiRoutes }).externalUrls, ["https://flags.example.com"]);
  });
});
