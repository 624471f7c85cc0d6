import { variantNameOf } from "../evaluate/values";
import { getOwn, isSameJson } from "../../base/json";
import type { FlagDefinition } from "../model";
import { FAILURE, attempt } from "./attribute";
import type { Outcome } from "./evaluator";
import type { Value } from "./rule-diagram";

/** What one user gets before and after. Where that is not known, `undecided` says why, unless it is the same. */
export interface Transition {
  before: Outcome;
  after: Outcome;
  isMove: boolean;
  undecided?: string;
}

const NONE: Outcome = { variant: null };
const ERROR: Outcome = { variant: null, isError: true };

export function isServed(flag: FlagDefinition | undefined): flag is FlagDefinition {
  return flag !== undefined && flag.state !== "DISABLED";
}

export function isMove(before: Outcome, after: Outcome): boolean {
  return before.variant !== after.variant || !isSameJson(before.value, after.value) || isNewError(before, after);
}

export function isNewError(before: Outcome, after: Outcome): boolean {
  return after.isError === true && !before.isError;
}

/** From what the two rules return in one context. An absent flag is undefined. */
export function transitionOf(results: Value[], oldFlag?: FlagDefinition, newFlag?: FlagDefinition): Transition {
  const [oldResult, newResult] = results as [Value, Value];
  const unknown = [newResult, oldResult].find((result) => result.kind === "unknown");
  if (!unknown) {
    const [before, after] = [outcomeOf(oldResult, oldFlag), outcomeOf(newResult, newFlag)];
    return { before, after, isMove: isMove(before, after) };
  }
  const isSame =
    results.every((result) => result.kind === "unknown" && result.identity === unknown.identity) &&
    isSameJson(oldFlag?.variants, newFlag?.variants) &&
    (oldFlag?.defaultVariant || null) === (newFlag?.defaultVariant || null);
  return { before: NONE, after: NONE, isMove: false, ...(isSame ? {} : { undecided: unknown.reason }) };
}

function outcomeOf(returned: Value, flag: FlagDefinition | undefined): Outcome {
  if (!isServed(flag)) return NONE;
  const result = returned.kind === "known" ? returned.result : FAILURE;
  if (result === FAILURE) return ERROR;
  if (result === null && !flag.defaultVariant) return NONE;
  const variant = result === null ? flag.defaultVariant : attempt(() => variantNameOf(result));
  const value = typeof variant === "string" ? (getOwn(flag.variants, variant) ?? null) : null;
  return value === null ? ERROR : { variant: variant as string, value };
}
