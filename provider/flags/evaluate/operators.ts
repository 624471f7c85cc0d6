/**
 * The operators whose operands are evaluated first, with the answers of flagd's Go library. It departs from JsonLogic's
 * JavaScript libraries at many edges (`null == 0`, `"abc" + 1`, `cat` trims), and a missing attribute lands on them.
 */
import { getOwn, isObject, type Json } from "../../base/json";
import type { Operator } from "../vocabulary";
import { semVer } from "./sem-ver";
import {
  fail,
  identical,
  isLess,
  isTruthy,
  looselyEqual,
  parseGoFloat,
  toList,
  toNumber,
  toText,
  trimSpace,
} from "./values";

/** `operands` is as the rule has it: usually a list, but possibly one bare value. */
type Eager = (operands: Json, data: Json) => Json;

export function lookUp(operand: Json, data: Json): Json {
  if (operand === null) return typeof data === "object" ? null : data;
  if (operand === "" || (Array.isArray(operand) && operand.length === 0)) return data;
  const fallback = Array.isArray(operand) && operand.length === 2 ? (operand[1] as Json) : null;
  const name = Array.isArray(operand) ? operand[0] : typeof operand === "number" ? toText(operand) : operand;
  if (data === null && !Array.isArray(operand)) return null;
  if (typeof name !== "string") fail("an attribute's name must be a string");
  let value: Json | undefined = data;
  for (const part of name.split(".").filter(Boolean)) {
    if (Array.isArray(value)) value = value[Math.trunc(parseGoFloat(part) ?? -1) + 0];
    else value = isObject(value) ? getOwn(value, part) : undefined;
  }
  return value ?? fallback;
}

function ordered(holds: (a: Json, b: Json) => boolean): Eager {
  return (operands) => {
    const list = toList(operands);
    const [a = null, b = null, c = null] = list;
    return list.length >= 2 && holds(a, b) && (list.length !== 3 || holds(b, c));
  };
}

function equal(operands: Json): boolean {
  const [a, b] = toList(operands);
  return a !== undefined && b !== undefined && looselyEqual(a, b);
}

function strictlyEqual(operands: Json): boolean {
  const [a, b] = Array.isArray(operands) ? operands : [];
  return b !== undefined && a === b && (a === null || typeof a !== "object");
}

function truthy(operands: Json): boolean {
  return isTruthy(Array.isArray(operands) ? (operands[0] ?? null) : operands);
}

/** Folds a list of numbers; anything else gives `otherwise`. */
function fold(step: (a: number, b: number) => number, otherwise: Json): Eager {
  return (operands) =>
    Array.isArray(operands) && operands.length > 0 ? operands.map(toNumber).reduce(step) : otherwise;
}

function isIn(operands: Json): boolean {
  const [item = fail("operands are missing"), collection] = toList(operands);
  if (typeof collection === "string")
    return collection.includes(typeof item === "string" ? item : fail("a string is expected"));
  if (!Array.isArray(collection)) return false;
  return collection.some((member) => {
    if (!Array.isArray(member)) return typeof item === "number" ? toNumber(member) === item : identical(member, item);
    if (member.length < 2) fail("a range needs two ends");
    return toNumber(item) >= toNumber(member[0]) && toNumber(member[1]) >= toNumber(item);
  });
}

function containing(test: (wanted: Json[], has: (item: Json) => boolean) => boolean, otherwise: boolean): Eager {
  return (operands) => {
    const [list, wanted] = Array.isArray(operands) && operands.length === 2 ? operands : [];
    if (!Array.isArray(list) || !Array.isArray(wanted)) return otherwise;
    return test(wanted, (item) => list.some((member) => identical(member, item)));
  };
}

function affix(test: (text: string, part: string) => boolean): Eager {
  return (operands) => {
    const [text, part] = Array.isArray(operands) && operands.length === 2 ? operands : [];
    return typeof text === "string" && typeof part === "string" ? test(text, part) : null;
  };
}

/** Go's int(x) on amd64, where whatever does not fit becomes the lowest int64. */
function toInt(value: Json | undefined): number {
  const number = toNumber(value);
  return Math.abs(number) < 2 ** 63 ? Math.trunc(number) : -(2 ** 63);
}

function substr(operands: Json): string {
  const list = toList(operands);
  const chars = [...toText(list[0])];
  const start = toInt(list[1]);
  const from = start < 0 ? chars.length + start : start;
  if (from < 0 || from > chars.length) return chars.join("");
  const length = list.length === 3 ? toInt(list[2]) : chars.length;
  const to = length < 0 ? chars.length + length : from + length;
  return to < from ? fail("the substring ends before it starts") : chars.slice(from, to).join("");
}

function missingSome(operands: Json, data: Json): Json[] {
  const [count, names = fail("operands are missing")] = toList(operands);
  const needed = toInt(count);
  if (!Array.isArray(names)) return [];
  const missing = names.filter((name) => lookUp(name, data) === null);
  return needed > names.length - missing.length ? missing : [];
}

function set(operands: Json): Json {
  if (!Array.isArray(operands)) return null;
  const [object = null, key, value] = operands;
  return isObject(object) && typeof key === "string" && value !== undefined ? { ...object, [key]: value } : object;
}

const asList = (operands: Json): Json[] => (Array.isArray(operands) ? operands : [operands]);
const subtract = fold((a, b) => a - b, 0);

export const EAGER_OPERATORS = {
  var: lookUp,
  missing: (names, data) =>
    (typeof names === "string" ? [names] : toList(names)).filter((name) => lookUp(name, data) === null),
  missing_some: missingSome,
  "!": (operands) => !truthy(operands),
  "!!": truthy,
  "==": equal,
  "!=": (operands) => !equal(operands),
  "===": strictlyEqual,
  "!==": (operands) => !strictlyEqual(operands),
  "<": ordered(isLess),
  ">": ordered((a, b) => isLess(b, a)),
  "<=": ordered((a, b) => isLess(a, b) || looselyEqual(a, b)),
  ">=": ordered((a, b) => isLess(b, a) || looselyEqual(a, b)),
  max: fold((a, b) => (b > a ? b : a), null),
  min: fold((a, b) => (b < a ? b : a), null),
  "+": (operands) => (Array.isArray(operands) ? operands.map(toNumber).reduce((a, b) => a + b, 0) : toNumber(operands)),
  "-": (operands, data) =>
    Array.isArray(operands) && operands.length === 1 ? -toNumber(operands[0]) : subtract(operands, data),
  "*": fold((a, b) => a * b, 1),
  "/": fold((a, b) => a / b, 0),
  "%": (operands) => toNumber(toList(operands)[0]) % toNumber(toList(operands)[1]),
  abs: (operands) => (asList(operands).length === 0 ? 0 : Math.abs(toNumber(asList(operands)[0]))),
  merge: (operands) => (typeof operands === "object" ? toList(operands).flatMap(asList) : [operands]),
  in: isIn,
  cat: (operands) => {
    const parts = typeof operands === "string" ? [operands] : toList(operands).map(toText);
    return parts.length === 1 ? (parts[0] as string) : trimSpace(parts.join(""));
  },
  substr,
  set,
  contains_all: containing((wanted, has) => wanted.every(has), false),
  contains_any: containing((wanted, has) => wanted.some(has), false),
  contains_none: containing((wanted, has) => !wanted.some(has), true),
  starts_with: affix((text, part) => text.startsWith(part)),
  ends_with: affix((text, part) => text.endsWith(part)),
  sem_ver: semVer,
} satisfies Partial<Record<Operator, Eager>>;
