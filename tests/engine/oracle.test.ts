import fc from "fast-check";
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { DEFAULT_FLAGD_VERSION, inspectFlags } from "../../provider/flags";
import type { Json, JsonObject } from "../../provider/base/json";
import { compileFlagSet } from "../../provider/flag-set/compile";
import { createEvaluator, type Answer } from "../../provider/flags/evaluate";
import { createRunner } from "../../provider/flags/evaluate/engine";
import { RuleError, variantNameOf } from "../../provider/flags/evaluate/values";
import { ensureTools } from "../../tools/toolchain";
import { assertOnlyWidens, experiment, experimentUsers } from "../unit/flags/experiments";
import { context, document, sensibleRule, wildRule } from "../unit/flags/generators";

const seed = Number(process.env.ORACLE_SEED ?? 20261225);

interface Request {
  document: string;
  queries: { flag: string; context: JsonObject }[];
}

describe("flagd's own Go core", () => {
  const evaluate = createEvaluator(DEFAULT_FLAGD_VERSION);
  const run = createRunner(DEFAULT_FLAGD_VERSION);
  let oracle: string;

  before(async function () {
    this.timeout(0);
    oracle = join((await ensureTools(["flagd-oracle"])).bin, "flagd-oracle");
  });

  function ask(requests: Request[]): { rejected?: string; answers: Answer[] }[] {
    const input = requests.map((request) => JSON.stringify(request)).join("\n");
    const output = execFileSync(oracle, { input, encoding: "utf8", maxBuffer: Infinity });
    return output
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line));
  }

  function comparable({ errorDetails, ...answer }: Answer) {
    return JSON.parse(JSON.stringify(answer));
  }

  /** The variant that our result would name, so that flagd matches only if its result is exactly the same. */
  function nameOfResult(rule: Json, attributes: JsonObject, flagKey: string, timestamp: number): string {
    try {
      return variantNameOf(run(rule, { ...attributes, $flagd: { flagKey, timestamp } }));
    } catch (error) {
      if (error instanceof RuleError) return "failed";
      throw error;
    }
  }

  /** Evaluates each pair on both sides, and counts flagd's answers by reason. */
  function compare(pairs: [Json, JsonObject][]): Record<string, number> {
    const now = Math.floor(Date.now() / 1000);
    const cases = pairs.flatMap(([targeting, attributes], index) => {
      const key = `${["flag", "drapeau-é", "旗"][index % 3]}-${index}`;
      const name = nameOfResult(targeting, attributes, key, now);
      // flagd reads its own clock, so a result that holds the time, or a hash of it, cannot be compared.
      const later = Array.from({ length: 16 }, (_, step) => now + 1 + step);
      if (
        /"var":(?:""|\[|\{|"\.)/.test(JSON.stringify(targeting)) &&
        later.some((time) => nameOfResult(targeting, attributes, key, time) !== name)
      )
        return [];
      const flag = {
        state: "ENABLED",
        variants: { fallback: "fallback", [name]: "matched" },
        defaultVariant: "fallback",
        targeting,
      };
      return [{ key, flag, attributes }];
    });
    const batches = Array.from({ length: Math.ceil(cases.length / 100) }, (_, at) =>
      cases.slice(at * 100, at * 100 + 100),
    );
    const answers = ask(
      batches.map((batch) => ({
        document: JSON.stringify({ flags: Object.fromEntries(batch.map(({ key, flag }) => [key, flag])) }),
        queries: batch.map(({ key, attributes }) => ({ flag: key, context: attributes })),
      })),
    ).flatMap((response) => response.answers);
    assert.equal(answers.length, cases.length);

    const counts: Record<string, number> = { all: cases.length };
    const differences = cases.flatMap(({ key, flag, attributes }, index) => {
      const [ours, theirs] = [comparable(evaluate(key, flag, attributes)), answers[index]!];
      counts[theirs.reason] = (counts[theirs.reason] ?? 0) + 1;
      const isSame = JSON.stringify(ours) === JSON.stringify(theirs);
      return isSame ? [] : [JSON.stringify({ rule: flag.targeting, attributes, ours, theirs })];
    });
    assert.deepEqual(differences.sort((a, b) => a.length - b.length).slice(0, 5), [], `seed ${seed}`);
    return counts;
  }

  it("gives the same answers for 12,000 rules as people write them, with any context", () => {
    const rule = sensibleRule(fc.constantFrom("a", "b", "c", "é", true, 1, null));
    const counts = compare(fc.sample(fc.tuple(rule, context), { seed, numRuns: 12_000 }));
    assert.ok(
      counts.all! >= 11_900 && counts.TARGETING_MATCH! > 5000 && counts.DEFAULT! > 1000,
      JSON.stringify(counts),
    );
  });

  it("gives the same answers for 12,000 rules with any operator on any operands", () => {
    const counts = compare(fc.sample(fc.tuple(wildRule, context), { seed, numRuns: 12_000 }));
    assert.ok(counts.all! >= 11_000 && counts.TARGETING_MATCH! > 4000 && counts.ERROR! > 1000, JSON.stringify(counts));
  });

  it("gives a rollout's variant to its share of users at each step, and takes it from nobody", () => {
    const day = (offset: number) => new Date(Date.now() + offset * 86_400_000).toISOString();
    const users = Array.from({ length: 4000 }, (_, index) => ({ targetingKey: `user-${index}`, banned: index < 100 }));
    const percents = [0.5, 10, 55, 100];
    // flagd reads its own clock, so the schedule moves instead: `taken` steps lie in the past.
    const usersWithIt = (taken: number, delivery: "reload" | "live") => {
      const steps = percents.map((percent, index) => ({ at: day(index - taken + 0.5), percent }));
      const targeting = { if: [{ var: "banned" }, "off", null] };
      const flags = { launch: { value: false, targeting, rollout: { variant: "on", steps } } };
      const compiled = compileFlagSet({ flags, delivery }).compiled!;
      const document = delivery === "reload" ? compiled.text : JSON.stringify(compiled.flagSpec);
      const [{ answers }] = ask([{ document, queries: users.map((context) => ({ flag: "launch", context })) }]) as [
        { answers: Answer[] },
      ];
      return new Set(answers.flatMap(({ value }, index) => (value === true ? index : [])));
    };
    let before = new Set<number>();
    [0, ...percents].forEach((percent, taken) => {
      const now = usersWithIt(taken, "reload");
      assert.deepEqual(usersWithIt(taken, "live"), now);
      assert.ok(Math.abs(now.size / 39 - percent) <= Math.min(percent, 100 - percent, 2), `${now.size} at ${percent}%`);
      assert.ok([...before].every((user) => now.has(user)) && [...now].every((user) => user >= 100));
      before = now;
    });
  });

  it("moves nobody between a split's variants as it widens, and places users by its seed", () => {
    const users = experimentUsers(2000);
    for (const delivery of ["reload", "live"] as const) {
      const variantsOf = (flag: string, percent: number, more: object) => {
        const compiled = compileFlagSet({ flags: { [flag]: experiment(percent, more) }, delivery }).compiled!;
        const document = delivery === "reload" ? compiled.text : JSON.stringify(compiled.flagSpec);
        const [response] = ask([{ document, queries: users.map((context) => ({ flag, context })) }]);
        return response!.answers.map(({ variant }) => variant);
      };
      for (const more of [{}, { by: "company", seed: "s" }])
        assertOnlyWidens([0, 10, 50, 100].map((percent) => [percent, variantsOf("f", percent, more)]));
      assert.deepEqual(variantsOf("f", 50, { seed: "s" }), variantsOf("g", 50, { seed: "s" }));
    }
  });

  describe("on generated documents", () => {
    const documents = fc.sample(fc.tuple(document, context), { seed, numRuns: 3000 });

    for (const [validation, delivery] of [
      ["error", "reload"],
      ["warn", "reload"],
      ["error", "live"],
    ] as const) {
      it(`loads all that is accepted with validation "${validation}" for ${delivery}, and serves it as predicted`, () => {
        const accepted = documents.flatMap(([text, attributes]) => {
          const { compiled } = compileFlagSet({ document: text, validation, delivery });
          if (!compiled) return [];
          const delivered = delivery === "reload" ? compiled.text : JSON.stringify(compiled.flagSpec);
          // An empty flagSetId is a fault that "warn" lets through, and flagd then drops that flag alone.
          const flags = inspectFlags({ text }).sets[0]!.flags.filter(({ flagSetId }) => flagSetId !== "");
          return [{ text, delivered, flags, attributes }];
        });
        assert.ok(accepted.length > 500 && accepted.length < documents.length - 300, `${accepted.length} accepted`);
        const responses = ask(
          accepted.map(({ delivered, flags, attributes }) => ({
            document: delivered,
            queries: flags.map(({ key }) => ({ flag: key, context: attributes })),
          })),
        );
        accepted.forEach(({ text, flags, attributes }, index) => {
          const { rejected, answers } = responses[index]!;
          assert.equal(rejected, undefined, text);
          const predicted = flags.map(({ key, definition }) => comparable(evaluate(key, definition, attributes)));
          // A FeatureFlag has no "targeting": null, which changes the reason alone.
          const relevant = (all: Answer[]) =>
            all.map((answer) => (delivery === "reload" ? answer : { ...answer, reason: "" }));
          assert.deepEqual(relevant(answers), relevant(predicted), text);
        });
      });
    }

    it("loads each accepted document as it is written, too", () => {
      const accepted = documents.map(([text]) => text).filter((text) => compileFlagSet({ document: text }).compiled);
      const responses = ask(accepted.map((text) => ({ document: text, queries: [] })));
      assert.deepEqual(accepted.filter((_, index) => responses[index]!.rejected).slice(0, 3), []);
    });
  });
});
