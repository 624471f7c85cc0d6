/** Finds the operators that a rule calls. */
import { isObject, type Json } from "../base/json";

export const CLOCK = "$flagd.timestamp";

/** An object with several keys is data to flagd, not a rule. */
export function operatorOf(rule: Json): string | undefined {
  if (!isObject(rule)) return undefined;
  const keys = Object.keys(rule);
  return keys.length === 1 ? keys[0] : undefined;
}

/** Whether any call in the rule, at any depth, passes the test. */
export function someCall(rule: Json, test: (operator: string, operands: Json) => boolean): boolean {
  if (typeof rule !== "object" || rule === null) return false;
  if (Array.isArray(rule)) return rule.some((item) => someCall(item, test));
  const operator = operatorOf(rule);
  if (operator === undefined) return false;
  const operands = rule[operator] as Json;
  return test(operator, operands) || someCall(operands, test);
}

export function hasSplit(rule: Json): boolean {
  return someCall(rule, (operator) => operator === "fractional");
}

export function readsClock(rule: Json): boolean {
  return someCall(rule, (operator, operands) => operator === "var" && nameIn(operands) === CLOCK);
}

/** The name in a `var`'s operands. */
export function nameIn(operands: Json): Json | undefined {
  return Array.isArray(operands) ? operands[0] : operands;
}
