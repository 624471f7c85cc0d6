import fc from "fast-check";
import assert from "node:assert/strict";
import { FlagdDeployment, FlagSet } from "../../provider";
import { createStack, type Run, type RunFailure, type TestStack, type Untyped } from "../support";
import { sdk } from "../support/components";
import { pluginFolder } from "../support/plugin";
import { Repository } from "../support/repository";

const seed = Number(process.env.PULUMI_FLAGD_SEED ?? 26);
const ENVIRONMENTS = ["staging", "production"];
const FILE = "pulumi-flagd.yaml";

/** The project's files, as values. */
type Files = Record<string, Untyped>;
type Pick = <T>(choices: T[]) => T;

const rollout = (percent: number) => ({ variant: "on", percent });
const flag = (percent: number) => ({
  value: false,
  rules: [
    ...(percent === 40 ? [{ when: { attribute: "region", equals: "eu" }, serve: "off" }] : []),
    { when: { evaluator: "staff" }, serve: "on" },
  ],
  rollout: rollout(percent),
  environments: { staging: {}, production: { rollout: { percent: 10 } } },
});

/** The sets `a` and `b` have one flagSetId, so a flag can move between them. */
const start = (): Files => ({
  [FILE]: {
    flagSets: Object.entries({ a: "web", b: "web", c: "app" }).map(([name, flagSetId]) => ({
      name,
      flagSetId,
      files: [`${name}.yaml`, "segments.yaml"],
    })),
    usedBy: ["app.yaml"],
    environments: {
      staging: { contextValues: { region: "us" } },
      production: { contextValues: { region: "us" }, onBreakingChange: "error" },
    },
  },
  "segments.yaml": { conditions: { staff: { attribute: "email", endsWith: "@example.com" } } },
  "app.yaml": { flags: { a1: { flagType: "boolean" } } },
  ...Object.fromEntries(
    ["a", "b", "c"].map((set) => [
      `${set}.yaml`,
      { flags: { [`${set}1`]: flag(20), [`${set}2`]: flag(40), [`${set}3`]: flag(60) } },
    ]),
  ),
});

const anySet = (files: Files, pick: Pick) => files[pick(["a.yaml", "b.yaml", "c.yaml"])];
const anyFlag = (files: Files, pick: Pick): Untyped => pick(Object.values(anySet(files, pick).flags));
const anyEnvironment = (files: Files, pick: Pick) => anyFlag(files, pick).environments[pick(ENVIRONMENTS)];

/** Takes a set's last flag out, which is never the one that the application reads. */
function take({ flags }: Untyped): [string, Untyped] {
  const [key, definition] = Object.entries(flags).at(-1)!;
  delete flags[key];
  return [key, definition];
}
function move(from: Untyped, to: Untyped): void {
  const [key, definition] = take(from);
  to.flags[key] = definition;
}

type Edit = (files: Files, pick: Pick) => unknown;

/** Each round has one of these, which decides the verdict, and some of the others. */
const RISKY: Record<string, Edit> = {
  "no risk": () => undefined,
  "remove a flag": (files, pick) => take(anySet(files, pick)),
  "remove one with allowBreaking": (files, pick) => {
    const set = anySet(files, pick);
    set.allowBreaking = [take(set)[0]];
  },
  "remove one that nobody reads": (files, pick) =>
    (files[FILE].usedByIsComplete = take(anySet(files, pick)).length > 0),
  "remove one that is read": (files) => delete files["a.yaml"].flags.a1,
  "move to an earlier set": (files) => move(files["b.yaml"], files["a.yaml"]),
  "move to a later set": (files) => move(files["a.yaml"], files["b.yaml"]),
  "move to another flagSetId": (files) => move(files["c.yaml"], files["a.yaml"]),
  "split by another attribute": (files, pick) => (anyFlag(files, pick).rollout.by = pick(["team", "company"])),
};

const ORDINARY: Edit[] = [
  (files, pick) => (anyFlag(files, pick).rollout.percent = pick([0, 5, 50, 100])),
  (files, pick) => (anyEnvironment(files, pick).rollout = { percent: pick([0, 30, 100]) }),
  (files, pick) => delete anyFlag(files, pick).environments.production.rollout,
  (files, pick) => (anyEnvironment(files, pick).forceVariant = pick(["on", "off"])),
  (files, pick) => (anyEnvironment(files, pick).public = true),
  (files, pick) => (anyEnvironment(files, pick).state = "DISABLED"),
  (files, pick) => (anySet(files, pick).flags[`new${pick([...Array(1000).keys()])}`] = flag(1)),
  (files, pick) => (files["segments.yaml"].conditions.staff.endsWith = pick(["@example.org", ".com"])),
  (files, pick) => (files[FILE].environments[pick(ENVIRONMENTS)].contextValues.region = "eu"),
];

