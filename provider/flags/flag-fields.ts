/** The one table of a flag's fields. A test holds it to the `FlagArgs` and `FlagOverrideArgs` interfaces. */
import { isObject, type Json } from "../base/json";
import type { FlagDefinition } from "./model";

/** What tells a typo for a field from a note with a similar name. */
export interface Field {
  /** Other products' names for it, in lower case and without punctuation. */
  aliases?: string[];
  /** Whether a value could be meant for it, which tells `stage: beta` from a misspelt `state`. */
  fits: (value: Json) => boolean;
}

export interface FlagField extends Field {
  /** `flagd` gets it as it is; a `set` compiles it into flagd's fields; a `note` is for people, and is not delivered. */
  reader: "flagd" | "set" | "note";
  /** It gives some users another variant than the default, so `forceVariant` removes it. */
  isRule?: true;
  /** Who may replace it. An environment may replace all that an override may. */
  replacedBy?: "override" | "environment";
  /** The field that goes when this one is replaced, as a flag has only one of the two. */
  excludes?: string;
}

const isText = (value: Json): boolean => typeof value === "string";

/** Whether it could be rules in any product's format, as opposed to a remark. */
const holdsObjects = (value: Json): boolean => [value].flat().some(isObject);

const isRuleList = (value: Json): boolean =>
  Array.isArray(value) && value.some((rule) => isObject(rule) && ("when" in rule || "serve" in rule));

export const FLAG_FIELDS: Readonly<Record<string, FlagField>> = {
  state: {
    reader: "flagd",
    replacedBy: "override",
    aliases: ["status"],
    fits: (value) => typeof value === "string" && /^(?:en|dis)abled$/i.test(value),
  },
  variants: { reader: "flagd", replacedBy: "override", aliases: ["variations", "values"], fits: isObject },
  defaultVariant: {
    reader: "flagd",
    replacedBy: "override",
    aliases: ["default", "defaultvalue", "defaultvariation"],
    fits: (value) => !isObject(value),
  },
  targeting: {
    reader: "flagd",
    isRule: true,
    replacedBy: "override",
    excludes: "rules",
    aliases: ["rule", "rules", "targetingrule", "targetingrules"],
    fits: holdsObjects,
  },
  metadata: { reader: "flagd", fits: isObject },
  // A flag whose `value` is misspelt has no variants, which is an error of its own.
  value: { reader: "set", replacedBy: "environment", fits: () => false },
  rules: {
    reader: "set",
    isRule: true,
    replacedBy: "environment",
    excludes: "targeting",
    aliases: ["targetingrule", "targetingrules"],
    fits: isRuleList,
  },
  rollout: {
    reader: "set",
    isRule: true,
    replacedBy: "override",
    excludes: "split",
    fits: (value) => isObject(value) && "variant" in value,
  },
  split: {
    reader: "set",
    isRule: true,
    replacedBy: "environment",
    excludes: "rollout",
    aliases: ["experiment", "abtest"],
    fits: (value) => isObject(value) && "variants" in value,
  },
  public: {
    reader: "set",
    replacedBy: "environment",
    aliases: ["ispublic", "clientside"],
    fits: (value) => typeof value === "boolean",
  },
  environments: {
    reader: "set",
    aliases: ["env", "envs", "stages"],
    fits: (value) => isObject(value) && Object.values(value).some(isObject),
  },
  description: { reader: "note", fits: isText },
  owner: { reader: "note", fits: isText },
  expires: { reader: "note", fits: isText },
};

function namesWhere(test: (field: FlagField) => boolean): readonly string[] {
  return Object.entries(FLAG_FIELDS).flatMap(([name, field]) => (test(field) ? name : []));
}

export const FLAGD_FIELDS = namesWhere(({ reader }) => reader === "flagd") as readonly (keyof FlagDefinition)[];
export const SET_FIELDS = namesWhere(({ reader }) => reader === "set");
export const RULE_FIELDS = namesWhere(({ isRule }) => isRule === true);
export const OVERRIDE_FIELDS = [...namesWhere(({ replacedBy }) => replacedBy === "override"), "forceVariant"];
export const ENVIRONMENT_FIELDS = [...namesWhere(({ replacedBy }) => replacedBy !== undefined), "forceVariant"];
