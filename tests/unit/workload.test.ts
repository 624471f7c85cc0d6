import assert from "node:assert/strict";
import type { Untyped } from "../support/run";
import { flags, render } from "./support";

describe("the Deployment and the Service", () => {
  it("have the operator's names and ports", async () => {
    const { find, container } = await render({ replicas: 2, serviceAccountName: "default" });
    assert.equal(find("Deployment", "app").spec.replicas, 2);
    assert.equal(container.name, "flagd");
    assert.deepEqual(
      container.ports.map(({ name, containerPort }: Untyped) => `${name} ${containerPort}`),
      ["management 8014", "flagd 8013", "ofrep 8016", "sync 8015"],
    );
    assert.deepEqual(find("Service", "app").spec, {
      type: "ClusterIP",
      selector: { app: "app" },
      ports: [
        { name: "flagd", port: 8013, targetPort: 8013, protocol: "TCP", appProtocol: "kubernetes.io/h2c" },
        { name: "ofrep", port: 8016, targetPort: 8016, protocol: "TCP", appProtocol: "http" },
        { name: "sync", port: 8015, targetPort: 8015, protocol: "TCP", appProtocol: "kubernetes.io/h2c" },
        { name: "metrics", port: 8014, targetPort: 8014, protocol: "TCP", appProtocol: "http" },
      ],
    });
  });

  it("keep replicas: 0", async () => {
    assert.equal((await render({ replicas: 0 })).find("Deployment").spec.replicas, 0);
  });

  it("leave no default port anywhere once the ports are changed", async () => {
    const exposure = { enabled: true, hosts: ["flags.example.com"] };
    const { all, container } = await render({
      ports: { evaluation: 9001, management: 9002, sync: 9003, ofrep: 9004 },
      dualExposure: true,
      ingress: { ...exposure, controller: "alb" },
      gatewayApiRoutes: { ...exposure, parentRefs: [{ name: "gateway" }] },
      networkPolicy: { enabled: true },
    });
    assert.doesNotMatch(JSON.stringify(all), /801[3-6]/);
    const options = ["--port=9001", "--ofrep-port=9004", "--sync-port=9003", "--management-port=9002"];
    assert.deepEqual(container.args, ["start", ...options]);
    assert.deepEqual(container.readinessProbe.httpGet, { path: "/readyz", port: 9002 });
  });

  it("take the image and pull secrets from the stack, unless an argument gives them", async () => {
    const defaults = { image: "mirror.example/flagd:v0.16.1", imagePullSecrets: ["mirror", { name: "backup" }] };
    const inherited = await render({}, defaults);
    assert.equal(inherited.container.image, defaults.image);
    assert.deepEqual(inherited.pod.spec.imagePullSecrets, [{ name: "mirror" }, { name: "backup" }]);
    const own = await render({ image: "flagd:v0.19.0", imagePullSecrets: [] }, defaults);
    assert.deepEqual([own.container.image, own.pod.spec.imagePullSecrets], ["flagd:v0.19.0", undefined]);
    assert.equal((await render({})).container.image, "ghcr.io/open-feature/flagd:v0.19.0");
  });
});

describe("a deployment's own flags", () => {
  it("are the same as a set named default, in any of the three forms", async () => {
    const full = { banner: { state: "ENABLED", variants: { on: true, off: false }, defaultVariant: "on" } };
    const { all } = await render({ flags });
    for (const form of [{ flags }, { flags: full }, { document: JSON.stringify({ flags: full }) }]) {
      assert.deepEqual((await render({ flags: undefined, flagSets: [{ name: "default", ...form }] })).all, all);
    }
  });

  it("are mounted as a folder, at the path that selectors see", async () => {
    const { find, pod, container } = await render({});
    assert.ok("flags.json" in find("ConfigMap", "app-default").data);
    assert.deepEqual(pod.spec.volumes, [{ name: "flagd-set-default", configMap: { name: "app-default" } }]);
    assert.deepEqual(container.volumeMounts, [
      { name: "flagd-set-default", mountPath: "/etc/flagd/default", readOnly: true },
    ]);
    assert.deepEqual(JSON.parse(container.env[0].value), [{ provider: "file", uri: "/etc/flagd/default/flags.json" }]);
  });

  it("change the pod only with rollout", async () => {
    for (const delivery of ["reload", "live", "rollout"]) {
      const podWith = async (value: boolean) =>
        JSON.stringify((await render({ flagSets: [{ name: "a", delivery, flags: { f: { value } } }] })).pod);
      assert.equal((await podWith(true)) !== (await podWith(false)), delivery === "rollout");
    }
  });
});
