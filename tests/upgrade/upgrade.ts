import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { checkout, type Run, type StackOptions, type TestStack } from "../support";
import { type ComponentName, library, type Make, outputNames, sdk } from "../support/components";
import { nodeLauncher, urnsOf } from "../support/plugin";
import { releaseFolder } from "./release";

export const routes = ["library", "plugin"] as const;

/** A program that can run on either side of an upgrade. */
export type Portable = (make: Make) => void;

/** One stack, which starts on a release and moves to today's code. */
export class Upgrade {
  private constructor(
    readonly stack: TestStack,
    private readonly route: (typeof routes)[number],
    private readonly release: string,
    private readonly pluginFolder: string,
  ) {}

  static async create(
    commit: string,
    route: (typeof routes)[number],
    createStack: (options: StackOptions) => Promise<TestStack>,
  ): Promise<Upgrade> {
    const release = releaseFolder(commit);
    const pluginFolder = pluginOf(release);
    return new Upgrade(await createStack({ path: [pluginFolder] }), route, release, pluginFolder);
  }

  /** `pulumi up` with the release. */
  released(program: Portable): Promise<Run> {
    return this.stack.up(this.on(this.release, program));
  }

  /** `pulumi up` with today's code. */
  today(program: Portable, options?: { refresh: boolean }): Promise<Run> {
    return this.stack.up(this.on(checkout, program), options);
  }

  /** `pulumi preview` with today's code. */
  preview(program: Portable): Promise<Run> {
    return this.stack.preview(this.on(checkout, program));
  }

  /** Previews and runs the released program on today's code, and holds both to the promise about stacks. */
  async assertOpensWhole(program: Portable, released: Run): Promise<void> {
    const urns = await urnsOf(this.stack);
    const preview = await this.preview(program);
    const update = await this.today(program);

    // A `.takeover` Patch applies what an adopted object already holds.
    const isTakeover = (step: string) => /Patch(::| ).*\.takeover$/.test(step);
    // On a cluster, a `live` set gains the annotation by which a kill holds, and nothing else.
    const gainsChecksum = update.operations
      .filter(({ diffs, inputs }) => {
        // The provider names the whole map when the object had none.
        const added = Object.keys(inputs?.metadata?.annotations ?? {}).map((key) => `metadata.annotations.${key}`);
        const paths = diffs.flatMap((path) => (path === "metadata.annotations" ? added : [path]));
        return paths.join() === "metadata.annotations.pulumi-flagd/checksum";
      })
      .map(({ name }) => `update FeatureFlagPatch ${name}`);
    assert.deepEqual(preview.changes, update.changes);
    assert.deepEqual(
      update.changes.filter(
        (change) => !(change.startsWith("create") && isTakeover(change)) && !gainsChecksum.includes(change),
      ),
      [],
    );
    assert.deepEqual(
      (await urnsOf(this.stack)).filter((urn) => !isTakeover(urn) && !/flagd:index:(Attempt|Listing)::/.test(urn)),
      urns.map(aliased).filter((urn) => !isTakeover(urn)),
    );
    assert.deepEqual(
      update.operations.filter(({ op }) => /delete|replace/.test(op)),
      [],
    );
    assert.deepEqual(update.outputs, released.outputs);
  }

  /** The program, with every output that the release had of every component as a stack output. */
  private on(root: string, program: Portable) {
    cpSync(pluginOf(root), this.pluginFolder, { recursive: true });
    const make = this.route === "library" ? library(root) : sdk(this.release);
    return () => {
      const made: [ComponentName, string, Record<string, unknown>][] = [];
      program((component, name, args, opts) => {
        const resource = make(component, name, args, opts);
        made.push([component, name, resource]);
        return resource;
      });
      return Object.fromEntries(
        made.flatMap(([component, name, resource]) =>
          outputNames(component, this.release).map((key) => [`${name}.${key}`, resource[key]]),
        ),
      );
    };
  }
}

function pluginOf(root: string): string {
  return nodeLauncher("pulumi-resource-flagd", join(root, "dist/plugin.js"));
}

/** The one URN that has moved, by an alias. */
function aliased(urn: string): string {
  return urn.replace(":CustomResourceDefinition::", ":CustomResourceDefinitionPatch::");
}
