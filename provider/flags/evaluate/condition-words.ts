/** A condition as a person would say it. */
import { CLOCK, nameIn, operatorOf } from "../calls";
import { formatMoment, showName, showValue } from "../compare/show";
import { getOwn, type Json, type JsonObject } from "../../base/json";

const BETWEEN: Record<string, string> = {
  ...{ "==": "is", "===": "is", "!=": "is not", "!==": "is not", in: "is in" },
  ...{ "<": "is below", "<=": "is at most", ">": "is above", ">=": "is at least" },
  ...{ starts_with: "starts with", ends_with: "ends with" },
  ...{ contains_all: "has all of", contains_any: "has any of", contains_none: "has none of" },
};

const AT_TIME: Record<string, string> = {
  "<": "is before",
  "<=": "is not after",
  ">": "is after",
  ">=": "has reached",
};

export function conditionWords(rule: Json): string {
  const operator = operatorOf(rule);
  if (operator === undefined) return showValue(rule);
  const written = (rule as JsonObject)[operator] as Json;
  const operands = Array.isArray(written) ? written : [written];
  const [first = null, second = null, third = null] = operands;
  const inner = (part: Json): string =>
    ["and", "or"].includes(operatorOf(part) ?? "") ? `(${conditionWords(part)})` : conditionWords(part);
  if (operator === "var" && typeof first === "string") return attributeWords(first);
  if (operator === "and" || operator === "or") return operands.map(inner).join(` ${operator} `);
  if (operator === "!") return `not (${conditionWords(first)})`;
  if (operator === "!!") return conditionWords(first);
  if (operator === "missing")
    return `${operands.map((name) => (typeof name === "string" ? showName(name) : inner(name))).join(" or ")} is missing`;
  if (operator === "sem_ver")
    return `the version ${inner(first)} ${typeof second === "string" ? second : inner(second)} ${inner(third)}`;
  const isClock = operatorOf(first) === "var" && nameIn((first as JsonObject).var as Json) === CLOCK;
  if (operands.length === 2 && isClock && typeof second === "number" && getOwn(AT_TIME, operator)) {
    return `the time ${AT_TIME[operator]} ${formatMoment(second) ?? second}`;
  }
  const verb = operands.length === 2 ? getOwn(BETWEEN, operator) : undefined;
  return verb ? `${inner(first)} ${verb} ${inner(second)}` : showValue(rule, 120);
}

export function attributeWords(name: string): string {
  return name === CLOCK ? "the time" : showName(name);
}
