import assert from "node:assert/strict";
import { Veiled } from "../../provider/core/values";
import type { Untyped } from "../support/run";
import { assertRefused, errorsOf, render, warningsOf } from "./support";

const ownPods = { matchLabels: { app: "app" } };
const autoscaling = (fields: object = {}) => ({ autoscaling: { enabled: true, maxReplicas: 5, ...fields } });
const budget = (fields: object = {}) => ({ podDisruptionBudget: { enabled: true, ...fields } });

describe("the optional children", () => {
  const blocks = {
    autoscaling: "HorizontalPodAutoscaler",
    podDisruptionBudget: "PodDisruptionBudget",
    networkPolicy: "NetworkPolicy",
    serviceMonitor: "ServiceMonitor",
  };
  for (const [block, kind] of Object.entries(blocks)) {
    it(`include a ${kind} only when enabled, with labels and annotations of its own`, async () => {
      const fields = {
        labels: { own: "a" },
        annotations: { own: "b" },
        ...(block === "autoscaling" && { maxReplicas: 2 }),
      };
      const { all, find } = await render({
        namespace: "ns",
        labels: { shared: "c" },
        [block]: { enabled: true, ...fields },
      });
      const { name, namespace, labels, annotations } = find(kind).metadata;
      assert.deepEqual([name, namespace, labels.own, annotations.own, labels.shared], ["app", "ns", "a", "b", "c"]);
      assert.equal(all.filter(({ metadata }) => metadata.labels.own ?? metadata.annotations?.own).length, 1);
      assert.ok(!(await render({ [block]: { enabled: false, ...fields } })).kinds.includes(kind));
    });
  }
});

describe("autoscaling", () => {
  it("scales the Deployment, which then states no replicas", async () => {
    const { find } = await render(autoscaling());
    assert.deepEqual(find("HorizontalPodAutoscaler").spec, {
      scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "app" },
      minReplicas: 1,
      maxReplicas: 5,
      metrics: [
        { type: "Resource", resource: { name: "cpu", target: { type: "Utilization", averageUtilization: 80 } } },
      ],
    });
    assert.ok(!("replicas" in find("Deployment").spec));
  });

  it("measures CPU unless only a memory target is given", async () => {
    const targetsOf = async (fields: object) =>
      (await render(autoscaling(fields)))
        .find("HorizontalPodAutoscaler")
        .spec.metrics.map(({ resource }: Untyped) => `${resource.name} ${resource.target.averageUtilization}`);
    assert.deepEqual(await targetsOf({ targetMemoryUtilization: 70 }), ["memory 70"]);
    assert.deepEqual(await targetsOf({ targetMemoryUtilization: 70, targetCpuUtilization: 150 }), [
      "cpu 150",
      "memory 70",
    ]);
  });

  it("refuses replicas beside it, even unknown ones, but not while it is off", () => {
    assertRefused({ replicas: 2, ...autoscaling() }, /^replicas: replicas and autoscaling would fight/);
    assertRefused({ replicas: Veiled.unknown(), ...autoscaling() }, /would fight/);
    assert.deepEqual(errorsOf({ replicas: 2, ...autoscaling({ enabled: false }) }), []);
  });

  it("refuses bounds and targets that Kubernetes would", () => {
    assertRefused(autoscaling({ maxReplicas: undefined }), /^autoscaling.maxReplicas: .*upper bound/);
    assertRefused(autoscaling({ minReplicas: 0 }), /^autoscaling.minReplicas: 0 is too small/);
    assertRefused(autoscaling({ minReplicas: 6 }), /more than maxReplicas/);
    assertRefused(autoscaling({ targetCpuUtilization: 0 }), /too small/);
  });

  it("refuses a target that has no request to be measured against", () => {
    assertRefused({ ...autoscaling(), resources: { limits: { memory: "1Gi" } } }, /Add resources.requests.cpu/);
    assert.deepEqual(errorsOf({ ...autoscaling(), resources: { limits: { cpu: "1" } } }), []);
    assert.deepEqual(errorsOf({ ...autoscaling(), resources: Veiled.unknown() }), []);
  });

  it("warns of an extra container without a request, which stops the autoscaler", () => {
    const agent = { name: "agent", image: "agent" };
    assert.match(
      warningsOf({ ...autoscaling(), extraContainers: [agent] }).join(),
      /^extraContainers\[0].resources: .*requests.cpu/,
    );
    const resources = { requests: { cpu: "10m" } };
    assert.deepEqual(warningsOf({ ...autoscaling(), extraContainers: [{ ...agent, resources }] }), []);
  });
});

