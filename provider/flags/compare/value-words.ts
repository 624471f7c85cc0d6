/** Says which values an attribute has: `age is at least 18 and is less than 21`. */
import { CLOCK } from "../calls";
import { canonicalJson, type Json } from "../../base/json";
import { FAILURE, Attribute, type ValueClass } from "./attribute";
import { Undecided, type Budget } from "./budget";
import type { OpaqueCondition } from "./opaque-condition";
import { formatMoment, showName, showValue } from "./show";
import type { Dimension } from "./space";

const MAX_LISTED = 10;

/** A phrase that is true of all of a class or of none of it. */
interface Phrase {
  text: string;
  classes: ReadonlySet<ValueClass>;
}

/** Alternatives, each a condition that `and` may join with others. `mask` tells which values are meant. */
export function describeValues(dimension: Dimension, mask: readonly boolean[], budget: Budget): string[] {
  if (!(dimension instanceof Attribute)) return [describeResults(dimension, mask)];
  const subject = dimension.name === CLOCK ? "the time" : showName(dimension.name);
  const show = dimension.name === CLOCK ? showMoment : showValue;
  const inside = dimension.classes.filter((_, index) => mask[index]);
  const outside = dimension.classes.filter((_, index) => !mask[index]);

  const alternatives: string[][] = [];
  let phrases: Phrase[] | undefined;
  let left = inside;
  for (let open; (open = left.find(({ listed }) => !listed));) {
    const chosen = separate(open, inside, outside, () => (phrases ??= phrasesOf(dimension, show)), budget);
    const covers = (each: ValueClass): boolean => chosen.every(({ classes }) => classes.has(each));
    const exceptions = outside.filter(covers).flatMap(({ listed = [] }) => listed);
    alternatives.push([...chosen.map(({ text }) => text), ...excluding(exceptions, show)]);
    left = left.filter((each) => !covers(each));
  }
  const listed = left.flatMap((each) => each.listed ?? []);
  const values = listed.filter((value) => value !== null);
  if (values.length > 0) alternatives.push([`is ${values.length > 1 ? "one of " : ""}${list(values, show)}`]);
  if (listed.includes(null)) alternatives.push(["is missing"]);
  return alternatives.map((parts) => `${subject} ${parts.join(" and ")}`);
}

/** Few phrases that together are true of `open`, and of no class outside whose values cannot be listed instead. */
function separate(
  open: ValueClass,
  inside: ValueClass[],
  outside: ValueClass[],
  phrasesOf: () => Phrase[],
  budget: Budget,
): Phrase[] {
  const unlisted = outside.filter(({ listed }) => !listed);
  const chosen: Phrase[] = [];
  for (let wrong = unlisted; wrong.length > 0;) {
    const usable = phrasesOf().filter(({ classes }) => classes.has(open));
    budget.spend(usable.length * (inside.length + wrong.length));
    const count = (some: ValueClass[], { classes }: Phrase): number => some.filter((each) => classes.has(each)).length;
    const [best] = usable
      .map((phrase) => ({ phrase, wrong: count(wrong, phrase), right: count(inside, phrase) }))
      .filter((each) => each.wrong < wrong.length)
      .sort((a, b) => b.right - a.right || a.wrong - b.wrong);
    if (!best) throw new Undecided("its rules compare one attribute with values of several types");
    chosen.push(best.phrase);
    wrong = wrong.filter((each) => best.phrase.classes.has(each));
  }
  for (const phrase of [...chosen]) {
    const others = chosen.filter((other) => other !== phrase);
    const isNeeded = unlisted.some((each) => others.every(({ classes }) => classes.has(each)));
    if (!isNeeded) chosen.splice(chosen.indexOf(phrase), 1);
  }
  // What holds before what does not, and a lower bound before an upper one.
  const rank = ({ text }: Phrase): number =>
    Number(/^(?:does not|is (?:less|at most|below|(?:at or )?before))/.test(text));
  return chosen.sort((a, b) => rank(a) - rank(b));
}

function phrasesOf({ tests, classes }: Attribute, show: (value: Json) => string): Phrase[] {
  const phrases = new Map<string, Phrase>();
  const add = (text: string, holds: (each: ValueClass, value: Json) => boolean): void => {
    if (phrases.has(text)) return;
    phrases.set(text, { text, classes: new Set(classes.filter((each) => holds(each, each.witnesses[0].value))) });
  };
  tests.forEach(({ words, domain }, position) => {
    if (!words) return;
    const { operand } = words;
    const tail = operand === undefined ? "" : ` ${Array.isArray(operand) ? list(operand, show) : show(operand)}`;
    const isTrue = (each: ValueClass, value: Json): boolean => value !== null && each.results[position] === true;
    const applies = (value: Json): boolean => !domain || (value !== null && domain.has(value));
    add(words.holds + tail, (each, value) => applies(value) && isTrue(each, value));
    add(words.fails + tail, (each, value) => applies(value) && !isTrue(each, value));
    if (domain) add(domain.lacks, (_, value) => !applies(value));
    if (domain) add(domain.lacks.replace("not ", ""), (_, value) => applies(value));
  });
  return [...phrases.values()];
}

function excluding(exceptions: Json[], show: (value: Json) => string): string[] {
  const values = exceptions.filter((value) => value !== null);
  return [
    ...(exceptions.includes(null) ? ["is present"] : []),
    ...(values.length === 0 ? [] : [`is ${values.length > 1 ? "none of" : "not"} ${list(values, show)}`]),
  ];
}

function list(values: Json[], show: (value: Json) => string): string {
  const shown = values
    .slice(0, MAX_LISTED)
    .map((value) => show(value))
    .join(", ");
  return values.length > MAX_LISTED ? `${shown} (and ${values.length - MAX_LISTED} more)` : shown;
}

function showMoment(value: Json): string {
  return (typeof value === "number" ? formatMoment(value) : undefined) ?? showValue(value);
}

function describeResults({ rule, results }: OpaqueCondition, mask: readonly boolean[]): string {
  const words = results
    .filter((_, index) => mask[index])
    .map((result) => (result === FAILURE ? "an error" : canonicalJson(result)));
  return `${showValue(rule, 200)} is ${words.join(" or ")}`;
}
