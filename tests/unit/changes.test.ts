import assert from "node:assert/strict";
import { changesBetween, deliveredSet } from "../../provider/flag-set/plan/changes";
import { check } from "./support";

function changes(before: object[], after: object[]) {
  const [was, is] = [before, after].map((flagSets) => check({ flags: undefined, flagSets }).value.sets);
  const delivered = (sets = is!) => ({ flagdVersion: "v0.19.0", sets: sets.map((set) => deliveredSet(set)!) });
  return changesBetween(delivered(was), delivered(), is!);
}

const set = (name: string, flags: object, more = {}) => ({ name, flags, onBreakingChange: "error", ...more });
const [one, two] = [{ value: 1 }, { value: 2 }];

describe("the change of a deployment's sets", () => {
  it("is none for a flag that moves to another set, or that a later set hides", () => {
    assert.deepEqual(changes([set("a", { f: one }), set("b", {})], [set("a", {}), set("b", { f: one })]), []);
    assert.deepEqual(
      changes([set("a", { f: one }), set("b", { f: one })], [set("a", { f: two }), set("b", { f: one })]),
      [],
    );
  });

  it("is a change when the order of the sets uncovers a flag", () => {
    const [a, b] = [set("a", { f: one }), set("b", { f: two })];
    assert.match(changes([a, b], [b, a])[0]!.summary, /^a: 1 flag changes\n.*2 -> 1$/);
  });

  it("is a removal when a flag moves to a set with another flagSetId", () => {
    const [web, app] = [{ flagSetId: "web" }, { flagSetId: "app" }];
    const found = changes(
      [set("a", { f: one }, web), set("b", {}, app)],
      [set("a", {}, web), set("b", { f: one }, app)],
    );
    assert.deepEqual(
      found.map(({ name, refusals }) => [name, refusals.length]),
      [
        ["b", 0],
        ["a", 1],
      ],
    );
  });

  it("refuses to remove a set that was guarded, and only warns of one that was not", () => {
    const kept = set("kept", { g: one });
    const [guarded] = changes([set("a", { f: one }), kept], [kept]);
    assert.match(guarded!.refusals[0]!.message, /^Removing the set "a" removes "f".*onBreakingChange: "warn"/);
    const [free] = changes([set("a", { f: one }, { onBreakingChange: "warn" }), kept], [kept]);
    assert.deepEqual([free!.needsAttention, free!.refusals], [true, []]);
  });

  it("lets through only the flags that allowBreaking names", () => {
    const [change] = changes(
      [set("a", { f: one, g: one })],
      [set("a", { g: { value: "1" } }, { allowBreaking: ["f"] })],
    );
    assert.match(change!.refusals[0]!.message, /^The change of "g" is breaking/);
  });

  it("is none for another delivery, though a FeatureFlag spells rules otherwise and is never empty", () => {
    const targeting = { if: [{ sem_ver: [{ var: "version" }, ">=", "v1.2"] }, null, "on"] };
    const flags = { f: { variants: { on: true, off: false }, defaultVariant: "off", targeting } };
    for (const content of [flags, {}]) {
      const [reload, live] = [set("a", content), set("a", content, { delivery: "live" })];
      assert.deepEqual([changes([reload], [live]), changes([live], [reload])], [[], []]);
    }
  });
});
