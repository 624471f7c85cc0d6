import fc from "fast-check";
import assert from "node:assert/strict";
import { createEvaluator } from "../../../provider/flags/evaluate";
import { pulumiFlagd } from "./cli";
import { assertOnlyWidens, experiment, experimentUsers } from "./experiments";
import { deliver, saved } from "./support";

const users = experimentUsers(400);

function variantsOf(key: string, flag: object, version = "v0.19.0") {
  const definition = JSON.parse(deliver({ flags: { [key]: flag } })).flags[key];
  const evaluate = createEvaluator(version);
  return users.map((user) => evaluate(key, definition, user).variant);
}

describe("a split", () => {
  it("only takes in more users as its percent rises, in both generations of flagd", () => {
    for (const version of ["v0.16.1", "v0.19.0"]) {
      for (const more of [{}, { by: "company" }, { seed: "s" }])
        assertOnlyWidens(
          [0, 10, 50, 100].map((percent) => [percent, variantsOf("f", experiment(percent, more), version)]),
        );
    }
  });

  it("starts each variant at the same bucket for any weights and percent, on a line of one length", () => {
    const weights = fc.array(
      fc.integer({ min: 1, max: 3000 }).map((tenths) => tenths / 10),
      { minLength: 1, maxLength: 6 },
    );
    const percent = fc.nat(100_000).map((thousandths) => thousandths / 1000);
    const property = fc.property(weights, percent, percent, (weights, ...percents) => {
      const sides = weights.map((weight, index) => ({ variant: `v${index}`, weight }));
      const variants = Object.fromEntries(["out", ...sides.map(({ variant }) => variant)].map((name) => [name, name]));
      const [low, high] = percents
        .toSorted((a, b) => a - b)
        .map((percent) => {
          const flags = { f: { variants, defaultVariant: "out", split: { variants: sides, percent } } };
          const buckets: [string, number][] = JSON.parse(deliver({ flags })).flags.f.targeting.fractional;
          let end = 0;
          const ranges = buckets.map(([variant, weight]) => ({ variant, start: end, end: (end += weight) }));
          assert.equal(end, 100_000);
          return ranges.filter(({ variant }) => variant !== "out");
        });
      return low!.every(({ start, end }, index) => start === high![index]!.start && end <= high![index]!.end);
    });
    fc.assert(property, { seed: 25, numRuns: 200 });
  });

  it("places users as another flag's does only if they share a seed", () => {
    assert.deepEqual(variantsOf("f", experiment(50, { seed: "s" })), variantsOf("g", experiment(50, { seed: "s" })));
    assert.notDeepEqual(variantsOf("f", experiment(50, { seed: "s" })), variantsOf("f", experiment(50, { seed: "t" })));
    assert.notDeepEqual(variantsOf("f", experiment(50)), variantsOf("g", experiment(50)));
  });

  it("gives the default to a caller whom its seed cannot place", () => {
    const { f } = JSON.parse(deliver({ flags: { f: experiment(100, { seed: "s" }) } })).flags;
    assert.equal(createEvaluator("v0.19.0")("f", f, {}).variant, "out");
  });

  it("is not breaking when it is widened, and is when its seed changes", () => {
    const [narrow, wide, reseeded] = [
      experiment(10, { seed: "s" }),
      experiment(50, { seed: "s" }),
      experiment(10, { seed: "t" }),
    ].map((f, index) => saved(`experiment-${index}.json`, JSON.stringify({ flags: { f } })));
    const [{ breaking, moves }] = JSON.parse(pulumiFlagd(["diff", narrow!, wide!, "--format", "json"]).stdout);
    const shown = moves.map(({ from, to, percent }: Record<string, unknown>) => `${percent}% ${from} -> ${to}`);
    assert.deepEqual([breaking, shown.sort()], [false, ["10% out -> a", "30% out -> b"]]);
    assert.equal(pulumiFlagd(["diff", narrow!, reseeded!, "--fail-on", "breaking"]).status, 1);
  });
});