const settled = (run: Promise<Run>) => run.catch((error: RunFailure) => error.run);
const codesIn = (text: string) => [...new Set(text.match(/(?<= \[)[a-z-]+(?=\]$)/gm))].sort();
const summariesOf = ({ infos, warnings }: Run) =>
  [...infos, ...warnings].filter((text) => / flags? changes?/.test(text));
const linesOf = (texts: string[]) =>
  texts
    .flatMap((text) => text.split("\n"))
    .map((line) => line.replace(/\(edited: .*/, "").trim())
    .filter(Boolean)
    .sort();

/** Only files tell how a rule was written, so a preview names no edited rule and no shared condition. */
const asDelivered = (text: string) =>
  text.replace(/^ +(?:rule \d|the (?:rollout|condition)\b).*|^ +and \d+ more edits?$| \((?:not )?staff\)/gm, "");

describe("a project, on the real engine", () => {
  it(`gets from diff --base the moves and the verdict of each environment's preview (seed ${seed})`, async () => {
    const numbers = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: 1000 });
    const pick: Pick = (choices) => choices[numbers.pop()! % choices.length]!;
    let deployed = start();
    const repository = new Repository(deployed).commit();
    const stacks: { environment: string; stack: TestStack }[] = [];
    for (const environment of ENVIRONMENTS) {
      const program = () => void new FlagdDeployment("app", { project: repository.path(FILE), environment });
      stacks.push({ environment, stack: await createStack({ program }) });
      await stacks.at(-1)!.stack.up();
    }

    const seen = new Set<string>();
    let [lines, isRedeployed] = [0, false];
    for (const [name, risky] of Object.entries(RISKY)) {
      const files = structuredClone(deployed);
      for (const edit of [pick(ORDINARY), pick(ORDINARY), pick(ORDINARY), risky]) edit(files, pick);
      repository.write(files);
      const statuses = [];
      for (const { environment, stack } of stacks) {
        const preview = await settled(stack.preview());
        const { status, stdout, stderr } = repository.run(["diff", "--base", "main", "--env", environment]);
        const where = `${name}, in ${environment}:\n${stdout}${stderr}\n${preview.text}`;
        const refusals = codesIn(preview.errors.join("\n"));
        assert.equal(status, preview.errors.length > 0 ? 1 : 0, where);
        // A preview that fails its checks compares nothing, where diff goes on.
        if (refusals.includes("app-flag-missing")) {
          assert.match(stderr, /^error: .*\[app-flag-missing\]$/m, where);
        } else {
          assert.deepEqual(codesIn(stderr.replace(/^warning: .*/gm, "")), refusals, where);
          const told = linesOf([asDelivered(stdout.replace(/.*/, ""))]);
          assert.deepEqual(told, linesOf(summariesOf(preview)), where);
          assert.deepEqual(codesIn(stderr.replace(/^error: .*/gm, "")), codesIn(preview.warnings.join("\n")), where);
          lines += told.length;
        }
        for (const code of refusals) seen.add(code);
        statuses.push(status);
      }
      // Later rounds start from a base with edits of its own.
      if (!isRedeployed && !statuses.includes(1)) {
        for (const { stack } of stacks) await stack.up();
        [deployed, isRedeployed] = [files, Boolean(repository.commit())];
      }
    }
    assert.deepEqual([...seen].sort(), ["app-flag-missing", "breaking-change", "unsafe-flag-move"]);
    assert.ok(lines > 60, `${lines}`);
  });

  it("is found by the stack's name, through the plugin too, and each preview tells of an override", async () => {
    const files = start();
    files[FILE].environments = { test: { contextValues: { region: "us" } }, staging: {}, production: {} };
    const project = new Repository(files).path(FILE);
    const stack = await createStack({ path: [pluginFolder()] });
    await stack.up(() => {
      sdk()("FlagdDeployment", "app", {
        project,
        flagSets: [{ name: "b", overrides: { b1: { forceVariant: "off" } } }],
      });
      new FlagSet("c", { project });
    });
    const flagsIn = (name: string) => JSON.parse(stack.manifest("ConfigMap", name).data["flags.json"]).flags;
    assert.deepEqual(flagsIn("c"), flagsIn("app-c"));
    assert.deepEqual(
      ["b1", "b2"].map((key) => "targeting" in flagsIn("app-b")[key]),
      [false, true],
    );
    const { changes, warnings } = await stack.preview();
    assert.deepEqual([changes, codesIn(warnings.join("\n"))], [[], ["override-in-force"]]);
  });
});
