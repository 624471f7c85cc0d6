import { isObject, type Json, type JsonObject, kindOf } from "../../base/json";
import { type CheckedFlag, placeOfField, type FlagDefinition, type FlagEntry, type Place, type Report } from "../model";
import type { FlagDocument } from "../read/flag-documents";
import { variantSpeltAs } from "../read/yaml-scalar";
import { chooseFrom, quote } from "../../base/wording";
import { SET_FIELDS } from "../flag-fields";
import { checkOwnership } from "./ownership";
import type { RuleWalker } from "./rule";
import { checkTargeting } from "./targeting";
import { DROPS_ALL, checkMetadata, checkVariants, objectField } from "./values";

interface FlagContext {
  format: FlagDocument["format"];
  walker: RuleWalker;
  /** The message continues a sentence that starts with the flag's name. */
  report: Report;
}

/** Checks one flag, and keeps the fields that flagd reads. */
export function checkFlag(
  entry: FlagEntry,
  { format, walker, report }: FlagContext,
): Pick<CheckedFlag, "definition" | "rules"> {
  const { fields } = entry;
  const at = (field: string): Place => placeOfField(entry, field);

  // Only a flag in flagd's own form may reach a reader that wants a state.
  const needsState = format !== "arguments" && !SET_FIELDS.some((field) => fields[field] !== undefined);
  const state = checkState(fields.state, at("state"), needsState, report);
  const variants = objectField(fields.variants, at("variants"), report) ?? {};
  const definition: FlagDefinition = { state, variants };
  const hasVariants = Object.keys(variants).length > 0;
  const hasWrongType = !isObject(fields.variants ?? {});
  checkVariants(variants, at("variants"), report);
  if (!hasVariants && !hasWrongType) {
    report("no-variants", at("variants"), 'has no variants, so it can never give a value. Add them, or "value".');
  }

  if (fields.defaultVariant !== undefined && !hasWrongType) {
    definition.defaultVariant = checkDefault(fields.defaultVariant, variants, at("defaultVariant"), format, report);
  }

  const metadata = objectField(fields.metadata, at("metadata"), report);
  if (metadata && Object.keys(metadata).length > 0) {
    checkMetadata(metadata, at("metadata"), report);
    definition.metadata = metadata;
  }

  const { targeting, rules } = checkTargeting(entry, definition, walker, report);
  if (targeting !== undefined) definition.targeting = targeting;
  checkOwnership(entry, report);
  return { definition, rules };
}

function checkState(state: Json | undefined, place: Place, isNeeded: boolean, report: Report): string {
  if (state === "ENABLED" || state === "DISABLED") return state;
  if (state === undefined || state === null) {
    const message = `has no state. flagd serves it as ENABLED, but its schema, the operator and some providers refuse it. Add "state": "ENABLED".`;
    if (isNeeded) report("missing-state", place, message);
  } else if (typeof state === "string") {
    const meansOff = /^\s*(?:dis|off|false|no|inactive)/i.test(state);
    const mend = meansOff ? 'Did you mean "DISABLED"?' : chooseFrom(state, ["ENABLED", "DISABLED"]);
    report(
      "invalid-state",
      place,
      `has the state ${quote(state)}, which flagd does not know, so the flag stays on. ${mend}`,
    );
  } else {
    report("wrong-type", place, `has ${kindOf(state)} as its state, ${DROPS_ALL}. Write "ENABLED" or "DISABLED".`);
  }
  return "ENABLED";
}

function checkDefault(
  value: Json,
  variants: JsonObject,
  place: Place,
  format: FlagContext["format"],
  report: Report,
): string | null {
  if (value === null || value === "" || (typeof value === "string" && Object.hasOwn(variants, value))) return value;
  const names = Object.keys(variants);
  if (typeof value === "string") {
    const message = `has the defaultVariant ${quote(value)}, which is not one of its variants, ${DROPS_ALL}. ${chooseFrom(value, names)}`;
    report("unknown-default-variant", place, message);
    return null;
  }
  const name = variantSpeltAs(value, names);
  if (name !== undefined && format !== "json") return name;
  const mend = name === undefined ? chooseFrom(quote(value), names) : `Write it in quotes: ${quote(name)}.`;
  report(
    "wrong-type",
    place,
    `has ${kindOf(value)}, ${quote(value)}, as its defaultVariant instead of a variant's name, ${DROPS_ALL}. ${mend}`,
  );
  return null;
}
