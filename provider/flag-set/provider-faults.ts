/** What Pulumi's Kubernetes provider crashes on or garbles: how to find it, and how to avoid it. */
import { isObject, type Json, type JsonObject, unicodeEscape } from "../base/json";
import { child, type Place } from "../flags/model";

/** The provider sends an object as YAML, which refuses these characters, or takes one for a line break. */
export const GARBLED_CHARACTERS = /[\u007f-\u009f\ufffe\uffff]/g;

/** In a rendered file, YAML 1.1 and 1.2 also disagree on whether these two break a line. */
const UNSAFE_CHARACTERS = new RegExp(`${GARBLED_CHARACTERS.source}|[\\u2028\\u2029]`, "g");

/** The same JSON, with escapes for the characters that could be garbled. */
export function escapeGarbled(json: string): string {
  return json.replace(UNSAFE_CHARACTERS, unicodeEscape);
}

/** An "if" with no branch to take gives null. */
const GIVES_NULL: JsonObject = { if: [false, false] };

/** The provider panics when it works out a change to a list that holds a null, so a rule must say null another way. */
export function withoutNulls(rule: Json): Json {
  if (rule === null) return GIVES_NULL;
  const [entry, ...others] = isObject(rule) ? Object.entries(rule) : [];
  if (!entry || others.length > 0) return rule;
  const [operator, written] = entry;
  if (!Array.isArray(written)) return { [operator]: written === null ? null : withoutNulls(written) };

  const endsInNull = operator === "if" && written.length >= 3 && written.length % 2 === 1 && written.at(-1) === null;
  const operands = (endsInNull ? written.slice(0, -1) : written).map((operand) => {
    if (!Array.isArray(operand)) return withoutNulls(operand);
    // A split's sides are evaluated. In any other list, a null is data.
    return operator === "fractional" ? operand.map(withoutNulls) : operand;
  });
  return { [operator]: operands };
}

/** The provider takes every item of a list for the kind of the first, unless that is a string, number or boolean. */
export function findMixedList(value: Json, place: Place): Place | undefined {
  if (typeof value !== "object" || value === null) return undefined;
  if (Array.isArray(value)) {
    const [first] = value;
    if (typeof first !== "object") return undefined;
    const isAlike = (item: Json): boolean => typeof item === "object" && Array.isArray(item) === Array.isArray(first);
    if (!value.every(isAlike)) return place;
  }
  for (const [key, member] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
    const found = findMixedList(member, child(place, key));
    if (found) return found;
  }
  return undefined;
}
