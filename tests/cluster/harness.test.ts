// Other tests pass by seeing nothing go wrong. These show that the cluster and the load would have shown it.
import assert from "node:assert/strict";
import {
  createNamespace,
  describeCluster,
  direct,
  eventually,
  image,
  measureLoad,
  type Namespace,
  served,
  tryWays,
} from "./harness";

describeCluster("the test cluster", ["flagd"], () => {
  let namespace: Namespace;
  const address = () => direct(`flagd.${namespace.name}.svc.cluster.local`);
  const waitsFor = (reason: RegExp) =>
    eventually(`a pod that waits for ${reason}`, async () => {
      const { status } = await namespace.get("pods", "flagd");
      assert.match(JSON.stringify(status.containerStatuses[0].state.waiting), reason);
    });

  function pod(spec: object, ...args: string[]) {
    const container = {
      name: "flagd",
      image,
      args: ["start", "--uri", "file:$(FOLDER)/flags.json", ...args],
      env: [{ name: "FOLDER", valueFrom: { secretKeyRef: { name: "folder", key: "path" } } }],
      volumeMounts: [{ name: "flags", mountPath: "/flags" }],
      readinessProbe: { httpGet: { path: "/readyz", port: 8014 }, periodSeconds: 1 },
    };
    const volumes = [{ name: "flags", configMap: { name: "flags" } }];
    const metadata = { name: "flagd", labels: { app: "flagd" } };
    return { apiVersion: "v1", kind: "Pod", metadata, spec: { containers: [container], volumes, ...spec } };
  }

  before(async () => {
    namespace = await createNamespace("harness");
    const spec = { selector: { app: "flagd" }, ports: [8013, 8015, 8016].map((port) => ({ name: `p${port}`, port })) };
    await namespace.apply([{ apiVersion: "v1", kind: "Service", metadata: { name: "flagd" }, spec }]);
  });

  it("starts a pod only once its ConfigMap and its Secret exist", async () => {
    await namespace.apply([pod({ enableServiceLinks: false })]);
    await waitsFor(/configMap \W+flags\W+ not found/);
    const flags = { color: { state: "ENABLED", variants: { red: "red" }, defaultVariant: "red" } };
    await namespace.kubectl("create", "configmap", "flags", `--from-literal=flags.json=${JSON.stringify({ flags })}`);
    await waitsFor(/secret \W+folder\W+ not found/);
    await namespace.kubectl("create", "secret", "generic", "folder", "--from-literal=path=/flags");
    await served(address(), "color", "red");
  });

  it("counts a wrong answer, and the requests that a stopped pod loses", async () => {
    const load = { address: address(), flag: "color" };
    const wrong = await measureLoad({ ...load, values: ["blue"] }, () => served(address(), "color", "red"));
    assert.ok(wrong.sent >= 7);
    assert.equal(wrong.failures.length, wrong.sent);

    const lost = await measureLoad({ ...load, values: ["red"] }, async () => {
      await namespace.kubectl("delete", "pod", "flagd");
      await new Promise((resolve) => setTimeout(resolve, 500));
    });
    assert.notEqual(lost.failures.length, 0);
  });

  it("injects the service link that moves the port of a careless flagd", async () => {
    await namespace.apply([pod({})]);
    await served(address(), "color", "red", ["OFREP"]);
    assert.match((await tryWays(address(), "color"))["evaluation.v1 as JSON"]!, /ECONNREFUSED/);
    await namespace.kubectl("delete", "pod", "flagd");
  });

  it("restarts a flagd that exits", async () => {
    await namespace.apply([pod({}, "--no-such-option")]);
    await waitsFor(/CrashLoopBackOff/);
    await eventually("a second start", () => namespace.log("flagd").split("unknown flag").length > 2);
  });
});
