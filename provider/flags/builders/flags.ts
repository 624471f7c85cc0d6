import type { Rule, RuleOperand } from "./rule";
import { splitRule, type Split } from "./split";

/** A flag as flagd defines it. The builders return one, and it can be written by hand. */
export interface Flag<Variant extends string = string> {
  /** A DISABLED flag gives no variant, so callers use the default in their code. */
  state: "ENABLED" | "DISABLED";
  /** The values that the flag can have, by name. All are of one type. */
  variants: Record<Variant, unknown>;
  /** The variant that is served when no rule applies; null leaves it to the caller's code. */
  defaultVariant: Variant | null;
  /** A rule that returns a variant's name, or null for the default. */
  targeting?: Rule;
  /** Handed to clients with each evaluation. */
  metadata?: Record<string, string | number | boolean>;
  /** Whether hosts with `publicFlags` may serve it. */
  public?: boolean;
  /** For people who read the program. It is not delivered. */
  description?: string;
}

/** One of a flag's ordered rules. */
export interface FlagRule<Variant extends string = string> {
  /** Whom the rule applies to. Only the last rule may leave it out, and then applies to everyone else. */
  when?: Rule;
  /** A variant's name, or a `split` or `rollout`. */
  serve: Variant | Split<Variant>;
}

export interface FlagOptions<Variant extends string = string> extends Pick<
  Flag,
  "metadata" | "public" | "description"
> {
  /** The first rule that applies decides; if none does, the default variant is served. */
  rules?: readonly FlagRule<Variant>[];
  /** @default "ENABLED" */
  state?: Flag["state"];
}

/** Keeps TypeScript from widening the variants' names to take in a misspelt one. */
type Fixed<T> = [T][T extends unknown ? 0 : never];

/** A key such as `1` is a number to TypeScript, and the name "1" to flagd. */
type NameOf<Variants> = `${keyof Variants & (string | number)}`;

export interface VariantFlagOptions<Variants extends object> extends FlagOptions<Fixed<NameOf<Variants>>> {
  /** The values that the flag can have, by name. All are of one type. */
  variants: Variants;
  /** The variant that is served when no rule applies; null leaves it to the caller's code. */
  defaultVariant: Fixed<NameOf<Variants>> | null;
}

/**
 * A flag with the variants `on` (true) and `off` (false).
 *
 * @example
 * booleanFlag(false, {
 *   rules: [{ when: when.endsWith("email", "@example.com"), serve: "on" }, { serve: rollout("on", 10) }],
 * })
 */
export function booleanFlag(defaultValue: boolean, options: FlagOptions<"on" | "off"> = {}): Flag<"on" | "off"> {
  if (typeof defaultValue !== "boolean") {
    // The string "false" from configuration, or an Output, would otherwise turn the flag on.
    throw new Error(`booleanFlag takes true or false, not a value of type ${typeof defaultValue}. Convert it first.`);
  }
  return variantFlag({ ...options, variants: { on: true, off: false }, defaultVariant: defaultValue ? "on" : "off" });
}

/**
 * A flag over named variants. A name that is not among them fails to compile.
 *
 * @example
 * variantFlag({
 *   variants: { red: "#f00", blue: "#00f" },
 *   defaultVariant: "red",
 *   rules: [{ when: when.equals("plan", "pro"), serve: "blue" }],
 * })
 */
export function variantFlag<Variants extends object>(options: VariantFlagOptions<Variants>): Flag<NameOf<Variants>> {
  const { rules = [], state = "ENABLED", ...flag } = options;
  const variants = flag.variants as Record<string, unknown>;
  return { state, ...flag, variants, ...(rules.length > 0 && { targeting: toTargeting(rules, flag.defaultVariant) }) };
}

function toTargeting(rules: readonly FlagRule[], defaultVariant: string | null): Rule {
  const early = rules.slice(0, -1).findIndex((rule) => rule.when === undefined);
  if (early >= 0)
    throw new Error(`rules[${early}] has no "when", so the rules after it would never apply. Make it the last one.`);
  return chainRules(
    rules.map(({ when, serve }) => ({
      condition: when,
      result: typeof serve === "string" ? serve : splitRule(serve, defaultVariant),
    })),
  );
}

/** One rule that gives the result of the first condition that holds. Only the last may have none. */
export function chainRules(rules: readonly { condition: unknown; result: unknown }[]): Rule {
  const operands: unknown[] = [];
  for (const { condition, result } of rules) {
    if (condition !== undefined) operands.push(condition, result);
    else if (result !== null) operands.push(result);
  }
  const [only] = operands;
  if (only === undefined) return { if: [true, null] };
  return operands.length === 1 && typeof only === "object" ? (only as Rule) : { if: operands as RuleOperand[] };
}
