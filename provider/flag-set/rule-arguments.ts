/** Rules as data: who gets which variant, with no JsonLogic. */
import type { Input } from "@pulumi/pulumi";
import type { AnyValue } from "../core/arguments";

/** One of a flag's rules: `when`, and one of `serve`, `rollout` and `split`. */
export interface FlagRuleArgs {
  /** Whom the rule is for. The last rule may leave it out, and is then for everyone else. */
  when?: Input<ConditionArgs>;
  /** The name of the variant that they get. */
  serve?: Input<string>;
  /** A share of them gets a variant, and the rest the default. */
  rollout?: Input<RolloutArgs>;
  /** They are divided among variants. */
  split?: Input<SplitArgs>;
  /** What the rule is for. */
  description?: Input<string>;
}

/**
 * `attribute` with one test of it, or one of `evaluator`, `before`, `after`, `all`, `any` and `not`. A test of an
 * attribute that the context lacks is false.
 */
export interface ConditionArgs {
  /** The attribute of the evaluation context to test. `user.plan` reaches into an object. */
  attribute?: Input<string>;
  /** The attribute has this value and type: a string, a number or a boolean. */
  equals?: Input<AnyValue>;
  /** The attribute is one of these strings, or one of these numbers. */
  oneOf?: Input<Input<AnyValue>[]>;
  /** The attribute is a string with this prefix. */
  startsWith?: Input<string>;
  /** The attribute is a string with this suffix. */
  endsWith?: Input<string>;
  /**
   * The attribute is a semantic version that compares so, such as `>=2.3.0`. The operators are `=`, `!=`, `<`, `<=`,
   * `>`, `>=`, `^` (the same major version) and `~` (the same minor one).
   */
  version?: Input<string>;
  /** The attribute is this number or more. With `atMost` or `below`, it makes a range. */
  atLeast?: Input<number>;
  /** The attribute is this number or less. */
  atMost?: Input<number>;
  /** The attribute is more than this number. With `atMost` or `below`, it makes a range. */
  above?: Input<number>;
  /** The attribute is less than this number. */
  below?: Input<number>;
  /** The shared condition or evaluator of this name holds. */
  evaluator?: Input<string>;
  /** flagd's clock has not reached this day, or this time with its zone, such as `2027-03-01T09:00:00Z`. */
  before?: Input<string>;
  /** flagd's clock has reached this day or time. With `before`, it makes a period. */
  after?: Input<string>;
  /** Each of these conditions holds. */
  all?: Input<Input<ConditionArgs>[]>;
  /** At least one of these conditions holds. */
  any?: Input<Input<ConditionArgs>[]>;
  /** This condition does not hold. */
  not?: Input<ConditionArgs>;
  /** What the condition stands for. */
  description?: Input<string>;
}

/** Divides users among variants by weight. Raising `percent` moves nobody from one of them to another. */
export interface SplitArgs {
  /** The variants, each with its weight. Changing their weights or their order moves users between them. */
  variants: Input<Input<SplitVariantArgs>[]>;
  /**
   * The share of users who take part, from 0 to 100, with at most three decimals. The rest get the default.
   * @default 100
   */
  percent?: Input<number>;
  /**
   * The attribute that decides a user's side, such as `companyId`. Users who lack it get the default.
   * @default the context's targetingKey
   */
  by?: Input<string>;
  /**
   * Any text. Splits with the same seed and the same `by` place users alike.
   * @default the flag's key
   */
  seed?: Input<string>;
  /** What the split is for. */
  description?: Input<string>;
}

/** One side of a split. */
export interface SplitVariantArgs {
  /** The variant's name. */
  variant: Input<string>;
  /** Its part of the split, relative to the other weights: 1 and 3 give a quarter and three quarters. */
  weight: Input<number>;
  /** What the side is for. */
  description?: Input<string>;
}

/** Gives one variant to a share of users. Whoever has it keeps it when the share grows. */
export interface RolloutArgs {
  /** The variant. An override may leave it to the flag's own rollout. */
  variant?: Input<string>;
  /**
   * The attribute that decides a user's side, such as `companyId`. Below 100, users who lack it get the default.
   * @default the context's targetingKey
   */
  by?: Input<string>;
  /** The share, from 0 to 100, with at most three decimals. Not together with `steps`. */
  percent?: Input<number>;
  /** Shares that begin at their times, in order, by flagd's clock. Before the first, the share is 0. */
  steps?: Input<Input<RolloutStepArgs>[]>;
  /** What the rollout is for. */
  description?: Input<string>;
}

/** One step of a rollout. */
export interface RolloutStepArgs {
  /** When it begins, with a time zone, such as `2027-03-01T09:00:00Z`. */
  at: Input<string>;
  /** The share from then on. */
  percent: Input<number>;
  /** What the step is for. */
  description?: Input<string>;
}
