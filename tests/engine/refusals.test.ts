import * as pulumi from "@pulumi/pulumi";
import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { checkout, createStack, type RunFailure, scratchFolder, type TestStack } from "../support";
import { library, type Make, sdk } from "../support/components";
import { pluginFolder, urnsOf } from "../support/plugin";

type Fault = "breaking" | "Output" | undefined;

/** It neither awaits `registered` nor exports an output, either of which would stop the update by itself. */
function program(make: Make, { output }: typeof pulumi, fault: Fault) {
  const flags = { kept: { value: 1 }, ...(fault !== "breaking" && { old: { value: 1 } }) };
  const flagSets = [{ name: "app", onBreakingChange: "error", flags }];
  return make("FlagdDeployment", "web", { flagSets, replicas: output(fault === "Output" ? -1 : 1) });
}

const target = ["**:Deployment::web"];
const tries = [
  ["breaking", { target }],
  ["breaking", { target: ["**:FlagdDeployment::web"], targetDependents: true }],
  ["breaking", { exclude: ["**flagd:index:FlagdDeployment::web"] }],
  ["breaking", { continueOnError: true }],
  ["Output", { target, continueOnError: true }],
  ["Output", {}],
] as const;

const inline = (make: Make, path: () => string[]) => async () => {
  const stack = await createStack({ path: path() });
  return { stack, use: (fault: Fault) => () => void program(make, pulumi, fault) };
};

async function inFolder() {
  const folder = scratchFolder(join(checkout, ".local"));
  writeFileSync(
    join(folder, "Pulumi.yaml"),
    "name: refusals\nmain: index.js\nruntime: {name: nodejs, options: {typescript: false}}\n",
  );
  const stack = await createStack({ folder });
  const use = (fault: Fault) => {
    const make = '(type, ...rest) => new (require("pulumi-flagd")[type])(...rest)';
    const source = `(${program})(${make}, require("@pulumi/pulumi"), ${JSON.stringify(fault)});`;
    writeFileSync(join(stack.automation.workspace.workDir, "index.js"), source);
    return undefined;
  };
  return { stack, use };
}

const routes: Record<string, () => Promise<{ stack: TestStack; use: (fault: Fault) => (() => void) | undefined }>> = {
  "an inline program": inline(library(), () => []),
  "a program in a folder": inFolder,
  "the plugin": inline(sdk(), () => [pluginFolder()]),
};

describe("a refusal that comes after the constructor has returned", () => {
  it("ends an inline program that waits for a resource which depends on the component", async () => {
    const stack = await createStack();
    const use = (fault: Fault) => () => {
      const dependsOn = program(library(), pulumi, fault);
      return { app: new pulumi.ComponentResource("test:index:App", "app", {}, { dependsOn }).urn };
    };
    await stack.up(use(undefined));
    const [urns, manifests] = [await urnsOf(stack), stack.manifests()];
    for (const options of [{}, { target, continueOnError: true }]) {
      await assert.rejects(stack.up(use("breaking"), options), /\[breaking-change\]/);
    }
    assert.deepEqual([await urnsOf(stack), stack.manifests()], [urns, manifests]);
    assert.deepEqual((await stack.up(use(undefined))).changes, []);
  });

  for (const [route, start] of Object.entries(routes)) {
    it(`fails the update and deletes nothing, whatever it targets, in ${route}`, async () => {
      const { stack, use } = await start();
      await stack.up(use(undefined));
      const [urns, manifests] = [await urnsOf(stack), stack.manifests()];
      assert.ok(stack.manifest("Deployment"));

      for (const [fault, options] of tries) {
        const { run } = await stack.up(use(fault), structuredClone(options) as object).then(
          () => assert.fail(`It passed with ${JSON.stringify(options)}.`),
          (error: RunFailure) => error,
        );
        assert.match(run.text, fault === "Output" ? /replicas: -1 is too small/ : /\[breaking-change\]/);
        assert.deepEqual([run.changes, stack.manifests()], [[], manifests], JSON.stringify(options));
      }
      assert.deepEqual(await urnsOf(stack), urns);
    });
  }
});
