/** What the readers of conditions, rules, rollouts and splits share. A null field is an absent one, as in every SDK. */
import { isSameJson, type Json, type JsonObject } from "../../base/json";
import { closest } from "../../base/suggest";
import { chooseFrom, quote, quoteAll } from "../../base/wording";
import { isPercentage } from "../builders/split";
import type { Attributes } from "../check/attributes";
import { variantNameOf } from "../evaluate/values";
import { child, type Place, type Report } from "../model";
import { variantSpeltAs } from "../read/yaml-scalar";
import { isCommentKey } from "../vocabulary";

/** Reports a fault that leaves nothing to deliver. The message continues a sentence about the faulty thing. */
export type Refuse = (place: Place, message: string) => undefined;

export interface ConditionScope {
  /** The message continues a sentence that starts with the name of the flag, or of the shared condition. */
  report: Report;
  attributes: Attributes;
  /** The rule that stands for the shared condition or evaluator of that name. */
  refer(name: string, place: Place): Json;
}

export interface FlagScope extends ConditionScope {
  variants: JsonObject;
  defaultVariant: string | null;
}

export function isGiven(value: Json | undefined): value is Exclude<Json, null> {
  return value !== undefined && value !== null;
}

/** Refuses each field that is neither among `known` nor a remark, and tells whether there was none. */
export function hasOnly(object: JsonObject, known: readonly string[], place: Place, refuse: Refuse): boolean {
  let isKnown = true;
  for (const field in object) {
    if (known.includes(field) || field === "description" || isCommentKey(field)) continue;
    const meant = closest(field, known);
    const mend = meant ? `Did you mean ${quote(meant)}?` : `Its fields are ${known.join(", ")}.`;
    refuse(child(place, field), `with the unknown field ${quote(field)}. ${mend}`);
    isKnown = false;
  }
  return isKnown;
}

/** The variant that `written` names. Undefined, and refused, if a rule could not give it. */
export function readVariant(written: Json, place: Place, variants: JsonObject, refuse: Refuse): string | undefined {
  const name = typeof written === "string" ? written : variantSpeltAs(written, Object.keys(variants));
  if (name !== undefined && Object.hasOwn(variants, name)) {
    if (variantNameOf(name) === name) return name;
    return refuse(place, `${quote(name)}, which flagd escapes and then cannot find. Rename the variant.`);
  }
  const names = Object.keys(variants);
  const holders = names.filter((each) => isSameJson(variants[each], written));
  const mend =
    holders.length > 0
      ? `That is the value of ${quoteAll(holders)}: write the name.`
      : chooseFrom(name ?? quote(written), names);
  return refuse(place, `${quote(written)}, which is not one of its variants. ${mend}`);
}

/** Whether it is a share; refuses it otherwise. */
export function checkPercent(percent: Json, place: Place, refuse: Refuse): percent is number {
  if (typeof percent === "number" && isPercentage(percent)) return true;
  const mend = "Give a number from 0 to 100, with at most three decimals, and no quotes or percent sign.";
  refuse(place, `with the percent ${quote(percent)}. ${mend}`);
  return false;
}

/** Whether it is absent or names an attribute to bucket on; refuses it otherwise. */
export function checkBy(by: Json, place: Place, scope: ConditionScope, refuse: Refuse): by is string | null {
  scope.attributes.read(by, place, scope.report);
  if (by === null || (typeof by === "string" && by !== "")) return true;
  refuse(place, `with ${quote(by)} as "by". Give an attribute's name, or remove it.`);
  return false;
}
