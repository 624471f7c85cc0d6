import fc from "fast-check";
import assert from "node:assert/strict";
import type { Json } from "../../../../provider/base/json";
import { judgeSets, mayAffectUsers } from "../../../../provider/flags/compare";
import { createEvaluator } from "../../../../provider/flags/evaluate";
import { sensibleRule, wildRule } from "../generators";
import { KEY, checkClaims, type Ask } from "./claims";
import { MOMENTS, context, edit } from "./edits";

const seed = Number(process.env.ORACLE_SEED ?? 20261226);
const NOW = 1.8e9;

describe("a comparison, against the evaluator", () => {
  const moment = fc.constantFrom(NOW, ...MOMENTS.flatMap((each) => (each > NOW ? [each - 1, each, each + 1] : [])));
  const contexts = fc.sample(fc.record({ context, seconds: moment }), { seed, numRuns: 120 });

  for (const [before, after, numRuns] of [
    ["v0.19.0", "v0.19.0", 400],
    ["v0.16.1", "v0.16.1", 100],
    ["v0.16.1", "v0.19.0", 100],
  ] as const) {
    it(`is true in its examples, words and shares, from flagd ${before} to ${after}`, () => {
      const [oldEvaluate, newEvaluate] = [createEvaluator(before), createEvaluator(after)];
      const ask: Ask = (batches) =>
        batches.map(({ flag, isOld, queries }) =>
          queries.map(({ context, seconds }) =>
            (isOld ? oldEvaluate : newEvaluate)(KEY, flag, context, new Date(seconds * 1000)),
          ),
        );
      const edits = fc.sample(edit, { seed, numRuns });
      const time = { from: new Date(NOW * 1000) };
      const counts = checkClaims({ edits, contexts, time, versions: [before, after], ask, users: 400 });
      const isVaried = [counts.moves / 10, counts.shares, counts.harmless, counts.reshuffles].every(
        (count) => count >= numRuns / 100,
      );
      assert.ok(isVaried && counts.undecided <= numRuns / 50, JSON.stringify(counts));
    });
  }

  it("gives true examples, and no false assurance, for rules with any operator on any operands", () => {
    const evaluate = createEvaluator("v0.19.0");
    const at = new Date(NOW * 1000);
    const rule = fc.oneof(
      sensibleRule(fc.constantFrom<Json>("a", "b", null)),
      wildRule,
      wildRule.map((condition) => ({ if: [condition, "a", "b"] })),
    );
    // Attributes of other types are outside the promise, but a context that has none is inside it.
    const users = Array.from({ length: 20 }, (_, index) => ({ targetingKey: `user ${index}` }));
    const counts = { examples: 0, harmless: 0 };
    for (const rules of fc.sample(fc.tuple(rule, rule), { seed, numRuns: 150 })) {
      const variants = { a: 1, b: 2, true: 3, false: 4 };
      const flags = rules.map((targeting) => ({ state: "ENABLED", variants, defaultVariant: "a", targeting }));
      const [before, after] = flags.map((definition) => ({
        flags: [{ key: KEY, definition }],
        flagdVersion: "v0.19.0",
      }));
      const [verdict] = judgeSets(before!, after!, { time: { at } });
      const change = verdict?.explain();
      const variantsFor = (user: object) => flags.map((flag) => evaluate(KEY, flag, { ...user }, at).variant ?? null);
      for (const { from, to, example } of change?.moves.filter((move) => move.example) ?? []) {
        counts.examples++;
        assert.deepEqual(variantsFor(example!), [from, to], JSON.stringify({ rules, example }));
      }
      if (!verdict || mayAffectUsers(verdict)) continue;
      counts.harmless++;
      for (const user of users) assert.equal(new Set(variantsFor(user)).size, 1, JSON.stringify({ rules, user }));
    }
    assert.ok(counts.examples > 70 && counts.harmless > 3, JSON.stringify(counts));
  });
});
