import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http2";
import type { AddressInfo } from "node:net";
import { type Args, Subject } from "./fixtures";
import { api, Caller, describeCluster, direct, evaluate, eventually, nodeAddress, served } from "./harness";

const awkward = [
  "a,b",
  "a=b=c",
  "[list]",
  '"quoted"',
  "$(HOME)",
  "$$5 and $",
  "MiXed",
  "Zürich 東京 🚩",
  "back\\slash\n",
];
const ports = { evaluation: 9013, management: 9014, sync: 9015, ofrep: 9016 };
const origins = ["https://shop.example.com", "https://odd,one.example.com"];

/** A flag that is "match" when the attribute has exactly this value. */
const matching = (attribute: string, value: string) => ({
  variants: { match: "match", other: "other" },
  defaultVariant: "other",
  targeting: { if: [{ "===": [{ var: attribute }, value] }, "match", "other"] },
});

/** Stands in for an OpenTelemetry collector, and keeps what it is sent, by gRPC method. */
async function startCollector() {
  const received = new Map<string, string>();
  const server = createServer().on("stream", (stream, { ":path": path = "" }) => {
    stream.on("error", () => {});
    stream.on("data", (chunk: Buffer) => received.set(path, (received.get(path) ?? "") + chunk.toString()));
    stream.respond({ "content-type": "application/grpc" }, { waitForTrailers: true });
    stream.on("wantTrailers", () => stream.sendTrailers({ "grpc-status": 0 }));
    stream.on("end", () => stream.end(Buffer.alloc(5)));
  });
  await once(server.unref().listen(0, nodeAddress), "listening");
  return { uri: `${nodeAddress}:${(server.address() as AddressInfo).port}`, received };
}

describeCluster("the daemon's settings", ["flagd"], () => {
  let flagd: Subject;
  let collector: Awaited<ReturnType<typeof startCollector>>;
  let args: Args;
  let host: string;
  const valueOf = async (flag: string, context = {}, headers = {}) =>
    (await evaluate(direct(host, ports), flag, context, headers)).value;
  const metrics = async () => (await fetch(`http://${host}:${ports.management}/metrics`)).text();
  const exported = (signal: string) => [...collector.received].find(([path]) => path.includes(signal))?.[1] ?? "";

  before(async () => {
    [flagd, collector] = await Promise.all([Subject.create("daemon"), startCollector()]);
    const stringData = { OTEL_RESOURCE_ATTRIBUTES: "origin=from-a-secret" };
    await api("POST", flagd.namespace.path("secrets"), { metadata: { name: "otel" }, stringData });
    const data = { SCHEDULE_DELAY: "100" };
    await api("POST", flagd.namespace.path("configmaps"), { metadata: { name: "batches" }, data });
    const keyOf = (index: number) => `Key,=]$(HOME)é${index}`;
    args = {
      replicas: 1,
      drainSeconds: 0,
      ports,
      flags: {
        ...Object.fromEntries(awkward.map((value, index) => [`static-${index}`, matching(keyOf(index), value)])),
        tenant: matching("Tenant,Id=]", 'Acme, "Inc"=]'),
      },
      contextValues: Object.fromEntries(awkward.map((value, index) => [keyOf(index), value])),
      headerToContextMappings: { "X-Tenant": "Tenant,Id=]", "X-Override": keyOf(0) },
      cors: origins,
      logFormat: "json",
      debugLogging: true,
      streamDeadlineSeconds: 1,
      otelCollectorUri: collector.uri,
      podAnnotations: { "prometheus.io/scrape": "true" },
      env: [
        { name: "OTEL_SERVICE_NAME", value: "$(HOME)-$$" },
        { name: "OTEL_METRIC_EXPORT_INTERVAL", value: "500" },
        {
          name: "OTEL_RESOURCE_ATTRIBUTES",
          valueFrom: { secretKeyRef: { name: "otel", key: "OTEL_RESOURCE_ATTRIBUTES" } },
        },
      ],
      envFrom: [{ prefix: "OTEL_BSP_", configMapRef: { name: "batches" } }],
      extraArgs: ["--max-request-body", "2000"],
      resources: { limits: { memory: "1000M" } },
    };
    host = (await flagd.up(args)).outputs.host;
    await served(direct(host, ports), "color", "red");
  });

  it("puts context values into rules unchanged, over the request's", async () => {
    for (const [index, value] of awkward.entries()) {
      assert.equal(await valueOf(`static-${index}`, { [`Key,=]$(HOME)é${index}`]: "asked" }), "match", value);
    }
  });

  it("puts a mapped header into rules, over a context value", async () => {
    assert.equal(await valueOf("tenant", {}, { "x-tenant": 'Acme, "Inc"=]' }), "match");
    assert.equal(await valueOf("tenant"), "other");
    assert.equal(await valueOf("static-0", {}, { "x-override": "something else" }), "other");
  });

  it("answers browsers from the listed origins alone", async () => {
    const allowed = async (origin: string) => {
      const headers = { origin, "access-control-request-method": "POST" };
      const url = `http://${host}:${ports.ofrep}/ofrep/v1/evaluate/flags/color`;
      return (await fetch(url, { method: "OPTIONS", headers })).headers.get("access-control-allow-origin");
    };
    for (const origin of origins) assert.equal(await allowed(origin), origin);
    assert.equal(await allowed("https://other.example.com"), null);
  });

  it("logs JSON at debug level", async () => {
    const [pod] = await flagd.namespace.settledPods("flags");
    assert.match(flagd.namespace.log(pod.metadata.name), /^\{"level":"debug"/m);
  });

  it("ends a stream at its deadline", async () => {
    const caller = new Caller(direct(host, ports));
    const stream = caller.stream("sync", "/flagd.sync.v1.FlagSyncService/SyncFlags");
    await eventually("the stream's end", () => stream.ended !== undefined).finally(() => caller.close());
    assert.match(stream.ended!, /DEADLINE_EXCEEDED/);
  });

  it("takes extra arguments", async () => {
    assert.equal(await valueOf("color", { padding: "x".repeat(1000) }), "red");
    await assert.rejects(valueOf("color", { padding: "x".repeat(3000) }), /HTTP 413/);
  });

  it("gives Go 90% of the memory limit", async () => {
    assert.match(await metrics(), /^go_gc_gomemlimit_bytes 9e\+08$/m);
  });

  it("sends traces to a collector given as host:port, described by env as it was written", async () => {
    await eventually("a trace", () => exported("TraceService").includes("from-a-secret"));
    assert.ok(exported("TraceService").includes("$(HOME)-$$"));
  });

  it("keeps flag metrics at /metrics while it is scraped, and otherwise sends them to the collector", async () => {
    assert.match(await metrics(), /^feature_flag_flagd_impression/m);
    assert.equal(exported("MetricsService"), "");

    await flagd.up({ ...args, podAnnotations: {} });
    await flagd.pods();
    await served(direct(host, ports), "color", "red");
    await eventually("metrics", () => exported("MetricsService").includes("feature_flag.flagd.impression"));
    assert.doesNotMatch(await metrics(), /^feature_flag_flagd_impression/m);
  });
});
