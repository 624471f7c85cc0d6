/** Reads a move's `when` as a person would, with none of the product's code, to check that the words are true. */
import assert from "node:assert/strict";
import type { JsonObject } from "../../../../provider/base/json";

type Holds = (context: JsonObject, seconds: number) => boolean;
type Value = string | number | boolean | string[] | undefined;

const VALUE = String.raw`(?:"[^"]*"|\d{4}-[\d:T-]+Z|-?\d+(?:\.\d+)?|true|false)`;
const VALUES = `(${VALUE}(?:, ${VALUE})*)`;
const VERSION = String.raw`(\d+\.\d+\.\d+(?:-[\w.]+)?)`;

/** A key that sorts as the version does, for the small numbers that the tests use. */
function versionKey(text: Value): string | undefined {
  const match = /^v?(\d)(?:\.(\d)(?:\.(\d)(-.*)?)?)?$/.exec(`${text}`);
  return match ? `${match[1]}.${match[2] ?? 0}.${match[3] ?? 0}${match[4] ?? "~"}` : undefined;
}

const ORDERS: [RegExp, (a: string | number, b: string | number) => boolean][] = [
  [/at most|at or before/, (a, b) => a <= b],
  [/at least|at or after/, (a, b) => a >= b],
  [/less than|below|before/, (a, b) => a < b],
  [/more than|above|after/, (a, b) => a > b],
  [/other than/, (a, b) => a !== b],
  [/is/, (a, b) => a === b],
];
const compare = (words: string, a: string | number | undefined, b: string | number) =>
  a !== undefined && ORDERS.find(([pattern]) => pattern.test(words))![1](a, b);
const parse = (list: string) =>
  list.split(", ").map((text) => (text.endsWith("Z") ? Date.parse(text) / 1000 : JSON.parse(text)));
const has = (value: Value, part: string) => (value as string | undefined)?.includes(part) ?? false;

const product = ({ qty, price }: JsonObject) =>
  qty === undefined || price === undefined ? undefined : (qty as number) * (price as number);

const PHRASES: [string, (value: Value, ...groups: string[]) => boolean][] = [
  ["is missing", (value) => value === undefined],
  ["is present", (value) => value !== undefined],
  ["is (not )?truthy", (value, not) => Boolean(value) === !not],
  [
    String.raw`is a version (?:(outside)|in) ([\d.]+)x`,
    (value, outside, series) => versionKey(value)?.startsWith(series!) === !outside,
  ],
  [
    `(is (?:below |at most |above |at least |a version other than |a version equal to ))${VERSION}`,
    (value, words, bound) => compare(words!, versionKey(value), versionKey(bound)!),
  ],
  ["is (not )?a version", (value, not) => (versionKey(value) !== undefined) === !not],
  ["is (not )?a list", (value, not) => Array.isArray(value) === !not],
  ["is (not )?text", (value, not) => (typeof value === "string") === !not],
  ["(cannot|can) be computed", (value, how) => (value === undefined) === (how === "cannot")],
  [
    `(start|end)s with (one|none) of ${VALUES}`,
    (value, side, how, list) =>
      parse(list!).some((part) =>
        (value as string | undefined)?.[side === "start" ? "startsWith" : "endsWith"](part),
      ) ===
      (how === "one"),
  ],
  [
    `contains (some but not all|all or none) of ${VALUES}`,
    (value, how, list) =>
      new Set(parse(list!).map((part) => has(value, part))).size === (how === "all or none" ? 1 : 2),
  ],
  ["is (not )?a (number|string)", (value, not, type) => (typeof value === type) === !not],
  [
    `((?:is|sorts) (?:less than|at most|more than|at least|(?:at or )?(?:before|after))) ${VALUES}`,
    (value, words, bound) => compare(words!, value as number, parse(bound!)[0]),
  ],
  [`is (not |none of )?(?:one of )?${VALUES}`, (value, not, list) => parse(list!).includes(value) === !not],
  [
    `(does not )?(start|end)s? with ${VALUES}`,
    (value, not, side, part) =>
      ((value as string | undefined)?.[side === "start" ? "startsWith" : "endsWith"](parse(part!)[0]) ?? false) ===
      !not,
  ],
  [
    `contains (one|none) of ${VALUES}`,
    (value, how, list) => parse(list!).some((part) => has(value, part)) === (how === "one"),
  ],
  [
    `(does not )?contains? (?:all of )?${VALUES}`,
    (value, not, list) => parse(list!).every((part) => has(value, part)) === !not,
  ],
];

export function readWords(when: string): Holds {
  if (when === "always") return () => true;
  let rest = when;
  let subject = "";
  const take = (pattern: string) => {
    const match = new RegExp(`^${pattern}`).exec(rest);
    if (match) rest = rest.slice(match[0].length);
    return match;
  };
  const term = (): Holds => {
    const group = take(String.raw`(not )?\(`);
    if (group) {
      const inner = condition();
      assert.ok(take(String.raw`\)`), when);
      return (...given) => inner(...given) === !group[1];
    }
    const name = (subject =
      take(String.raw`(?!is |does |starts |ends |contains |sorts |can )(the time|qty \* price|[\w.]+) `)?.[1] ??
      subject);
    for (const [pattern, holds] of PHRASES) {
      const groups = take(pattern)?.slice(1);
      if (!groups) continue;
      const valueIn = (context: JsonObject) =>
        name === "qty * price"
          ? product(context)
          : (name
              .split(".")
              .reduce<unknown>((value, step) => (value as JsonObject | undefined)?.[step], context) as Value);
      return (context, seconds) => holds(name === "the time" ? seconds : valueIn(context), ...groups);
    }
    return assert.fail(`cannot read "${rest}" in: ${when}`);
  };
  const condition = (): Holds => {
    const terms = [term()];
    // "and" and "or" never meet without parentheses.
    const joint = /^ (and|or) /.exec(rest)?.[1];
    while (joint && take(` ${joint} `)) terms.push(term());
    return (...given) => terms[joint === "or" ? "some" : "every"]((holds) => holds(...given));
  };
  const holds = condition();
  assert.equal(rest, "", when);
  return holds;
}
