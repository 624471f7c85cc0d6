// The model's steps on the real engine, API server, kubelet and flagd.
import * as pulumi from "@pulumi/pulumi";
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { type Answers, answersOf, callers } from "../model/answers";
import type { Outcome, World } from "../model/sequence";
import { argumentsOfSet, contextValuesOf, keys, type Mode, type Program } from "../model/steps";
import { type Run, RunFailure, type TestStack } from "../support";
import { library } from "../support/components";
import { succeed } from "../support/plugin";
import { direct, evaluate, eventually, image, type Namespace, type Untyped } from "./harness";

const PLANNED_FAILURE = "The step fails here.";

export class RealWorld implements World {
  readonly hasKubectl = true;

  /** `root` holds the package under test: the checkout, or a release. */
  constructor(
    private readonly namespace: Namespace,
    private readonly stack: TestStack,
    private readonly root: string,
  ) {}

  async update(program: Program, { fails, target, refresh }: Mode): Promise<Outcome> {
    const [first, last] = [program.sets[0]!.name, program.sets.at(-1)!.name];
    const patterns = {
      "first set": [`**::flags-${first}`, `**::flags-${first}.shell`],
      "last set": [`**::flags-${last}`, `**::flags-${last}.shell`],
      Deployment: ["**:Deployment::flags"],
      Kubernetes: ["**kubernetes:**"],
    };
    const isFailing = (type: string, name: string) =>
      fails === "Deployment"
        ? type.endsWith(":Deployment")
        : type.startsWith("kubernetes:") &&
          name === `flags-${{ "first set": first, "last set": last }[fails as string]}`;
    const run = () => {
      const fail = () => [
        new pulumi.ResourceHook(randomUUID(), () => {
          throw new Error(PLANNED_FAILURE);
        }),
      ];
      const transformations: pulumi.ResourceTransformation[] = [
        ({ type, name, props, opts }) => {
          if (!isFailing(type, name)) return undefined;
          return { props, opts: pulumi.mergeOptions(opts, { hooks: { beforeCreate: fail(), beforeUpdate: fail() } }) };
        },
      ];
      const args = { image, drainSeconds: 0, flagSets: program.sets.map(argumentsOfSet) };
      const flagd = library(this.root)(
        "FlagdDeployment",
        "flags",
        { ...args, contextValues: contextValuesOf(program) },
        { transformations },
      );
      if (fails !== "something else") return;
      new pulumi.ComponentResource(
        "test:index:Other",
        "other",
        {},
        { dependsOn: flagd, hooks: { beforeCreate: fail() } },
      );
    };
    const messagesOf = ({ infos, warnings }: Run) => [...infos, ...warnings];
    try {
      return {
        result: "done",
        messages: messagesOf(await this.stack.up(run, { refresh, target: target && patterns[target] })),
      };
    } catch (error) {
      if (!(error instanceof RunFailure)) throw error;
      const { message } = error;
      const isPlanned =
        message.includes(PLANNED_FAILURE) ||
        (target !== undefined && /--target|leaves out the Deployment|Target .* could not be found/.test(message));
      const result =
        /has \d+ problems?:/.test(message) && !message.includes("leaves out the Deployment")
          ? "refused"
          : isPlanned
            ? "failed"
            : /conflict/.test(message)
              ? "conflict"
              : undefined;
      if (!result) throw error;
      return { result, messages: messagesOf(error.run), error: error.run.errors[0] };
    }
  }

  async kill(key: string, variant: string): Promise<boolean> {
    return this.command("kill", key, variant).then(
      () => true,
      (error: Error) => {
        assert.match(error.message, /No set has a flag|Choose one with --set|its ConfigMap is immutable/);
        return false;
      },
    );
  }

  async release(key: string): Promise<void> {
    for (const { object } of await this.sources()) {
      if (killsIn(object).includes(key)) await this.command("release", key, "--set", object.metadata.name);
    }
  }

  async editByHand(key: string, variant: string): Promise<boolean> {
    const source = (await this.sources()).findLast(({ document }) => document.flags[key]);
    if (!source || source.object.immutable) return false;
    const { object, document } = source;
    document.flags[key].defaultVariant = variant;
    const patch = object.spec ? { spec: { flagSpec: document } } : { data: { "flags.json": JSON.stringify(document) } };
    await this.namespace.kubectl(
      "patch",
      object.kind,
      object.metadata.name,
      "--type=merge",
      "--patch",
      JSON.stringify(patch),
    );
    return true;
  }

  async killedKeys(): Promise<string[]> {
    return (await this.flagObjects()).flatMap(killsIn);
  }

  /** What flagd answers, once that is what its objects hold. */
  async answers(): Promise<Answers> {
    const pod = await this.pod();
    const documents = (await this.sources()).map(({ document }) => document);
    const held = answersOf(documents, JSON.parse(variable(pod, "FLAGD_CONTEXT_VALUE") ?? "{}").environment);
    const ask = (key: string, { selector, context }: (typeof callers)[number]) =>
      evaluate(
        direct(pod.status.podIP),
        key,
        context,
        selector === undefined ? {} : { "Flagd-Selector": `flagSetId=${selector}` },
      ).then(
        ({ variant }) => variant,
        (error: Error) => (assert.match(error.message, /FLAG_NOT_FOUND/), null),
      );
    return eventually("flagd to serve what its objects hold", async () => {
      const answers: Answers = {};
      for (const key of keys) answers[key] = await Promise.all(callers.map((caller) => ask(key, caller)));
      if (isDeepStrictEqual(answers, held)) return answers;
      throw new Error(`It serves ${JSON.stringify(answers)}, and they hold ${JSON.stringify(held)}`);
    });
  }

  async snapshot() {
    const { metadata } = await this.namespace.get("deployments", "flags");
    return [
      metadata.generation,
      (await this.flagObjects()).map(({ metadata }) => [metadata.name, metadata.resourceVersion]),
    ];
  }

  private command(name: string, ...args: string[]): Promise<string> {
    const main = join(this.root, "dist/cli/main.js");
    return succeed(this.root, [
      process.execPath,
      main,
      name,
      "flags",
      ...args,
      "-n",
      this.namespace.name,
      "--timeout=60",
    ]);
  }

  private async pod(): Promise<Untyped> {
    return (await this.namespace.settledPods("flags"))[0];
  }

  private async flagObjects(): Promise<Untyped[]> {
    return [...(await this.namespace.list("configmaps")), ...(await this.namespace.list("featureflags"))];
  }

  private async sources(): Promise<{ object: Untyped; document: Untyped }[]> {
    const pod = await this.pod();
    const sources = JSON.parse(variable(pod, "FLAGD_SOURCES")).map(async ({ provider, uri }: Untyped) => {
      const mount = pod.spec.containers[0].volumeMounts?.find(({ mountPath }: Untyped) =>
        uri.startsWith(`${mountPath}/`),
      );
      const volume = pod.spec.volumes.find(({ name }: Untyped) => name === mount?.name);
      const object = await (provider === "file"
        ? this.namespace.get("configmaps", volume.configMap.name)
        : this.namespace.get("featureflags", uri.split("/")[1]));
      return { object, document: object.spec?.flagSpec ?? JSON.parse(object.data["flags.json"]) };
    });
    return Promise.all(sources);
  }
}

const variable = (pod: Untyped, name: string) =>
  pod.spec.containers[0].env.find((each: Untyped) => each.name === name)?.value;

function killsIn({ metadata }: Untyped): string[] {
  return JSON.parse(metadata.annotations?.["pulumi-flagd/kills"] ?? '{"kills":[]}').kills.map(
    ({ flag }: Untyped) => flag,
  );
}
