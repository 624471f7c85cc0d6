/** How flagd's Go code converts values. It differs from JavaScript in ways that change answers. */
import { unicodeEscape, isObject, type Json } from "../../base/json";

/** Where the Go library panics; flagd then answers PARSE_ERROR. */
export class RuleError extends Error {}

export function fail(cause: string): never {
  throw new RuleError(cause);
}

/** Go's unicode.IsSpace, which has U+0085 and lacks U+FEFF. */
const SPACE = /[\t-\r \u0085\u00a0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000]/;

export function trimSpace(text: string): string {
  let [start, end] = [0, text.length];
  while (start < end && SPACE.test(text.charAt(start))) start++;
  while (start < end && SPACE.test(text.charAt(end - 1))) end--;
  return text.slice(start, end);
}

export function isTruthy(value: Json): boolean {
  if (Array.isArray(value)) return value.length > 0;
  if (isObject(value)) return Object.keys(value).length > 0;
  return typeof value === "number" ? value !== 0 : Boolean(value);
}

const DECIMAL = /^[-+]?(?:\d+(?:_\d+)*(?:\.(?:\d+(?:_\d+)*)?)?|\.\d+(?:_\d+)*)(?:e[-+]?\d+(?:_\d+)*)?$/i;
const HEXADECIMAL = /^([-+]?)0x(?=\.?[\da-f])([\da-f]*)(?:\.([\da-f]*))?p([-+]?\d+)$/i;

/** Go's strconv.ParseFloat; undefined where that reports bad syntax. */
export function parseGoFloat(text: string): number | undefined {
  if (DECIMAL.test(text)) return Number(text.replaceAll("_", ""));
  if (/^[-+]?inf(?:inity)?$/i.test(text)) return text.startsWith("-") ? -Infinity : Infinity;
  if (/^nan$/i.test(text)) return NaN;
  const hex = HEXADECIMAL.exec(text);
  if (!hex) return undefined;
  const [, sign, whole = "", fraction = "", exponent] = hex;
  return (sign === "-" ? -1 : 1) * parseInt(whole + fraction, 16) * 2 ** (Number(exponent) - 4 * fraction.length);
}

/** A value as comparisons see it: anything converts, if only to NaN. */
export function comparable(value: Json): number {
  if (typeof value === "object") return value === null ? 0 : NaN;
  if (typeof value !== "string") return Number(value);
  const number = trimSpace(value) === "" ? 0 : parseGoFloat(value);
  // Out of range is an error to Go, unlike a spelt-out "Inf".
  return number === undefined || (!Number.isFinite(number) && !/inf/i.test(value)) ? NaN : number;
}

/** A value as arithmetic sees it: a string that is no number is 0, and other types fail. */
export function toNumber(value: Json | undefined): number {
  if (typeof value === "string") return parseGoFloat(value) ?? 0;
  return typeof value === "number" ? value : fail("a number is expected");
}

/** A value as `cat` and `substr` see it: numbers never have an exponent, and booleans fail. */
export function toText(value: Json | undefined): string {
  if (value === null) return "";
  if (typeof value === "number") return plainDecimal(value);
  return typeof value === "string" ? value : fail("a string is expected");
}

function plainDecimal(value: number): string {
  if (!Number.isFinite(value)) return Number.isNaN(value) ? "NaN" : value > 0 ? "+Inf" : "-Inf";
  if (Object.is(value, -0)) return "-0";
  const match = /^(-?)(\d)\.?(\d*)e([-+]\d+)$/.exec(String(value));
  if (!match) return String(value);
  const [, sign = "", first = "", rest = ""] = match;
  const exponent = Number(match[4]);
  if (exponent > 0) return sign + first + rest.padEnd(exponent, "0");
  return `${sign}0.${"0".repeat(-exponent - 1)}${first}${rest}`;
}

export function toList(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : fail("a list is expected");
}

export function looselyEqual(a: Json, b: Json): boolean {
  if (a === null || b === null || (typeof a === "string" && typeof b === "string")) return a === b;
  return comparable(a) === comparable(b);
}

/** Strings are ordered by their UTF-8 bytes. */
export function isLess(a: Json, b: Json): boolean {
  if (typeof a === "string" && typeof b === "string") return Buffer.compare(Buffer.from(a), Buffer.from(b)) < 0;
  return comparable(a) < comparable(b);
}

/** Go's `==` on two `any` values, which panics on two lists or two objects. */
export function identical(a: Json, b: Json): boolean {
  if ((Array.isArray(a) && Array.isArray(b)) || (isObject(a) && isObject(b))) fail("the values cannot be compared");
  return a === b;
}

/** The variant that flagd looks up for a rule's result: Go's JSON of it, less every double quote. */
export function variantNameOf(result: Json): string {
  if (typeof result === "string") {
    if (/^[\w .-]*$/.test(result)) return result;
    return JSON.stringify(result)
      .replace(/[<>&\u2028\u2029]/g, unicodeEscape)
      .replaceAll('"', "");
  }
  if (Array.isArray(result)) return `[${result.map(variantNameOf).join(",")}]`;
  if (isObject(result)) {
    const member = (key: string): string => `${variantNameOf(key)}:${variantNameOf(result[key] as Json)}`;
    return `{${Object.keys(result).sort().map(member).join(",")}}`;
  }
  if (typeof result === "number" && !Number.isFinite(result)) fail("the result is not a finite number");
  return Object.is(result, -0) ? "-0" : String(result);
}
