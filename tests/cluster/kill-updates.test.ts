import * as pulumi from "@pulumi/pulumi";
import assert from "node:assert/strict";
import { FlagdDeployment, FlagSet } from "../../provider";
import { type Args, colorSet, ensureFeatureFlagCrd, Subject } from "./fixtures";
import { describeCluster, image, served } from "./harness";
import { goldColors, statusOf, succeeds } from "./incident";

const quick = { image, drainSeconds: 0 };
const refused = /"color" was killed to "blue".*would undo that/;

/** Runs `work` when the engine is about to update a resource of that kind, so after the plan. */
const during = (kind: string, work: () => Promise<unknown>): pulumi.ComponentResourceOptions => ({
  transformations: [
    ({ type, props, opts }) => {
      if (!type.endsWith(`:${kind}`)) return undefined;
      const hook = new pulumi.ResourceHook("during", async () => void (await work()));
      return { props, opts: pulumi.mergeOptions({ hooks: { beforeUpdate: [hook] } }, opts) };
    },
  ],
});

// sequences.test.ts mixes such updates.
describeCluster("an update under a kill", ["flagd"], () => {
  before(ensureFeatureFlagCrd);

  it("is refused before it writes, wherever it would take the flag from its kill", async () => {
    const flagd = await Subject.create("kill-refused");
    const program = (flagSets: Args["flagSets"]) => () => void new FlagdDeployment("flags", { ...quick, flagSets });
    await flagd.stack.up(program([colorSet("red")]));
    await succeeds(flagd, ["kill", "flags", "color", "blue"]);
    const contents = await flagd.namespace.contents();

    await assert.rejects(
      flagd.stack.up(program([colorSet("red"), colorSet("red", "live", { name: "later" })])),
      refused,
    );
    await assert.rejects(
      flagd.stack.up(program([colorSet("red", "reload", { name: "paints", adopt: true })])),
      refused,
    );
    const live = program([colorSet("red", "live", { overwriteManualEdits: true })]);
    await assert.rejects(flagd.stack.up(live, { target: ["**kubernetes:**"] }), refused);
    await assert.rejects(flagd.stack.up(program([{ name: "other", flags: {} }])), refused);
    assert.deepEqual([await flagd.namespace.contents(), await goldColors(flagd)], [contents, ["blue"]]);

    await flagd.stack.up(program([colorSet("red", "live", { overrides: { color: { forceVariant: "blue" } } })]));
    await flagd.pods();
    assert.deepEqual([await goldColors(flagd), (await statusOf(flagd)).sets[0].kills], [["blue"], []]);
  });

  it("holds back a launch of a secret set, and fails on a kill that comes after its plan", async () => {
    const flagd = await Subject.create("kill-launch");
    const program = (set: object, opts?: pulumi.ComponentResourceOptions) => () => {
      const flags = { launch: { value: false }, other: { value: true } };
      new FlagdDeployment("flags", { ...quick, flagSets: [{ name: "app", flags, ...set }] }, opts);
    };
    const launched = {
      flags: { launch: { value: true }, other: { value: true }, token: { value: pulumi.secret("hush") } },
      overrides: { launch: { targeting: { if: [{ "==": [{ var: "key" }, pulumi.secret("hush")] }, "off", null] } } },
    };
    await flagd.stack.up(program({}));
    await succeeds(flagd, ["kill", "flags", "launch", "off"]);
    await flagd.stack.up(program({ labels: { team: "shop" } }));

    const secondKill = () => succeeds(flagd, ["kill", "flags", "other", "off"]);
    await assert.rejects(
      flagd.stack.up(() => program(launched, during("ConfigMapPatch", secondKill))()),
      /conflict.*flagd-kill: launch \(\+1\)/s,
    );
    const { text } = await flagd.stack.up(program({ ...launched, waitForServed: true }), { diff: true });
    for (const flag of ["launch", "other"]) await served(flagd.service, flag, false as never, ["OFREP"]);
    assert.doesNotMatch(text + JSON.stringify(await flagd.stack.state()), /hush/);

    await succeeds(flagd, ["release", "flags", "launch"]);
    await served(flagd.service, "launch", true as never, ["OFREP"]);
  });

  it("that overwrites hand edits fails on a kill that comes after its plan", async () => {
    const flagd = await Subject.create("kill-overwrite");
    const program = (color: string, first?: () => Promise<unknown>) => () => {
      const flagSets = [colorSet(color, "live", { overwriteManualEdits: true })];
      new FlagdDeployment("flags", { ...quick, flagSets }, first && during("FeatureFlagPatch", first));
    };
    await flagd.stack.up(program("red"));
    const kill = () => succeeds(flagd, ["kill", "flags", "color", "blue"]);
    await assert.rejects(flagd.stack.up(program("green", kill)), /has changed since this update began/);
    assert.deepEqual(await goldColors(flagd), ["blue"]);
  });

  it("fails, and deletes nothing, if a flag is killed while its set gets another delivery", async () => {
    const flagd = await Subject.create("kill-late");
    const program = (set: object, opts?: pulumi.ComponentResourceOptions) =>
      void new FlagdDeployment("flags", { ...quick, flagSets: [set as never] }, opts);
    await flagd.stack.up(() => program(colorSet("red")));
    const kill = () => succeeds(flagd, ["kill", "flags", "color", "blue"]);
    await assert.rejects(
      flagd.stack.up(() => program(colorSet("red", "live"), during("Deployment", kill))),
      refused,
    );
    await assert.rejects(
      flagd.stack.up(() => program(colorSet("red", "live"))),
      refused,
    );

    await flagd.stack.up(() => program(colorSet("red")));
    await flagd.pods();
    assert.deepEqual(await goldColors(flagd), ["blue"]);
  });

  it("of standalone sets carries it, and lets neither a later source nor the deployment hide it", async () => {
    const flagd = await Subject.create("kill-standalone");
    const { flags } = colorSet("red");
    const program =
      (color: string, later = {}, own = {}) =>
      () => {
        const sets = [new FlagSet("colors", colorSet(color)), new FlagSet("later", { flags: later })];
        new FlagdDeployment("flags", {
          ...quick,
          sources: sets.map(({ name }) => ({ configMap: { name } })),
          flags: own,
        });
      };
    await flagd.stack.up(program("red"));
    await succeeds(flagd, ["kill", "flags", "color", "blue"]);
    await assert.rejects(flagd.stack.up(program("red", flags)), refused);
    await assert.rejects(flagd.stack.up(program("red", {}, flags)), refused);

    await flagd.stack.up(program("green"));
    assert.deepEqual(await goldColors(flagd), ["blue"]);
    await succeeds(flagd, ["release", "flags", "color"]);
    await served(flagd.service, "color", "green");
  });
});
