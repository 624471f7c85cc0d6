import assert from "node:assert/strict";
import * as pulumi from "@pulumi/pulumi";
import { flagdSidecar, type SidecarArgs } from "../../provider";
import { checkSidecar } from "../../provider/daemon/sidecar";
import { Veiled } from "../../provider/core/values";
import type { Untyped } from "../support/run";
import { render } from "./support";

const sources = [{ configMap: { name: "shop-flags" } }];
const valueOf = (input: unknown) => new Promise<Untyped>((resolve) => pulumi.output(input as object).apply(resolve));
const plain = (value: unknown) => JSON.parse(JSON.stringify(value));
const partsOf = async (args: Partial<SidecarArgs> = {}) => plain(await valueOf(flagdSidecar({ sources, ...args })));

describe("flagdSidecar", () => {
  it("gives the deployment's container and volumes, but for what a sidecar does differently", async () => {
    const args = { sources, logFormat: "json" as const, contextValues: { a: "$(b)" } };
    const { container, volumes } = await partsOf(args);
    const deployment = await render({ ...args, flags: undefined });
    const { restartPolicy, startupProbe, ports } = container;
    assert.deepEqual(
      container,
      plain({ ...deployment.container, lifecycle: undefined, restartPolicy, startupProbe, ports }),
    );
    assert.deepEqual(volumes, deployment.pod.spec.volumes);
  });

  it("gives the deployment's one volume for two sources in one ConfigMap", async () => {
    const sourcesIn = (name: pulumi.Input<string>) => [
      { configMap: { name, key: "a.json" } },
      { configMap: { name: "other" } },
      { configMap: { name, key: "b.json" } },
    ];
    const deployment = await render({ sources: sourcesIn("shared"), flags: undefined });
    assert.equal(deployment.pod.spec.volumes.length, 2);
    for (const name of ["shared", pulumi.output("shared")]) {
      const { container, volumes } = await partsOf({ sources: sourcesIn(name) });
      assert.deepEqual(volumes, deployment.pod.spec.volumes);
      assert.deepEqual(container.volumeMounts, deployment.container.volumeMounts);
    }
  });

  it("has a volume for every mount when two Outputs come to one ConfigMap", async () => {
    const sources = ["a.json", "b.json"].map((key) => ({ configMap: { name: pulumi.output("shared"), key } }));
    const { container, volumes } = await partsOf({ sources });
    assert.deepEqual(
      container.volumeMounts.map(({ name }: Untyped) => name),
      [volumes[0].name],
    );
  });

  it("holds the app back until flagd is ready", async () => {
    const { container } = await partsOf({ ports: { management: 9000 } });
    assert.equal(container.restartPolicy, "Always");
    assert.deepEqual(container.startupProbe.httpGet, { path: "/readyz", port: 9000 });
  });

  it("names its ports and volumes so that an app's do not clash", async () => {
    const { container, volumes } = await partsOf();
    for (const { name } of [...container.ports, ...volumes]) assert.match(name, /^flagd(-[-a-z0-9]{1,9})?$/);
  });

  it("points the app at the port of its resolver, Outputs included", async () => {
    const ports = { evaluation: pulumi.output(9013), sync: 9015 };
    const envOf = async (resolver?: "in-process") =>
      (await partsOf({ ports, resolver })).env.map(({ name, value }: Untyped) => `${name}=${value}`);
    assert.deepEqual(await envOf(), ["FLAGD_RESOLVER=rpc", "FLAGD_HOST=localhost", "FLAGD_PORT=9013"]);
    assert.deepEqual(await envOf("in-process"), [
      "FLAGD_RESOLVER=in-process",
      "FLAGD_HOST=localhost",
      "FLAGD_PORT=9015",
    ]);
  });

  it("gives the rules that a FeatureFlag source needs, and none otherwise", async () => {
    const { rules } = await partsOf({ sources: [{ featureFlag: { name: "f" } }] });
    assert.deepEqual(rules, [
      { apiGroups: ["core.openfeature.dev"], resources: ["featureflags"], verbs: ["get", "list", "watch"] },
    ]);
    assert.deepEqual((await partsOf()).rules, []);
  });

  const url = "https://a.example/f.json";
  for (const [args, expected] of [
    [{ cors: [] }, /cors: flagd reads an empty list/],
    [{ sources: [] }, /sources: flagd does not start without flags/],
    [{ appPorts: [8014] }, /ports.management: 8014 is in appPorts/],
    [{ resolver: "file" }, /resolver: "file" is not/],
    [{ replicas: 2 }, /replicas: A sidecar has no such argument/],
    [{ flags: {} }, /flags: .*Make a FlagSet/],
    [{ volumeMounts: [{ name: "ca", mountPath: "/ca" }] }, /"ca" is not a volume/],
    [{ sources: [{ http: { url, authHeader: "hunter2" } }] }, /http.authHeader: .*authSecretRef/],
  ] as const) {
    it(`refuses ${JSON.stringify(args)}`, () => {
      assert.throws(
        () => flagdSidecar({ sources, ...(args as object) }),
        ({ message }: Error) => /has 1 problem/.test(message) && expected.test(message) && !message.includes("hunter2"),
      );
    });
  }

  it("refuses a secret that only a Secret could keep out of the pod spec", () => {
    const { findings } = checkSidecar({ sources: [{ grpc: { target: Veiled.secret("hub:8015") } }] }, {});
    assert.deepEqual(
      findings.map(({ severity, path }) => `${severity} ${path}`),
      ["error sources[0].grpc.target"],
    );
  });
});
