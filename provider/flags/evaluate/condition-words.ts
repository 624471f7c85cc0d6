/** A condition as a person would say it. */
import { CLOCK, nameIn, operatorOf, someCall } from "../calls";
import { formatMoment, showName, showValue } from "../compare/show";
import { getOwn, type Json, type JsonObject } from "../../base/json";
import { VERSION_OPERATORS } from "./sem-ver";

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

const OPPOSITES: Record<string, string> = {
  ...{ "==": "is not", "===": "is not", "!=": "is", "!==": "is", in: "is not in" },
  ...{ "<": "is not below", ">": "is not above" },
  ...{ starts_with: "does not start with", ends_with: "does not end with" },
  ...{ contains_all: "does not have all of", contains_any: "has none of", contains_none: "has any of" },
};

const QUANTIFIERS: Record<string, string> = { some: "some", all: "every", none: "no" };
const INFIX = ["+", "-", "*", "/", "%"];

/** Any part of a rule, cut short past `limit` characters. What has no phrase reads as a call: `max(age, 18)`. */
export function conditionWords(rule: Json, limit: number = Infinity): string {
  return cut(wordsOf(rule), limit);
}

/** That a condition does not hold. */
export function negatedWords(rule: Json, limit: number = Infinity): string {
  const [operator, operands] = callIn(rule);
  const [first = null, second = null] = operands;
  const opposite = operands.length === 2 ? getOwn(OPPOSITES, operator) : undefined;
  if (opposite) return cut(`${operandWords(first)} ${opposite} ${operandWords(second)}`, limit);
  if (operator === "!") return conditionWords(first, limit);
  if (operator === "some" || operator === "none") {
    return conditionWords({ [operator === "some" ? "none" : "some"]: operands }, limit);
  }
  return `not (${conditionWords(rule, limit)})`;
}

export function cut(text: string, limit: number): string {
  return text.length > limit ? `${text.slice(0, limit).replace(/[\ud800-\udbff]$/, "")}…` : text;
}

/** A rule's operator and operands. The operator is empty for data. */
function callIn(rule: Json): [string, Json[]] {
  const operator = operatorOf(rule);
  if (operator === undefined) return ["", []];
  const written = (rule as JsonObject)[operator] as Json;
  return [operator, Array.isArray(written) ? written : [written]];
}

function operandWords(rule: Json, enclosed: string[] = []): string {
  const [operator] = callIn(rule);
  return ["and", "or", "if", ...enclosed].includes(operator) ? `(${wordsOf(rule)})` : wordsOf(rule);
}

function wordsOf(rule: Json): string {
  const [operator, operands] = callIn(rule);
  if (operator === "") {
    const holdsRule = Array.isArray(rule) && someCall(rule, () => true);
    return holdsRule ? `[${rule.map(wordsOf).join(", ")}]` : showValue(rule);
  }
  const [first = null, second = null, third = null] = operands;
  const inner = (part: Json): string => operandWords(part);
  if (operator === "var" && typeof first === "string") return first === "" ? "it" : attributeWords(first);
  if (operator === "and" || operator === "or") return operands.map(inner).join(` ${operator} `);
  if (operator === "!") return operatorOf(first) === "var" ? `not (${wordsOf(first)})` : negatedWords(first);
  if (operator === "!!") return wordsOf(first);
  if (operator === "missing")
    return `${operands.map((name) => (typeof name === "string" ? showName(name) : inner(name))).join(" or ")} is missing`;
  if (operator === "sem_ver" && VERSION_OPERATORS.includes(second as string))
    return `the version ${inner(first)} ${second as string} ${inner(third)}`;
  if (INFIX.includes(operator) && operands.length > 1)
    return operands.map((each) => operandWords(each, INFIX)).join(` ${operator} `);
  const quantifier = getOwn(QUANTIFIERS, operator);
  if (quantifier) return `for ${quantifier} item of ${inner(first)}, (${wordsOf(second)})`;
  if (operator === "if" && operands.length > 1) {
    const lead = (index: number): string =>
      index % 2 === 1 ? "then" : index === 0 ? "if" : index < operands.length - 1 ? "else if" : "else";
    return operands.map((each, index) => `${lead(index)} ${inner(each)}`).join(" ");
  }
  const isClock = operatorOf(first) === "var" && nameIn((first as JsonObject).var as Json) === CLOCK;
  if (operands.length === 2 && isClock && typeof second === "number" && getOwn(AT_TIME, operator)) {
    return `the time ${AT_TIME[operator]} ${formatMoment(second) ?? second}`;
  }
  const verb = getOwn(BETWEEN, operator);
  if (verb && operands.length === 2) return `${inner(first)} ${verb} ${inner(second)}`;
  if (operands.length === 3 && getOwn(AT_TIME, operator)) return operands.map(inner).join(` ${operator} `);
  return `${verb || INFIX.includes(operator) ? operator : showName(operator)}(${operands.map(wordsOf).join(", ")})`;
}

export function attributeWords(name: string): string {
  return name === CLOCK ? "the time" : showName(name);
}
