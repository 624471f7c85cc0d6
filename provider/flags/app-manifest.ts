/** The OpenFeature CLI's manifest, from which it generates typed accessors: what an application needs of its flags. */
import type { RawFinding } from "./raw-finding";
import type { Finding } from "../base/finding";
import { groupBy } from "../base/group-by";
import { formatPath, getOwn, type Json, type JsonObject } from "../base/json";
import { type CheckedFlag, type CheckedSet, child, type FlagDefinition, pathOf, type Place } from "./model";
import { type Need, readNeeds } from "./read/needs";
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

/** Warns of a stated `flagType` or `defaultValue` that an application could not use with the flag's variants. */
export function checkStatedFields(set: CheckedSet): Finding[] {
  const findings: Finding[] = [];
  const warn = (place: Place, message: string): void => {
    findings.push({
      severity: "warning",
      code: "app-flag-type",
      message,
      path: formatPath(pathOf(place)),
      ...set.locate(place),
    });
  };
  for (const { key, definition, entry } of set.flags) {
    const { flagType = null, defaultValue = null } = entry.fields;
    const actual = flagTypeOf(definition);
    if (!actual) continue;
    const stated = flagType ?? actual;
    if (!isFlagType(stated) || !isReadableAs(actual, stated)) {
      const message = `Flag ${quote(key)} states the flagType ${quote(stated)}, but its variants are of the type ${actual}. Correct it, or leave it out.`;
      warn(child(entry.place, "flagType"), message);
    } else if (defaultValue !== null && !isReadableAs(flagTypeOf({ variants: { defaultValue } }), stated)) {
      const message = `Flag ${quote(key)} states the defaultValue ${quote(defaultValue)}, which is not of the type ${stated}. Correct it, or leave it out.`;
      warn(child(entry.place, "defaultValue"), message);
    }
  }
  return findings;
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
export function checkNeeds(needs: Need[], offered: OfferedFlag[], mayHaveMore: boolean): RawFinding[] {
  const byKey = groupBy(offered, ({ key }) => key);
  return needs.flatMap(({ key, flagType, file, line }): RawFinding[] => {
    const raw = faultOf(key, flagType, byKey, mayHaveMore);
    return raw ? [{ ...raw, path: ["flags", key], file, line }] : [];
  });
}

export function checkUsedBy(path: string, offered: OfferedFlag[], mayHaveMore: boolean): RawFinding[] {
  const rawFindings: RawFinding[] = [];
  const needs = readNeeds(path, rawFindings);
  return [...rawFindings, ...checkNeeds(needs, offered, mayHaveMore)];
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
