import type { Rule } from "./rule";

/** A division of users among variants, made by `split` or `rollout`. */
export interface Split<Variant extends string = string> extends SplitOptions {
  /** Each variant with its percentage, in order. Users beyond their sum get the flag's default variant. */
  shares: readonly (readonly [variant: Variant, percent: number])[];
}

export interface SplitOptions {
  /**
   * The attribute that decides a user's side, such as `companyId` to keep colleagues together.
   * Users who lack it get the flag's default variant.
   * @default the context's targetingKey
   */
  by?: string;
  /**
   * Any text. Splits with the same seed and the same `by` place users alike.
   * @default the flag's key
   */
  seed?: string;
}

/** One stretch of the line of users, and what they get. Null is the default in the caller's code. */
export type Bucket = [variant: string | null, weight: number];

/** Weights are thousandths of a percent. The total never changes, so neither does a user's place in the line. */
const WEIGHT_PER_PERCENT = 1000;
export const TOTAL_WEIGHT = 100 * WEIGHT_PER_PERCENT;

/**
 * Divides users among variants by percentage; what is left of 100 gets the flag's default variant.
 * Users stand in a fixed line and the shares are cut from it in order, so raising the first share keeps its users.
 *
 * @example
 * split([["red", 25], ["blue", 25]], { by: "companyId" })
 */
export function split<const Variant extends string>(
  shares: Split<Variant>["shares"],
  options: SplitOptions = {},
): Split<Variant> {
  toWeights(shares);
  return { shares, ...options };
}

/**
 * Gives a percentage of users one variant, and the rest the flag's default. Raising 10 to 20 keeps the first 10.
 *
 * @example
 * rollout("on", 10)
 */
export function rollout<const Variant extends string>(
  variant: Variant,
  percent: number,
  options?: SplitOptions,
): Split<Variant> {
  return split([[variant, percent]], options);
}

/** `rest` is the variant of the users whom no share covers. */
export function splitRule({ shares, by, seed }: Split, rest: string | null): Rule {
  const buckets = toWeights(shares).map((weight, index): Bucket => [shares[index]?.[0] ?? null, weight]);
  const left = TOTAL_WEIGHT - buckets.reduce((sum, [, weight]) => sum + weight, 0);
  if (left > 0) buckets.push([rest, left]);
  return bucketRule(buckets, { by, seed });
}

/** The rule that places each user in one of the buckets. */
export function bucketRule(buckets: Bucket[], { by, seed }: SplitOptions): Rule {
  if (by === undefined && seed === undefined) return { fractional: buckets };
  const attribute = by ?? "targetingKey";
  // With the flag's key in it, two flags do not pick the same users. Without the guard, "cat" would give everyone who
  // lacks the attribute one and the same side.
  const bucketOn: Rule = { cat: [seed ?? { var: "$flagd.flagKey" }, { var: attribute }] };
  return { if: [{ missing: [attribute] }, null, { fractional: [bucketOn, ...buckets] }] };
}

export function isPercentage(percent: number): boolean {
  const weight = percent * WEIGHT_PER_PERCENT;
  return percent >= 0 && percent <= 100 && Math.abs(Math.round(weight) - weight) < 1e-6;
}

function toWeights(shares: Split["shares"]): number[] {
  const weights = shares.map(([variant, percent]) => {
    if (isPercentage(percent)) return Math.round(percent * WEIGHT_PER_PERCENT);
    throw new Error(
      `The share of "${variant}" is ${percent}. Give a percentage from 0 to 100, with at most three decimals.`,
    );
  });
  const total = weights.reduce((sum, weight) => sum + weight, 0);
  if (total > TOTAL_WEIGHT)
    throw new Error(`The shares of a split add up to ${total / WEIGHT_PER_PERCENT}%. Lower them to 100 or less.`);
  return weights;
}
