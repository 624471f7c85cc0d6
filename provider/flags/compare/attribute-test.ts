/** Recognises the conditions that compare one attribute with constants. */
import { CLOCK, operatorOf } from "../calls";
import { EAGER_OPERATORS } from "../evaluate/operators";
import { VERSION_OPERATORS, parseVersion } from "../evaluate/sem-ver";
import { comparable, fail, isTruthy, toNumber, variantNameOf } from "../evaluate/values";
import type { Json } from "../../base/json";
import { isPart } from "./search";

export const TARGETING_KEY = "targetingKey";

/** `{"var": [attribute, fallback]}`. */
export interface Read {
  attribute: string;
  fallback: Json;
  /** The rule, where what is read is a number or text computed from attributes. `attribute` is then its text. */
  quantity?: Json;
}

/** Tests of two families on one attribute cannot be weighed against each other. */
export type Family = "number" | "version" | "text order";

export interface AttributeTest {
  attribute: string;
  quantity?: Json;
  /** The test as a rule. Null for one that stands for a part of a rule. */
  rule: Json;
  /** flagd's result for the attribute's value, which is null when it is missing. Throws RuleError as flagd fails. */
  run(value: Json): Json;
  /** The steps that one run takes, where it joins several tests. */
  width?: number;
  family?: Family;
  /** The values that it singles out. */
  named?: Json[];
  /** The constant of a number, version or text order test. */
  bound?: string | number;
  affixes?: { place: "start" | "end"; parts: string[] };
  /** It holds for the named values alone, and cannot fail. */
  isEquality?: boolean;
  isTruthiness?: boolean;
  /** How to say that it holds, and that it does not. Tests that single out values need none. */
  words?: { holds: string; fails: string; operand?: Json };
  /** The values for which either phrase is true. */
  domain?: { has(value: Json): boolean; lacks: string };
}

const ORDER_WORDS: Record<"number" | "version" | "text order" | "clock", Record<string, string>> = {
  number: { "<": "is less than", "<=": "is at most", ">": "is more than", ">=": "is at least" },
  version: {
    "<": "is below",
    "<=": "is at most",
    ">": "is above",
    ">=": "is at least",
    "=": "is a version equal to",
    "!=": "is a version other than",
  },
  "text order": { "<": "sorts before", "<=": "sorts at or before", ">": "sorts after", ">=": "sorts at or after" },
  clock: { "<": "is before", "<=": "is at or before", ">": "is after", ">=": "is at or after" },
};
const MIRRORED: Record<string, string> = { "<": ">", "<=": ">=", ">": "<", ">=": "<=" };
const OPPOSITE: Record<string, string> = { "<": ">=", "<=": ">", ">": "<=", ">=": "<", "=": "!=", "!=": "=" };

const NUMBERS = { has: (value: Json) => !Number.isNaN(comparable(value)), lacks: "is not a number" };
const VERSIONS = { has: (value: Json) => parseVersion(value) !== undefined, lacks: "is not a version" };
const STRINGS = { has: (value: Json) => typeof value === "string", lacks: "is not a string" };

type Details = Omit<AttributeTest, "attribute" | "rule" | "run"> & Partial<Pick<AttributeTest, "run">>;

/** `operands` are constants, except the one at `position`, which is `read`. */
export function recogniseTest(
  rule: Json,
  operator: keyof typeof EAGER_OPERATORS,
  operands: Json[],
  position: number,
  { attribute, fallback, quantity }: Read,
): AttributeTest | undefined {
  const details = detailsOf(operator, operands, position, attribute === CLOCK);
  if (!details) return undefined;
  const run = details.run ?? ((value: Json) => EAGER_OPERATORS[operator](operands.with(position, value), null));
  if (!quantity) return Object.assign(details, { attribute, rule, run: (value: Json) => run(value ?? fallback) });
  const isOfItsType = (details.named ?? [details.bound]).every((each) => typeof each === typeMadeBy(quantity));
  if (!isOfItsType || (details.family ?? "number") !== "number") return undefined;
  const runOrFail = (value: Json): Json => (value === null ? fail("the value cannot be computed") : run(value));
  return { ...details, attribute, quantity, rule, run: runOrFail, isEquality: false };
}

/** The type of what a rule computes, where its operator gives only one. */
export function typeMadeBy(rule: Json): "number" | "string" | undefined {
  const operator = operatorOf(rule) ?? "";
  if (operator === "cat" || operator === "substr") return "string";
  return ["+", "-", "*", "/", "%", "min", "max", "abs"].includes(operator) ? "number" : undefined;
}

