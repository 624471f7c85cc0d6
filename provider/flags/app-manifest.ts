/** The OpenFeature CLI's manifest, from which it generates typed accessors: what an application needs of its flags. */
import type { RawFinding } from "./raw-finding";
import { groupBy } from "../base/group-by";
import { getOwn, isObject, type Json, type JsonObject } from "../base/json";
import type { Compilation } from "./compile";
import { type CheckedFlag, child, type FlagDefinition } from "./model";
import { readSource } from "./read/documents";
import { quote } from "../base/wording";

const ZERO_VALUES = { boolean: false, string: "", integer: 0, float: 0, object: {} };
export type FlagType = keyof typeof ZERO_VALUES;

export interface OfferedFlag {
  key: string;
  flagSetId?: string | undefined;
  /** Undefined where it has no variants. */
  type: FlagType | undefined;
}

export function flagTypeOf({ variants }: Pick<FlagDefinition, "variants">): FlagType | undefined {
  const values = Object.values(variants).filter((value) => value !== null);
  if (typeof values[0] === "number") return values.every(Number.isSafeInteger) ? "integer" : "float";
  return values.length > 0 ? (typeof values[0] as FlagType) : undefined;
}

const isFlagType = (name: Json | undefined): name is FlagType =>
  typeof name === "string" && Object.hasOwn(ZERO_VALUES, name);

/** Whether an application may read values of one type as the other. */
const isReadableAs = (type: FlagType | undefined, needed: FlagType): boolean =>
  type === needed || (type === "integer" && needed === "float");

/** Reports a stated `flagType` or `defaultValue` that an application could not use with the flag's variants. */
export function checkStatedFields({ set, report }: Compilation): void {
  for (const { key, definition, entry } of set.flags) {
    const { flagType = null, defaultValue = null } = entry.fields;
    const actual = flagTypeOf(definition);
    if (!actual) continue;
    const stated = flagType ?? actual;
    if (!isFlagType(stated) || !isReadableAs(actual, stated)) {
      const message = `Flag ${quote(key)} states the flagType ${quote(stated)}, but its variants are of the type ${actual}. Correct it, or leave it out.`;
      report("app-flag-type", child(entry.place, "flagType"), message, "warning");
    } else if (defaultValue !== null && !isReadableAs(flagTypeOf({ variants: { defaultValue } }), stated)) {
      const message = `Flag ${quote(key)} states the defaultValue ${quote(defaultValue)}, which is not of the type ${stated}. Correct it, or leave it out.`;
      report("app-flag-type", child(entry.place, "defaultValue"), message, "warning");
    }
  }
}

/**
 * A flag's own `flagType` and `defaultValue` are kept. One that leaves its default to the caller gets its type's zero,
 * as the manifest needs a value.
 */
export function manifestOf(flags: CheckedFlag[]): JsonObject {
  const entries = flags.flatMap(({ key, definition, entry }): [string, Json][] => {
    const flagType = isFlagType(entry.fields.flagType) ? entry.fields.flagType : flagTypeOf(definition);
    if (!flagType) return [];
    const defaultValue =
      entry.fields.defaultValue ??
      getOwn(definition.variants, definition.defaultVariant ?? "") ??
      ZERO_VALUES[flagType];
    const description = [entry.fields.description, definition.metadata?.description].find(
      (text) => typeof text === "string",
    );
    return [[key, { flagType, defaultValue, ...(description && { description }) }]];
  });
  return { flags: Object.fromEntries(entries.sort(([a], [b]) => (a < b ? -1 : Number(a > b)))) };
}

/** `offered` is in the order in which the flags win. With `mayHaveMore`, flagd also has sources that were not read. */
export function checkUsedBy(file: string, offered: OfferedFlag[], mayHaveMore: boolean): RawFinding[] {
  const { documents, rawFindings } = readSource({ file });
  const [document] = documents;
  if (rawFindings.length > 0) return rawFindings;
  const needs = isObject(document?.value) ? document.value.flags : undefined;
  if (!document || !isObject(needs)) {
    const message =
      'An application\'s manifest is {"flags": {KEY: {"flagType": …}}}. Write one with pulumi-flagd manifest.';
    return [{ code: "invalid-app-manifest", message, path: [], file }];
  }
  const byKey = groupBy(offered, ({ key }) => key);
  return Object.entries(needs).flatMap(([key, need]): RawFinding[] => {
    const raw = faultOf(key, isObject(need) ? need.flagType : undefined, byKey, mayHaveMore);
    return raw ? [{ ...raw, path: ["flags", key], file, line: document.lineOf(["flags", key]) }] : [];
  });
}

function faultOf(
  key: string,
  needed: Json | undefined,
  byKey: Map<string, OfferedFlag[]>,
  mayHaveMore: boolean,
): Omit<RawFinding, "path"> | undefined {
  if (!isFlagType(needed)) {
    const message = `Flag ${quote(key)} needs a "flagType" of boolean, string, integer, float or object. Is this an application's manifest?`;
    return { code: "invalid-app-manifest", message };
  }
  // An application may select any flag set, so each one's winner will do.
  const types = [...new Map(byKey.get(key)?.map(({ flagSetId, type }) => [flagSetId, type])).values()];
  if (types.some((type) => isReadableAs(type, needed))) return undefined;
  if (types.length > 0) {
    const effect =
      needed === "integer" && types.includes("float") ? "its values are cut off or refused" : "it gets TYPE_MISMATCH";
    const message = `This application reads flag ${quote(key)} as ${needed}, but its type is ${types.at(-1) ?? "none"}, so ${effect}. Keep the type, or add a flag under a new key.`;
    return { code: "app-flag-type", message };
  }
  const message = `This application needs flag ${quote(key)}, which no set has`;
  return mayHaveMore
    ? {
        code: "app-flag-missing",
        level: "warning",
        message: `${message}. Make sure that one of the deployment's sources has it.`,
      }
    : {
        code: "app-flag-missing",
        message: `${message}, so it gets FLAG_NOT_FOUND. Add the flag, or first remove it from the application.`,
      };
}
