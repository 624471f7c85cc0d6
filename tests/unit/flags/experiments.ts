// The experiment that the evaluator, flagd's Go core and a real flagd are each held to.
import assert from "node:assert/strict";

export const experimentUsers = (count: number) =>
  Array.from({ length: count }, (_, index) => ({ targetingKey: `user-${index}`, company: `company-${index}` }));

/** A flag whose `percent` of users are divided 1 to 3 between `a` and `b`. */
export function experiment(percent: number, more: { seed?: string; by?: string } = {}) {
  const variants = [
    { variant: "a", weight: 1 },
    { variant: "b", weight: 3 },
  ];
  return { variants: { out: "out", a: "a", b: "b" }, defaultVariant: "out", split: { variants, percent, ...more } };
}

/** `stages` are the same users' variants at each percent, in rising order. */
export function assertOnlyWidens(stages: [percent: number, variants: unknown[]][]): void {
  stages.forEach(([percent, variants], stage) => {
    const moved = stages[stage - 1]?.[1].filter((earlier, user) => earlier !== "out" && earlier !== variants[user]);
    assert.deepEqual(moved ?? [], [], `Users left their variant at ${percent}%.`);
    for (const [variant, share] of Object.entries({
      a: percent / 400,
      b: (3 * percent) / 400,
      out: 1 - percent / 100,
    })) {
      const [count, expected] = [variants.filter((each) => each === variant).length, share * variants.length];
      const fourDeviations = 4 * Math.sqrt(expected * (1 - share));
      assert.ok(Math.abs(count - expected) <= fourDeviations, `${count} users have ${variant} at ${percent}%.`);
    }
  });
}
