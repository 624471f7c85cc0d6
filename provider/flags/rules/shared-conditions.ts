/** Reads a set's `conditions`, which become evaluators like those of `$evaluators`. */
import { isObject, type Json, type JsonObject, kindOf, setOwn } from "../../base/json";
import { quote } from "../../base/wording";
import type { Attributes } from "../check/attributes";
import { about } from "../check/entries";
import { CONDITIONS } from "../check/refs";
import { child, type Place, type Report } from "../model";
import { isCommentKey } from "../vocabulary";
import { readCondition } from "./condition";

/** Stands in for a faulty condition, so that the flags which name it get no finding of their own. */
const NOBODY: Json = { "!": [true] };

export interface SharedConditions {
  /** Each as a flagd rule, with a `$ref` for each name in it. */
  rules: JsonObject;
  /** Those names, to be checked once every evaluator is known. */
  references: { name: string; place: Place; report: Report }[];
}

export function readSharedConditions(
  written: Json,
  evaluators: JsonObject,
  attributes: Attributes,
  report: Report,
): SharedConditions {
  const shared: SharedConditions = { rules: {}, references: [] };
  if (written !== null && !isObject(written))
    report("invalid-rule", CONDITIONS, `"conditions" is ${kindOf(written)}. Make it a map of names to conditions.`);
  for (const [name, condition] of Object.entries(isObject(written) ? written : {})) {
    if (!isObject(condition) && isCommentKey(name)) continue;
    const place = child(CONDITIONS, name);
    const reportOwn = about(() => `Shared condition ${quote(name)}`, report);
    if (Object.hasOwn(evaluators, name))
      reportOwn("duplicate-key", place, "has the name of an evaluator. Remove or rename one.", "fatal");
    const refer = (other: string, at: Place): Json => {
      shared.references.push({ name: other, place: at, report: reportOwn });
      return { $ref: other };
    };
    setOwn(shared.rules, name, readCondition(condition, place, { report: reportOwn, attributes, refer }) ?? NOBODY);
  }
  return shared;
}
