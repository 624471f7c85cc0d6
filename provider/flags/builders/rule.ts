/** What an operator works on: a literal, a list, or another rule. */
export type RuleOperand =
  Later<string | number | boolean | null | readonly (string | number)[]> | Rule | readonly RuleOperand[];

/** A value, or a promise or Pulumi Output of it, which the component waits for. */
export type Later<T> = T | Promise<T> | { get(): T; apply: unknown };

type Operands = readonly RuleOperand[];

/**
 * A targeting rule: JsonLogic with flagd's own operators. An object holds one operator; `{}` is no rule.
 *
 * @example
 * { if: [{ ends_with: [{ var: "email" }, "@example.com"] }, "on", "off"] }
 */
export interface Rule {
  /** The shared evaluator of that name. */
  $ref?: string;
  /** An attribute of the context: `"user.plan"`, or `["user.plan", "free"]` with a default. */
  var?: RuleOperand;
  /** Those of the named attributes that the context lacks. */
  missing?: RuleOperand;
  /** `[n, names]`: the missing attributes, unless at least `n` are present. */
  missing_some?: Operands;
  /** `[condition, then, condition, then, ..., else]`. `null` as a result means the default variant. */
  if?: Operands;
  /** The same as `if`. Only flagd itself knows it; in-process providers may not. */
  "?:"?: Operands;
  /** Equal, after converting strings and booleans to numbers where the types differ. */
  "=="?: Operands;
  /** Equal in type and value. */
  "==="?: Operands;
  "!="?: Operands;
  "!=="?: Operands;
  /** Not. */
  "!"?: RuleOperand;
  /** The operand as a boolean. */
  "!!"?: RuleOperand;
  and?: Operands;
  or?: Operands;
  ">"?: Operands;
  ">="?: Operands;
  /** `[a, b]`, or `[a, b, c]` for "b is between". */
  "<"?: Operands;
  /** `[a, b]`, or `[a, b, c]` for "b is between, ends included". */
  "<="?: Operands;
  max?: Operands;
  min?: Operands;
  "+"?: RuleOperand;
  "-"?: Operands;
  "*"?: Operands;
  "/"?: Operands;
  "%"?: Operands;
  /** The absolute value. Only flagd itself knows it; in-process providers may not. */
  abs?: RuleOperand;
  /** `[list, rule]`; inside the rule, `{ var: "" }` is the item. */
  map?: Operands;
  /** `[list, condition]`: the items that meet the condition. */
  filter?: Operands;
  /** `[list, rule, initial]`; the rule reads `current` and `accumulator`. */
  reduce?: Operands;
  /** `[list, condition]`: the list has items, and each meets the condition. */
  all?: Operands;
  /** `[list, condition]`: no item meets the condition. */
  none?: Operands;
  /** `[list, condition]`: an item meets the condition. */
  some?: Operands;
  /** Joins lists. */
  merge?: RuleOperand;
  /** `[item, list]`, or `[part, string]` for a substring test. */
  in?: Operands;
  /** `[list, list]`. Only flagd itself knows it; in-process providers may not. */
  contains_all?: Operands;
  /** `[list, list]`. Only flagd itself knows it; in-process providers may not. */
  contains_any?: Operands;
  /** `[list, list]`. Only flagd itself knows it; in-process providers may not. */
  contains_none?: Operands;
  /** `[object, key, value]`. Only flagd itself knows it; in-process providers may not. */
  set?: Operands;
  /** Joins strings. */
  cat?: RuleOperand;
  /** `[string, start]` or `[string, start, length]`. */
  substr?: Operands;
  /** `[string, prefix]`. */
  starts_with?: Operands;
  /** `[string, suffix]`. */
  ends_with?: Operands;
  /** `[version, operator, version]`, with `=`, `!=`, `<`, `<=`, `>`, `>=`, `^` (same major) or `~` (same minor). */
  sem_ver?: Operands;
  /** A split: `[variant, weight]` pairs with whole weights, optionally after the value to bucket on. */
  fractional?: Operands;
}