describe("the disruption budget", () => {
  it("allows one eviction by default, or keeps minAvailable", async () => {
    const specOf = async (fields: object) =>
      (await render({ replicas: 3, ...budget(fields) })).find("PodDisruptionBudget").spec;
    const common = { selector: ownPods, unhealthyPodEvictionPolicy: "AlwaysAllow" };
    assert.deepEqual(await specOf({}), { ...common, maxUnavailable: 1 });
    assert.deepEqual(await specOf({ maxUnavailable: "1%" }), { ...common, maxUnavailable: "1%" });
    for (const minAvailable of [0, 2, "66%"])
      assert.deepEqual(await specOf({ minAvailable }), { ...common, minAvailable });
  });

  it("refuses to block every drain", () => {
    const blocking = [
      budget({ maxUnavailable: 0 }),
      budget({ maxUnavailable: "0%" }),
      budget({ minAvailable: 1 }),
      { replicas: 3, ...budget({ minAvailable: 3 }) },
      { replicas: 3, ...budget({ minAvailable: "67%" }) },
      { replicas: Veiled.unknown(), ...budget({ minAvailable: "100%" }) },
      { ...autoscaling({ minReplicas: 2 }), ...budget({ minAvailable: 2 }) },
    ];
    for (const args of blocking) assertRefused(args, /^podDisruptionBudget.*block every node drain/);
  });

  it("refuses both bounds, and what is no count", () => {
    assertRefused({ replicas: 3, ...budget({ minAvailable: 1, maxUnavailable: 1 }) }, /not both/);
    for (const maxUnavailable of [-1, "1", "101%", "half"])
      assertRefused(budget({ maxUnavailable }), /not a number of pods/);
  });
});

describe("the network policy", () => {
  const rulesOf = async (fields: object, more: object = {}) => {
    const { spec } = (await render({ networkPolicy: { enabled: true, ...fields }, ...more })).find("NetworkPolicy");
    assert.deepEqual([spec.podSelector, spec.policyTypes], [ownPods, ["Ingress"]]);
    const portsOf = (rule: Untyped) => rule.ports.map(({ port }: Untyped) => port).join();
    return Object.fromEntries(spec.ingress.map((rule: Untyped) => [portsOf(rule), rule.from ?? "anyone"]));
  };
  const ownNamespace = [{ podSelector: {} }];

  it("keeps sync to the namespace, unless it is routed", async () => {
    assert.deepEqual(await rulesOf({}), { "8013,8016": "anyone", 8015: ownNamespace, 8014: "anyone" });
    const exposed = { enabled: true, hosts: ["flags.example.com"], endpoints: ["sync"] };
    assert.equal((await rulesOf({}, { ingress: exposed }))[8015], "anyone");
    assert.equal(
      (await rulesOf({}, { gatewayApiRoutes: { ...exposed, parentRefs: [{ name: "g" }] } }))[8015],
      "anyone",
    );
    assert.deepEqual((await rulesOf({}, { ingress: { ...exposed, endpoints: undefined } }))[8015], ownNamespace);
  });

  it("gives each port its own peers, and an empty list nobody", async () => {
    const [evaluationFrom, syncFrom] = [[{ ipBlock: { cidr: "10.0.0.0/8" } }], [{ namespaceSelector: {} }]];
    const rules = await rulesOf({ evaluationFrom, syncFrom, metricsFrom: [] }, { ports: { sync: 9015 } });
    assert.deepEqual(rules, { "8013,8016": evaluationFrom, 9015: syncFrom });
  });

  it("refuses a peer that Kubernetes would", () => {
    for (const peer of [{}, { ipBlock: { cidr: "10.0.0.0/8" }, podSelector: {} }]) {
      assertRefused({ networkPolicy: { enabled: true, syncFrom: [peer] } }, /^networkPolicy.syncFrom\[0]: A peer is/);
    }
  });
});

describe("the ServiceMonitor", () => {
  it("scrapes the Service's metrics port, at Prometheus's interval or the given one", async () => {
    const specOf = async (fields: object) =>
      (await render({ serviceMonitor: { enabled: true, ...fields } })).find("ServiceMonitor").spec;
    assert.deepEqual(await specOf({}), { selector: ownPods, endpoints: [{ port: "metrics", path: "/metrics" }] });
    assert.equal((await specOf({ intervalSeconds: 15 })).endpoints[0].interval, "15s");
    assertRefused({ serviceMonitor: { enabled: true, intervalSeconds: 0 } }, /too small/);
  });
});

describe("prometheusRule", () => {
  const alerting = (fields: object) => ({
    serviceMonitor: { enabled: true },
    prometheusRule: { enabled: true, ...fields },
  });

  it("is one object with its own labels, whose rules select by job alone where no namespace is known", async () => {
    const { metadata, spec } = (await render(alerting({ labels: { release: "main" } }))).find("PrometheusRule", "app");
    assert.equal(metadata.labels.release, "main");
    assert.equal(spec.groups[0].rules[0].expr, 'absent(up{job="app"} == 1)');
  });

  it("refuses a threshold that could never or would always fire, and a label that Prometheus would refuse", () => {
    assertRefused(alerting({ maxErrorPercent: 100 }), /^prometheusRule.maxErrorPercent: 100 is too large/);
    assertRefused(alerting({ maxLatencyMilliseconds: 4 }), /^prometheusRule.maxLatencyMilliseconds: 4 is too small/);
    assertRefused(alerting({ alertLabels: { "on-call": "a" } }), /alertLabels\["on-call"\]: .*not a Prometheus label/);
    assertRefused(alerting({ targetLabels: {} }), /every target of Prometheus/);
  });

  it("warns when nothing gives the series that it looks for", () => {
    assert.match(warningsOf({ prometheusRule: { enabled: true } }).join(), /FlagdDown always fires/);
    assert.deepEqual(warningsOf({ prometheusRule: { enabled: true, targetLabels: { app: "app" } } }), []);
  });
});