/** Whether flagd's result is the same whatever the operand at `position` is, as the other operands are unfit. */
export function ignoresOperand(operator: string, operands: Json[], position: number): boolean {
  const others = operands.filter((_, index) => index !== position);
  const [other = null] = others;
  if (operator === "sem_ver") {
    const isFit = (each: Json, index: number): boolean =>
      index === position || (index === 1 ? VERSION_OPERATORS.includes(each as string) : !!parseVersion(each));
    return operands.length !== 3 || !operands.every(isFit);
  }
  if (operator === "starts_with" || operator === "ends_with") return others.length !== 1 || typeof other !== "string";
  if (operator.startsWith("contains_")) return others.length !== 1 || !Array.isArray(other);
  if (operator === "in") return position === 0 && typeof other !== "string" && !Array.isArray(other);
  if (/^[=!]==?$/.test(operator)) return others.length === 0 || position > 1 || !isScalar(other);
  return /^[<>]=?$/.test(operator) && others.length < 2 && (others.length === 0 || !isScalar(other));
}

function detailsOf(operator: string, operands: Json[], position: number, isClock: boolean): Details | undefined {
  if (operator === "sem_ver") return operands.length === 3 ? versionTest(operands, position) : undefined;
  // flagd ignores operands after the second, but for the third of a range.
  if (operands.length < 2 || position > 1 || (operands.length === 3 && /^[<>]/.test(operator))) return undefined;
  const constant = operands[1 - position] as Json;
  switch (operator) {
    case "==":
    case "!=":
    case "===":
    case "!==":
      return isScalar(constant) ? { named: [constant], isEquality: operator.startsWith("=") } : undefined;
    case "<":
    case "<=":
    case ">":
    case ">=":
      return orderTest(position === 0 ? operator : (MIRRORED[operator] as string), constant, isClock);
    case "in":
      return position === 0 ? listTest(constant) : undefined;
    default:
      return undefined;
  }
}

function isScalar(value: Json): boolean {
  return value === null || typeof value !== "object";
}

function orderTest(operator: string, bound: Json, isClock: boolean): Details | undefined {
  if (!isPart(bound)) return undefined;
  const family = typeof bound === "number" || isClock ? "number" : "text order";
  const phrases = ORDER_WORDS[isClock ? "clock" : family];
  const words = { holds: phrases[operator] as string, fails: phrases[OPPOSITE[operator] as string] as string };
  return { family, bound, words: { ...words, operand: bound }, domain: family === "number" ? NUMBERS : STRINGS };
}

function versionTest(operands: Json[], position: number): Details | undefined {
  const [written, bound = null] = [operands[1], operands[2 - position]];
  const version = parseVersion(bound);
  if (position === 1 || typeof written !== "string" || !version || !isPart(bound)) return undefined;
  const test = { family: "version", bound, domain: VERSIONS } as const;
  if (written === "^" || written === "~") {
    const series = `${version.release.slice(0, written === "^" ? 1 : 2).join(".")}.x`;
    return { ...test, words: { holds: `is a version in ${series}`, fails: `is a version outside ${series}` } };
  }
  if (!Object.hasOwn(OPPOSITE, written)) return undefined;
  const operator = position === 0 ? written : (MIRRORED[written] ?? written);
  const say = (comparison: string): string => `${ORDER_WORDS.version[comparison]} ${bound}`;
  return { ...test, words: { holds: say(operator), fails: say(OPPOSITE[operator] as string) } };
}

function listTest(list: Json): Details | undefined {
  if (!Array.isArray(list) || !list.every(isScalar)) return undefined;
  if (!list.every(isPart)) return { named: list };
  // Every member is tried against the list, which a search of it would make quadratic.
  const members = new Set<Json>(list);
  let numbers: Set<number> | undefined;
  const run = (value: Json): boolean =>
    typeof value === "number" ? (numbers ??= new Set(list.map(toNumber))).has(value) : members.has(value);
  return { named: list, run };
}

export function missingTest(attribute: string): AttributeTest {
  return { attribute, rule: { missing: [attribute] }, run: (value) => value === null };
}

const TRUTHY = { holds: "is truthy", fails: "is not truthy" };

/** An attribute that is a condition by itself. */
export function truthinessTest(rule: Json, { attribute, fallback }: Read): AttributeTest {
  return { attribute, rule, run: (value) => isTruthy(value ?? fallback), isTruthiness: true, words: TRUTHY };
}

/** An attribute that a rule returns. Every truthy value that names no variant comes to the same error. */
export function variantTest(rule: Json, read: Read, variants: readonly string[]): AttributeTest {
  const names = new Set(variants);
  const noVariant = "?".repeat(1 + Math.max(0, ...variants.map((name) => name.length)));
  const run = (given: Json): Json => {
    const value = given ?? read.fallback;
    return !isTruthy(value) || names.has(variantNameOf(value)) ? value : noVariant;
  };
  const named = variants.map((name) => (name === "true" || name === "false" ? name === "true" : name));
  return { attribute: read.attribute, rule, run, named, isTruthiness: true };
}
