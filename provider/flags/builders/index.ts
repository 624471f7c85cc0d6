export { when, type AttributeValue, type Moment } from "./conditions";
export { booleanFlag, variantFlag, type Flag, type FlagOptions, type FlagRule, type VariantFlagOptions } from "./flags";
export type { Rule, RuleOperand } from "./rule";
export { rollout, split, type Split, type SplitOptions } from "./split";
