/** Reads and checks a flag's `rollout`. */
import { isPercentage } from "../builders/split";
import { variantNameOf } from "../evaluate/values";
import { isObject, type Json, type JsonObject } from "../../base/json";
import { child, type FlagDefinition, type FlagEntry, type Place, placeOfField, type Report } from "../model";
import { parseMoment, whyNoMoment } from "../moment";
import { variantSpeltAs } from "../read/yaml-scalar";
import type { Rollout, Step } from "../rollout";
import { chooseFrom, quote } from "../../base/wording";
import type { Attributes } from "./attributes";
import { type Outcome, typeOf } from "./outcomes";

const FIELDS = ["variant", "by", "percent", "steps", "description"];
const FORM = 'Write { variant: "on", percent: 10 }, or steps: [{ at: "2027-03-01T09:00:00Z", percent: 10 }].';

/** Why a value is not in the form of a rollout. Released files may hold any value under that key. */
export function misfitOfRollout(value: Json): string | undefined {
  if (!isObject(value)) return `is not an object. ${FORM}`;
  const unknown = Object.keys(value).find((field) => !FIELDS.includes(field));
  if (unknown !== undefined) return `has the unknown field ${quote(unknown)}. ${chooseFrom(unknown, FIELDS)}`;
  const { variant = null, by = null, percent = null, steps = null } = value;
  const isStep = (step: Json): boolean => isObject(step) && "at" in step && typeof step.percent === "number";
  if (typeof variant === "object") return `names no variant. ${FORM}`;
  if (by !== null && (typeof by !== "string" || by === ""))
    return 'has no attribute\'s name as "by". Give one, or remove it.';
  if (steps === null)
    return typeof percent === "number" ? undefined : `has neither a number as "percent" nor "steps". ${FORM}`;
  return Array.isArray(steps) && steps.every(isStep)
    ? undefined
    : `has steps that lack "at" or a number as "percent". ${FORM}`;
}

/** Undefined where the flag has none, or a faulty one. */
export function checkRollout(
  entry: FlagEntry,
  { variants, defaultVariant }: FlagDefinition,
  attributes: Attributes,
  report: Report,
): Rollout | undefined {
  const value = entry.fields.rollout ?? null;
  if (value === null) return undefined;
  const place = placeOfField(entry, "rollout");
  const misfit = misfitOfRollout(value);
  if (misfit !== undefined) {
    if (entry.override?.fields.has("rollout")) report("invalid-rollout", place, `has a rollout that ${misfit}`);
    else report("ignored-field", place, `has a "rollout" that is ignored, as it ${misfit}`);
    return undefined;
  }

  let isValid = true;
  const refuse = (at: Place, message: string): void => {
    isValid = false;
    report("invalid-rollout", at, `has a rollout ${message}`);
  };
  const { variant: written, by, percent = null, steps = null } = value as JsonObject;
  const names = Object.keys(variants);
  const variant = typeof written === "string" ? written : (variantSpeltAs(written!, names) ?? quote(written));
  if (!names.includes(variant)) {
    refuse(
      child(place, "variant"),
      `of ${quote(written)}, which is not one of its variants. ${chooseFrom(variant, names)}`,
    );
  } else if (variantNameOf(variant) !== variant) {
    refuse(
      child(place, "variant"),
      `of ${quote(variant)}, which flagd escapes and then cannot find. Rename the variant.`,
    );
  } else if (variant === defaultVariant && !entry.override?.fields.has("defaultVariant")) {
    report(
      "constant-rule",
      place,
      `has a rollout of ${quote(variant)}, which is its default, so it moves nobody. Remove the rollout.`,
    );
  }
  attributes.read(by ?? null, child(place, "by"), report);
  if (percent !== null && steps !== null) refuse(place, 'with both "percent" and "steps". Keep one.');
  const share =
    steps === null
      ? checkPercent(percent as number, place, refuse)
      : checkSteps(steps as JsonObject[], child(place, "steps"), refuse);
  return isValid ? { variant, by: (by ?? undefined) as string | undefined, share } : undefined;
}

/** `outcomes` are those of the flag's `targeting`. An override of it may be meant to hold the rollout back. */
export function checkReach(entry: FlagEntry, outcomes: Outcome[], report: Report): void {
  const mayBeNull = (outcome: Outcome): boolean => ["any", "null"].includes(typeOf(outcome));
  if (outcomes.length === 0 || outcomes.some(mayBeNull) || entry.override?.fields.has("targeting")) return;
  const message =
    'has a rollout that reaches nobody: it takes the users for whom "targeting" gives null, and every branch gives a variant. ' +
    'Write the rule as {"if": [condition, variant]}, with no last result.';
  report("constant-rule", placeOfField(entry, "rollout"), message);
}

type Refuse = (place: Place, message: string) => void;

function checkPercent(percent: number, owner: Place, refuse: Refuse): number {
  if (!isPercentage(percent)) {
    refuse(child(owner, "percent"), `to ${percent}%. Give a percentage from 0 to 100, with at most three decimals.`);
  }
  return percent;
}

function checkSteps(steps: JsonObject[], list: Place, refuse: Refuse): Step[] {
  if (steps.length === 0) refuse(list, 'with no steps. Add one, or give "percent".');
  let previous = -Infinity;
  return steps.map(({ at: text, percent, ...others }, index) => {
    const place = child(list, index);
    const at = Math.ceil(((typeof text === "string" && parseMoment(text)) || new Date(NaN)).getTime() / 1000);
    if (Number.isNaN(at)) refuse(child(place, "at"), `whose step at ${quote(text)} ${whyNoMoment(text)}`);
    if (at <= previous)
      refuse(child(place, "at"), `whose step at ${quote(text)} is not after the one before it. Put them in order.`);
    for (const field of Object.keys(others).filter((name) => name !== "description")) {
      refuse(child(place, field), `whose step has the unknown field ${quote(field)}. A step has "at" and "percent".`);
    }
    previous = at;
    return { at, percent: checkPercent(percent as number, place, refuse) };
  });
}
