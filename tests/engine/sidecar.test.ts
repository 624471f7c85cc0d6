import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import assert from "node:assert/strict";
import { flagdSidecar } from "../../provider";
import { createStack, type Untyped } from "../support";

const envOf = ({ env }: Untyped) => Object.fromEntries(env.map(({ name, value }: Untyped) => [name, value]));

describe("sidecars, under pulumi up", () => {
  it("examples/sidecar gives one app a sidecar, and points another at a shared flagd", async () => {
    const stack = await createStack({ folder: "examples/sidecar", config: { "kubernetes:namespace": "shop" } });
    assert.deepEqual((await stack.up()).warnings, []);

    const { initContainers, containers, volumes } = stack.manifest("Deployment", "checkout").spec.template.spec;
    const [mount] = initContainers[0].volumeMounts;
    assert.equal(initContainers[0].restartPolicy, "Always");
    assert.deepEqual(volumes, [{ name: mount.name, configMap: { name: "shop-flags" } }]);
    assert.equal(JSON.parse(envOf(initContainers[0]).FLAGD_SOURCES)[0].uri, `${mount.mountPath}/flags.json`);
    assert.deepEqual(envOf(containers[0]), { FLAGD_RESOLVER: "rpc", FLAGD_HOST: "localhost", FLAGD_PORT: "8013" });

    assert.deepEqual(envOf(stack.manifest("Deployment", "search").spec.template.spec.containers[0]), {
      FLAGD_RESOLVER: "in-process",
      FLAGD_HOST: "feature-flags.shop.svc.cluster.local",
      FLAGD_PORT: "8015",
    });
  });

  it("makes the pod depend on what the arguments came from, and previews while that is unknown", async () => {
    const stack = await createStack({
      config: { "flagd:image": "example.com/flagd:v0.16.1" },
      program: () => {
        const token = new k8s.core.v1.Secret("token", { stringData: { header: "Bearer t" } });
        const http = { url: "https://a.example/f.json", authSecretRef: { name: token.metadata.name, key: "header" } };
        const contextValues = { secret: pulumi.interpolate`${token.id}` };
        const { container, env } = flagdSidecar({ sources: [{ http }], contextValues });
        new k8s.core.v1.Pod("app", {
          spec: { initContainers: [container], containers: [{ name: "app", image: "a", env }] },
        });
      },
    });
    assert.deepEqual((await stack.preview()).changes, ["create Pod app", "create Secret token"]);
    await stack.up();

    const [container] = stack.manifest("Pod").spec.initContainers;
    assert.equal(container.image, "example.com/flagd:v0.16.1");
    assert.equal(container.env[0].valueFrom.secretKeyRef.name, stack.manifest("Secret").metadata.name);
    const pod = (await stack.state()).find(({ type }) => type.endsWith(":Pod"));
    assert.match(pod.dependencies.join(), /Secret::token/);
  });
});
