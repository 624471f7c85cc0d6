/** Finds the extra keys that were meant as one of flagd's. Others, such as `description` or `owner`, are welcome. */
import { getOwn, isObject, kindOf, type Json, type JsonObject } from "../../base/json";
import { child, type Place, type Report } from "../model";
import { anchored } from "../read/tree";
import { bare, editsBetween } from "../../base/suggest";
import { isOperator } from "../vocabulary";
import { quote } from "../../base/wording";
import { DROPS_ALL } from "./values";

interface Field {
  /** Other products' names for it, in lower case and without punctuation. */
  aliases: string[];
  /** Whether a value could be meant for it, which tells `stage: beta` from a misspelt `state`. */
  fits(value: Json): boolean;
}

/** Notes such as `limits: {min: 1, max: 5}` use operators' names too, but only a rule chooses or reads something. */
function isRule(value: Json): boolean {
  if (Array.isArray(value)) return value.some(isRule);
  return isObject(value) && Object.keys(value).some((key) => marksRule(key, value[key] as Json));
}

function marksRule(key: string, operands: Json): boolean {
  if (key === "var" || key === "$ref") return typeof operands !== "string" || !/[/#]/.test(operands);
  if (key === "if" || key === "?:" || key === "fractional") return Array.isArray(operands);
  return isOperator(key) && isRule(operands);
}

/** Whether it could be rules in any product's format, as opposed to a remark. */
const holdsObjects = (value: Json): boolean => [value].flat().some(isObject);

const FLAG: Record<string, Field> = {
  state: { aliases: ["status"], fits: (value) => typeof value === "string" && /^(?:en|dis)abled$/i.test(value) },
  variants: { aliases: ["variations", "values"], fits: isObject },
  defaultVariant: { aliases: ["default", "defaultvalue", "defaultvariation"], fits: (value) => !isObject(value) },
  targeting: { aliases: ["rule", "rules", "targetingrule", "targetingrules"], fits: holdsObjects },
  metadata: { aliases: [], fits: isObject },
};

const DOCUMENT: Record<string, Field> = {
  flags: { aliases: ["featureflags"], fits: (value) => typeof value === "object" },
  $evaluators: { aliases: [], fits: isObject },
  metadata: { aliases: [], fits: isObject },
};

/** A private name, or a YAML anchor, shows that a field is not meant for flagd. */
const isSetAside = (key: string, value: Json): boolean => /^(?:[_.]|x-)/.test(key) || anchored.has(value as object);

/** The field that `key` is a typo for. */
function fieldMeant(key: string, owner: JsonObject, fields: Record<string, Field>): string | undefined {
  const value = owner[key] as Json;
  if (isSetAside(key, value)) return undefined;
  const word = bare(key);
  return Object.keys(fields).find((name) => {
    const field = fields[name] as Field;
    const isLong = name.length >= 8;
    const edits = editsBetween(word, bare(name));
    if (edits === 0) return true;
    if (Object.hasOwn(owner, name)) return isLong && edits <= 2 && field.fits(value);
    if (name === "targeting" && isRule(value) && !isOperator(key)) return true;
    return (isLong && edits === 1) || (field.fits(value) && (edits <= 2 || field.aliases.includes(word)));
  });
}

/**
 * Reports the typos among an object's keys. Go matches keys whatever their case, so flagd does read `DefaultVariant`;
 * the result has such keys under their right names.
 */
function checkKeys(
  owner: JsonObject,
  fields: Record<string, Field>,
  place: Place | undefined,
  report: Report,
): JsonObject {
  let result = owner;
  for (const key of Object.keys(owner)) {
    if (Object.hasOwn(fields, key) || key === "description" || key === "key") continue;
    if (key === "defaultValue" && "flagType" in owner) continue;
    const meant = fieldMeant(key, owner, fields);
    if (meant === undefined) continue;
    const isRead = key.toLowerCase() === meant.toLowerCase() && !Object.hasOwn(owner, meant);
    if (isRead) result = { ...result, [meant]: owner[key] as Json };
    const hint = isBuilderRules(owner[key] as Json) ? ' Rules with "serve" go through booleanFlag or variantFlag.' : "";
    const outcome = isRead ? "the flagd daemon reads but the operator and other readers drop" : "flagd ignores";
    report(
      "misspelt-field",
      child(place, key),
      `has the field ${quote(key)}, which ${outcome}. Did you mean ${quote(meant)}?${hint}`,
    );
  }
  return result;
}

/** Reports a typo for a field that a FlagSet reads and flagd does not. */
function checkOwnField(
  owner: JsonObject,
  name: string,
  fits: Field["fits"],
  place: Place | undefined,
  report: Report,
): void {
  for (const key of Object.keys(owner)) {
    const value = owner[key] as Json;
    if (key === name || !fits(value) || isSetAside(key, value) || editsBetween(bare(key), name) > 2) continue;
    const message = `has the field ${quote(key)}, which is ignored. Did you mean ${quote(name)}?`;
    report("ignored-field", child(place, key), message);
  }
}

function isBuilderRules(value: Json): boolean {
  return Array.isArray(value) && value.some((rule) => isObject(rule) && "serve" in rule);
}

/** The variant that a field is meant to force, as `forceVariant` or `overrides: {forceVariant}`; otherwise null. */
function forcedBy(key: string, value: Json): Json {
  if (/^overrides?$/.test(key) && isObject(value)) return value.forceVariant ?? null;
  return /^f/i.test(key) && editsBetween(bare(key), "forcevariant") <= 1 ? value : null;
}

export function checkFlagKeys(flag: JsonObject, place: Place, report: Report): JsonObject {
  for (const key of ["if", "fractional", "$ref"]) {
    if (!Object.hasOwn(flag, key)) continue;
    const message = `has ${quote(key)} outside "targeting", where flagd ignores it. Move it under "targeting".`;
    report("misspelt-field", child(place, key), message);
  }
  if ((flag.enabled === false || flag.disabled === true) && flag.state !== "DISABLED") {
    const key = flag.enabled === false ? "enabled" : "disabled";
    const message = `has the field ${quote(key)}, which flagd ignores, so the flag stays on. Set "state" to "DISABLED".`;
    report("misspelt-field", child(place, key), message);
  }
  for (const key of Object.keys(flag)) {
    if (Object.hasOwn(FLAG, key)) continue;
    const value = flag[key] as Json;
    const forced = forcedBy(key, value);
    if (forced !== null) {
      const message = `has the field ${quote(key)}, which flagd ignores, so nothing is forced. It belongs in the set's "overrides" argument: { ${quote(typeof place.step === "string" ? place.step : flag.key)}: { forceVariant: ${quote(forced)} } }.`;
      report("misplaced-override", child(place, key), message);
    }
    if (typeof value === "string" || value === null || !/^(?:source|key)$/i.test(key)) continue;
    const message = `has ${kindOf(value)} as ${quote(key)}, a field that flagd reads as a string, ${DROPS_ALL}. Rename it, or make it a string.`;
    report("wrong-type", child(place, key), message);
  }
  checkOwnField(flag, "rollout", (value) => isObject(value) && "variant" in value, place, report);
  return checkKeys(flag, FLAG, place, report);
}

export function checkDocumentKeys(document: JsonObject, report: Report): JsonObject {
  for (const [key, value] of Object.entries(document)) {
    if (getOwn(DOCUMENT, key) || isSetAside(key, value)) continue;
    const holdsOverrides = key === "overrides" && isObject(value) && Object.values(value).some(isObject);
    if (Object.hasOwn(document, "flags") && looksLikeFlag(value)) {
      const message = `has ${quote(key)} beside "flags", where flagd ignores it. If it is a flag, move it under "flags".`;
      // With nothing under "flags", it is surely a typo of the indentation.
      report("misplaced-flag", child(undefined, key), message, document.flags === null ? "error" : "warning");
    } else if (holdsOverrides || forcedBy(key, value) !== null) {
      const message = `has ${quote(key)}, which flagd ignores in a document, so nothing is overridden. It belongs in the set's "overrides" argument.`;
      report("misplaced-override", child(undefined, key), message);
    }
  }
  if (typeof document.flagSetId === "string") {
    const message = 'has "flagSetId" at the top, where flagd ignores it. Move it under "metadata".';
    report("misspelt-field", child(undefined, "flagSetId"), message);
  }
  const isTests = (value: Json): boolean =>
    Array.isArray(value) && value.some((test) => isObject(test) && "flag" in test);
  checkOwnField(document, "tests", isTests, undefined, report);
  return checkKeys(document, DOCUMENT, undefined, report);
}

/** Whether a document without `flags` has them under this key. */
export function isMeantAsFlags(key: string, document: JsonObject): boolean {
  const value = document[key] as Json;
  if (Object.hasOwn(document, "flags") || isSetAside(key, value)) return false;
  const holdsFlags = typeof value === "object" && value !== null && Object.values(value).some(looksLikeFlag);
  return holdsFlags || fieldMeant(key, document, DOCUMENT) === "flags";
}

export function looksLikeFlag(value: Json): boolean {
  return isObject(value) && isObject(value.variants) && ("state" in value || "defaultVariant" in value);
}
