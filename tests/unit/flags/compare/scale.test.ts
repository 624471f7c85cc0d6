import assert from "node:assert/strict";
import type { Json } from "../../../../provider/base/json";
import { Budget, Pool, Undecided } from "../../../../provider/flags/compare/budget";
import { evaluatorOf } from "../../../../provider/flags/compare/evaluator";
import { SharedWork } from "../../../../provider/flags/compare/shared-work";
import { buildTransitions, type FlagPair } from "../../../../provider/flags/compare/transitions";
import { compare, flag, is, judge, onIf, read, rollout } from "./support";

/** "team-1" is a part of "team-10", which ties the two for a text. */
const teams = (count: number) => Array.from({ length: count }, (_, index) => `team-${index}`);
const has = (team: string) => ({ in: [team, read("teams")] });

describe("a rule that names 200 members", () => {
  const SHAPES: Record<string, (names: string[]) => Json> = {
    "a list": (names) => onIf({ contains_any: [read("teams"), names] }),
    "all of a list": (names) => onIf({ contains_all: [read("teams"), names] }),
    "none of a list": (names) => onIf({ contains_none: [read("teams"), names] }),
    substrings: (names) => onIf({ or: names.map((name) => ({ in: [`@${name}.`, read("email")] })) }),
    suffixes: (names) => onIf({ or: names.map((name) => ({ ends_with: [read("host"), name] })) }),
    "both in turn": (names) =>
      onIf({ or: names.map((name, index) => (index % 2 ? has(`${name}.`) : { ends_with: [read("teams"), name] })) }),
    "a ladder": (names) => ({ if: names.flatMap((name, index) => [has(name), index % 2 ? "on" : "off"]) }),
    exclusions: (names) => onIf({ and: names.map((name) => ({ "!": has(name) })) }),
    "a plan for each": (names) => onIf({ or: names.map((name) => ({ and: [has(name), is("plan", name)] })) }),
  };
  for (const [title, shape] of Object.entries(SHAPES)) {
    it(`is decided, with an example, as ${title}`, () => {
      const { undecided, moves } = compare(flag(shape(teams(199))), flag(shape(teams(200))));
      assert.deepEqual([undecided, moves.length], [false, 1]);
      assert.match(moves[0]!.when, /team-199/);
      assert.ok(moves[0]!.example);
    });
  }

  it("takes few steps where an attribute must contain every one", () => {
    const flagd = evaluatorOf("v0.19.0");
    const rules = [199, 200].map((count) => flag(onIf({ and: teams(count).map(has) })));
    const sides = rules.map((each) => ({ flagd, flag: each })) as FlagPair["sides"];
    const budget = new Budget();
    buildTransitions(
      { key: "f", sides, now: 0, isOneMoment: false, shared: new SharedWork(), conditions: () => [] },
      budget,
    );
    assert.ok(budget.spent < 20_000, `${budget.spent}`);
    const [move, ...others] = compare(rules[0]!, rules[1]!).moves;
    assert.deepEqual([move!.to, others, move!.example !== null], ["off", [], true]);
    assert.match(move!.when, /contains all of .* does not contain "team-199"/);
  });

  it("finds the users who lack a required part, though one alternative brings all of them along", () => {
    const parts = (operator: string, ...names: string[]) => ({
      [operator]: names.map((name) => ({ in: [name, read("email")] })),
    });
    const either = parts("or", "@ab", "@q");
    const { moves } = compare(flag(onIf(either)), flag(onIf({ and: [either, parts("and", "a", "b")] })));
    assert.match(moves[0]!.example!.email as string, /@q/);
  });

  it("is no change in another order", () => {
    const [before, after] = [teams(200), teams(200).reverse()].map((names) => flag(onIf({ or: names.map(has) })));
    assert.deepEqual(compare(before!, after!).lines, ["no user changes (edited: targeting)"]);
  });

  it("moves nobody by a substring that another one covers, where the attribute is text", () => {
    const of = (names: string[]) => flag(onIf({ or: names.map((name) => ({ in: [`@${name}`, read("email")] })) }));
    const { moves, undecided } = compare(of(teams(199)), of(teams(200)));
    assert.deepEqual([moves, undecided], [[], false]);
  });

  it("is worked through once for all the flags that hold it", () => {
    const [shared, flagd] = [new SharedWork(), evaluatorOf("v0.19.0")];
    const stepsFor = (key: string) => {
      const sides = [199, 200].map((count) => {
        const or = teams(count).map((name) => ({ ends_with: [read("host"), name] }));
        return { flagd, flag: flag({ if: [{ or }, "on", rollout(10)] }) };
      }) as FlagPair["sides"];
      const budget = new Budget();
      buildTransitions({ key, sides, now: 0, isOneMoment: false, shared, conditions: () => [] }, budget);
      return budget.spent;
    };
    const [first, second] = [stepsFor("a"), stepsFor("b")];
    assert.ok(second < 200 && first > 20 * second, `${first}, then ${second}`);
  });

  it("is not shared where it reads the flag's key", () => {
    const rule = onIf({ or: [{ in: [read("$flagd.flagKey"), read("teams")] }, ...teams(9).map(has)] });
    const verdicts = judge({ x: flag(), y: flag() }, { x: flag(rule), y: flag(rule) });
    const firstMembers = verdicts.map((verdict) => /"(.*?)"/.exec(verdict.explain().moves[0]!.when)?.[1]);
    assert.deepEqual(firstMembers, ["x", "y"]);
  });
});

describe("the bounds on the work", () => {
  it("leave a flag undecided that takes too many steps, and no other", () => {
    const ladder = { if: teams(1500).flatMap((name, index) => [is("team", name), index % 2 ? "on" : "off"]) };
    const verdicts = judge({ a: flag(), b: flag() }, { a: flag(ladder), b: flag(rollout(5)) });
    assert.deepEqual(
      verdicts.map((verdict) => verdict.explain().undecidedReason),
      ["its rules take over 2,000,000 steps to compare", undefined],
    );
  });

  it("stop costly flags once all have taken too many together, and still leave each flag a few", () => {
    const pool = new Pool();
    for (let flags = 0; flags < 10; flags++) new Budget(pool).spend(2_000_000);
    assert.throws(() => new Budget(pool).spend(100_000), Undecided);
    assert.doesNotThrow(() => new Budget(pool).spend(5_000));
  });
});
