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
  /** Where an override may give it: the other fields that the override then removes. */
  override?: string[];
}

const isText = (value: Json): boolean => typeof value === "string";

/** Whether it could be rules in any product's format, as opposed to a remark. */
const holdsObjects = (value: Json): boolean => [value].flat().some(isObject);

const isRuleList = (value: Json): boolean =>
  Array.isArray(value) && value.some((rule) => isObject(rule) && ("when" in rule || "serve" in rule));

export const FLAG_FIELDS: Readonly<Record<string, FlagField>> = {
  state: {
    reader: "flagd",
    override: [],
    aliases: ["status"],
    fits: (value) => typeof value === "string" && /^(?:en|dis)abled$/i.test(value),
  },
  variants: { reader: "flagd", override: [], aliases: ["variations", "values"], fits: isObject },
  defaultVariant: {
    reader: "flagd",
    override: [],
    aliases: ["default", "defaultvalue", "defaultvariation"],
    fits: (value) => !isObject(value),
  },
  targeting: {
    reader: "flagd",
    isRule: true,
    override: ["rules"],
    aliases: ["rule", "rules", "targetingrule", "targetingrules"],
    fits: holdsObjects,
  },
  metadata: { reader: "flagd", fits: isObject },
  // A flag whose `value` is misspelt has no variants, which is an error of its own.
  value: { reader: "set", fits: () => false },
  rules: { reader: "set", isRule: true, aliases: ["targetingrule", "targetingrules"], fits: isRuleList },
  rollout: { reader: "set", isRule: true, override: ["split"], fits: (value) => isObject(value) && "variant" in value },
  split: {
    reader: "set",
    isRule: true,
    aliases: ["experiment", "abtest"],
    fits: (value) => isObject(value) && "variants" in value,
  },
  public: { reader: "set", aliases: ["ispublic", "clientside"], fits: (value) => typeof value === "boolean" },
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
export const OVERRIDE_FIELDS = [...namesWhere(({ override }) => override !== undefined), "forceVariant"];
