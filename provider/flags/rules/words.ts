/** A flag's rules in their author's terms: by number, file and line, and with the names of shared conditions. */
import { isSameJson, type Json, type JsonObject } from "../../base/json";
import { operatorOf } from "../calls";
import { showName } from "../compare/show";
import { conditionWords } from "../evaluate/condition-words";
import type { CheckedSet, WrittenRule } from "../model";

type Names = Pick<CheckedSet, "evaluatorName">;

/** `rule 2 (flags.yaml:12)`, or `the rollout (flags.yaml:15)` for the flag's own. */
export function ruleTitle({ form, place }: WrittenRule, set: Pick<CheckedSet, "sourceOf">): string {
  const title = typeof place.step === "number" ? `rule ${place.step + 1}` : `the ${form}`;
  const source = set.sourceOf(place);
  return source === undefined ? title : `${title} (${source})`;
}

/** A condition, with each shared one as its name and then what it stands for: `staff (team is "core")`. */
export function writtenWords(condition: Json, names: Names): string {
  const name = names.evaluatorName(condition);
  const words = spelledOut(condition, names);
  return name === undefined ? words : `${showName(name)} (${words})`;
}

function spelledOut(condition: Json, names: Names): string {
  const operator = operatorOf(condition) ?? "";
  const operands = ["and", "or", "!"].includes(operator) ? (condition as JsonObject)[operator] : undefined;
  if (!Array.isArray(operands)) return conditionWords(condition);
  if (isNumberTest(condition)) return conditionWords(operands[1]!);
  const [first = null] = operands;
  const isNamed = (part: Json): boolean => names.evaluatorName(part) !== undefined;
  const isJunction = (part: Json): boolean => ["and", "or"].includes(operatorOf(part) ?? "");
  if (operator === "!") {
    if (isNamed(first)) return `not ${writtenWords(first, names)}`;
    return isJunction(first) ? `not (${spelledOut(first, names)})` : conditionWords(condition);
  }
  const partWords = (part: Json): string =>
    isJunction(part) && !isNamed(part) && !isNumberTest(part)
      ? `(${spelledOut(part, names)})`
      : writtenWords(part, names);
  return operands.map(partWords).join(` ${operator} `);
}

/** A bound on a number is delivered behind a test that the attribute is there, which its author did not write. */
function isNumberTest(condition: Json): boolean {
  const operands = operatorOf(condition) === "and" ? (condition as JsonObject).and : undefined;
  const [guard, bound = null] = Array.isArray(operands) && operands.length === 2 ? operands : [];
  const compared = /^[<>]/.test(operatorOf(bound) ?? "") ? Object.values(bound as JsonObject)[0] : undefined;
  return Array.isArray(compared) && isSameJson(guard, { "!==": [compared[0] ?? null, null] });
}
