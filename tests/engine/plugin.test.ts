import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import assert from "node:assert/strict";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { FlagdDeployment } from "../../provider";
import { createStack, type Run, RunFailure, scratchFolder, unknownValue } from "../support";
import * as components from "../support/components";
import { pluginFolder, urnsOf } from "../support/plugin";

const library = components.library();
const plugin = components.sdk();

const flags = { "dark-mode": { value: false } };

async function failure(run: Promise<Run>): Promise<Run> {
  const error = await run.then(
    () => assert.fail("Pulumi succeeded."),
    (reason) => reason,
  );
  if (!(error instanceof RunFailure)) throw error;
  return error.run;
}

describe("the plugin", () => {
  it("gives the library's URNs, objects and outputs, so that a stack moves either way with no change", async () => {
    const config = { "flagd:labels": { team: "platform" }, "flagd:clusterDomain": "corp.internal" };
    const stack = await createStack({ path: [pluginFolder()], config });
    const program = (make: components.Make) => () => {
      const crd = make("FeatureFlagCrd", "crd", {});
      const targeting = { if: [{ var: "beta" }, "on", null] };
      const shared = make("FlagSet", "shared", {
        flags: { beta: { variants: { on: 1.5, off: 0 }, defaultVariant: null, targeting } },
        flagSetId: "shared",
      });
      const flagd = make(
        "FlagdDeployment",
        "flags",
        {
          flagSets: [
            { name: "fast", flags, delivery: "live" },
            { name: "safe", flags: { other: { value: 1 } }, delivery: "rollout" },
          ],
          sources: [{ configMap: { name: shared.name, key: shared.key } }],
          ingress: {
            enabled: true,
            hosts: [pulumi.output("flags.example.com")],
            endpoints: ["ofrep"],
            allFlagSets: true,
          },
          autoscaling: { enabled: true, maxReplicas: 4 },
        },
        { dependsOn: crd },
      );
      const outputs = Object.fromEntries(components.outputNames("FlagdDeployment").map((key) => [key, flagd[key]]));
      return { ...outputs, selector: shared.selector, crd: crd.name };
    };

    const first = await stack.up(program(library));
    const [urns, manifests] = [await urnsOf(stack), stack.manifests()];
    assert.equal(first.outputs.host, "flags.default.svc.corp.internal");
    assert.equal(stack.manifest("Deployment").metadata.labels.team, "platform");

    for (const make of [plugin, library]) {
      const moved = await stack.up(program(make));
      assert.deepEqual(moved.changes, []);
      assert.deepEqual(moved.outputs, first.outputs);
      assert.deepEqual(await urnsOf(stack), urns);
      assert.deepEqual(stack.manifests(), manifests);
      const usesPlugin = (await stack.state()).some(({ type }) => type === "pulumi:providers:flagd");
      assert.equal(usesPlugin, make === plugin);
    }
  });

  it("keeps credentials out of the state and the log, marked as secrets or not", async () => {
    const stack = await createStack({ path: [pluginFolder()] });
    await stack.automation.setConfig("flagd:annotations", {
      value: '{"prometheus.io/path":"/hush-config"}',
      secret: true,
    });
    const run = await stack.up(
      () =>
        void plugin("FlagdDeployment", "flags", {
          sources: [
            { http: { url: "https://a.example.com/flags.json", authHeader: pulumi.secret("Bearer hush-marked") } },
            { http: { url: "https://b.example.com/flags.json", authHeader: "Bearer hush-unmarked" } },
          ],
          flags: { key: { value: pulumi.secret("hush-flag") } },
        }),
      { diff: true },
    );

    assert.doesNotMatch(JSON.stringify(await stack.state()), /hush/);
    assert.doesNotMatch(run.text, /hush/);
    const { data = {}, stringData = {} } = stack.manifest("Secret");
    const stored = [...Object.values(stringData), ...Object.values<string>(data).map(atob)].join();
    assert.match(stored, /hush-marked.*hush-unmarked/s);
    assert.equal(stack.manifest("Deployment").spec.template.metadata.annotations["prometheus.io/path"], "/hush-config");
  });

  it("previews every child when a value is unknown, and leaves only its field unknown", async () => {
    const stack = await createStack({ path: [pluginFolder()] });
    const run = await stack.preview(() => {
      const later = new k8s.core.v1.ConfigMap("later").id.apply(() => "flags.example.com");
      const ingress = { enabled: true, hosts: [later], endpoints: ["ofrep"] };
      plugin("FlagdDeployment", "flags", { flags, ingress, podAnnotations: { host: later } });
    });

    const inputs = (kind: string) => run.operations.find((step) => step.kind === kind)?.inputs;
    assert.equal(inputs("Ingress").spec.rules[0].host, unknownValue);
    assert.equal(inputs("Deployment").spec.template.metadata.annotations.host, unknownValue);
    assert.deepEqual(inputs("Deployment").spec.selector, { matchLabels: { app: "flags" } });
  });

  it("uses the caller's provider, options and transforms, and reads a file from the program's folder", async () => {
    const stack = await createStack({ path: [pluginFolder()] });
    writeFileSync(
      join(stack.scratch, "flags.yaml"),
      "flags: {a: {state: ENABLED, variants: {x: 1}, defaultVariant: x}}",
    );
    const elsewhere = join(stack.scratch, "elsewhere");
    const { outputs } = await stack.up(() => {
      const kubernetes = new k8s.Provider("mine", { renderYamlToDirectory: elsewhere, namespace: "edge" });
      const retain: pulumi.ResourceTransform = ({ type, props, opts }) =>
        type.endsWith(":Service") ? { props, opts: { ...opts, retainOnDelete: true } } : undefined;
      const options = { providers: { kubernetes }, protect: true, transforms: [retain] };
      const flagd = plugin("FlagdDeployment", "flags", { flagSets: [{ name: "a", file: "flags.yaml" }] }, options);
      return { namespace: flagd.namespace };
    });

    assert.equal(outputs.namespace, "edge");
    assert.deepEqual(stack.manifests(), []);
    assert.ok(existsSync(elsewhere));
    const children = (await stack.state()).filter(({ type }) => type.startsWith("kubernetes:"));
    assert.equal(children.length, 4);
    for (const { provider, protect, retainOnDelete = false, type } of children) {
      assert.match(provider, /::mine::/);
      assert.equal(protect, true);
      assert.equal(retainOnDelete, type.endsWith(":Service"));
    }
  });

  const lateFlag = { variants: { x: 1 }, defaultVariant: "${bystander.key}" };
  for (const [where, start, fault, message] of [
    ["a plain argument", "executable", { replicas: -1 }, /replicas: -1 is too small/],
    // An error that passes through `apply` can hang a plugin that was started this way.
    ["a flag behind an Output", "run-plugin", { flags: { a: lateFlag } }, /a\.defaultVariant: .*flags\.json/],
  ] as const) {
    it(`reports a fault in ${where} once, with no stack trace, and deletes nothing (${start})`, async () => {
      // Not an inline program, whose host adds a stack trace of its own when any plugin fails.
      const folder = scratchFolder();
      const write = (args: object) => {
        const resources = {
          bystander: { type: "flagd:FlagSet", properties: { flags } },
          flags: { type: "flagd:FlagdDeployment", properties: { flags, namespace: "${bystander.namespace}", ...args } },
        };
        writeFileSync(join(folder, "Pulumi.yaml"), JSON.stringify({ name: "test", runtime: "yaml", resources }));
      };
      write({});
      const stack = await createStack({ folder, tools: ["pulumi-language-yaml"], path: [pluginFolder(start)] });
      await stack.up();

      write(fault);
      const run = await failure(stack.up());
      const reports = run.errors.filter((error) => message.test(error));
      assert.equal(reports.length, 1, run.text);
      assert.match(reports[0]!, /FlagdDeployment "flags" has 1 problem/);
      assert.doesNotMatch(run.text, /^\s+at .*:\d+/m);
      assert.deepEqual(run.changes, []);
    });
  }
});

describe("inline programs", () => {
  it("keep their configuration and resources apart while they run side by side", async () => {
    const teams = ["red", "blue"];
    const stacks = await Promise.all(teams.map((team) => createStack({ config: { "flagd:labels": { [team]: "1" } } })));
    let arrive!: () => void;
    let waiting = teams.length;
    const allStarted = new Promise<void>((resolve) => (arrive = () => void (--waiting === 0 && resolve())));

    await Promise.all(
      stacks.map((stack, index) =>
        stack.up(async () => {
          arrive();
          await allStarted;
          new FlagdDeployment("flags", { flags: { team: { value: pulumi.output(teams[index]) } } });
        }),
      ),
    );

    for (const [index, stack] of stacks.entries()) {
      const rendered = JSON.stringify(stack.manifests());
      assert.equal(stack.manifest("Deployment").metadata.labels[teams[index]!], "1");
      assert.match(stack.manifest("ConfigMap").data["flags.json"], new RegExp(`"${teams[index]}"`));
      assert.doesNotMatch(rendered, new RegExp(`\\b${teams[1 - index]}\\b`));
    }
    assert.deepEqual(await urnsOf(stacks[0]!), await urnsOf(stacks[1]!));
  });
});
