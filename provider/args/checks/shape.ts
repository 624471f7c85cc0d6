import { closest } from "../../flags/suggest";
import { kubernetesType } from "../kubernetes-schema";
import type { Place } from "../place";
import { argumentsSpec, type EnumSpec, type ObjectSpec, ownType, type TypeSpec } from "../schema";
import { isRecord, Veiled, within } from "../values";

/** The flag checks know these better, and word their findings for flags. */
const CHECKED_AS_FLAGS = /^#\/types\/flagd:index:Flag(Override|Test)?$/;

const EXPECTATIONS: Record<string, { passes: (value: unknown) => boolean; noun: string }> = {
  string: { passes: (value) => typeof value === "string", noun: "a string" },
  boolean: { passes: (value) => typeof value === "boolean", noun: "true or false" },
  integer: { passes: Number.isSafeInteger, noun: "a whole number" },
  number: { passes: Number.isFinite, noun: "a number" },
  array: { passes: Array.isArray, noun: "a list" },
  object: { passes: isRecord, noun: "an object" },
};

type Anywhere = Place<unknown>;

/**
 * Holds arguments against the schema: names, types, enums and plain marks. The copy that it returns has no nulls and
 * no unknown names, and an unknown in place of each faulty value, so that the other checks can trust the types.
 */
export function checkShape(place: Anywhere, spec: ObjectSpec): unknown {
  if (place.raw instanceof Veiled) return notPlain(place);
  return isRecord(place.raw) ? checkObject(place, spec) : mismatch(place, "an object");
}

function checkValue(place: Anywhere, spec: TypeSpec): unknown {
  if (spec.plain && place.raw instanceof Veiled) return notPlain(place);
  if (spec.$ref === "pulumi.json#/Any" || CHECKED_AS_FLAGS.test(spec.$ref ?? "")) return place.raw;
  return within(place.raw, (value) => {
    const choices = spec.oneOf ?? [spec];
    const match = choices.find((choice) => EXPECTATIONS[typeName(choice)]?.passes(value));
    if (!match) return mismatch(place, choices.map((choice) => EXPECTATIONS[typeName(choice)]?.noun).join(" or "));
    const { items, additionalProperties, $ref } = match;
    if (items) return (place as Place<unknown[]>).items().map((item) => checkValue(item, items));
    if (additionalProperties) {
      const entries = (place as Place<Record<string, unknown>>).entries();
      return Object.fromEntries(entries.map(([key, entry]) => [key, checkValue(entry, additionalProperties)]));
    }
    const definition = ownType($ref ?? "") ?? kubernetesType($ref ?? "");
    if (!definition) return value;
    return "enum" in definition ? checkEnum(place, definition) : checkObject(place, definition);
  });
}

function typeName(spec: TypeSpec): string {
  return spec.type ?? ownType(spec.$ref ?? "")?.type ?? "object";
}

function checkObject(anywhere: Anywhere, spec: ObjectSpec): Record<string, unknown> {
  const place = anywhere as Place<Record<string, unknown>>;
  const names = Object.keys(spec.properties);
  const checked: Record<string, unknown> = {};
  for (const [name, field] of place.entries()) {
    const property = names.includes(name) ? spec.properties[name] : undefined;
    if (!property && spec.open) {
      const near = closest(name, names);
      field.warn(
        `This is not a known Kubernetes field, and is passed on. ${near ? `Did you mean "${near}"?` : "Check its name."}`,
      );
      checked[name] = field.raw;
    } else if (!property) field.error(`There is no such argument. ${whereElse(name, names)}`, "unknown-argument");
    else if (field.given) checked[name] = checkValue(place.at(name), property);
  }
  for (const name of spec.required ?? []) {
    if (name in checked) continue;
    place.at(name).error("This argument is required. Add it.");
    checked[name] = Veiled.unknown();
  }
  return checked;
}

function checkEnum(place: Anywhere, spec: EnumSpec): unknown {
  const choices = spec.enum.map((choice) => choice.value);
  const value = place.value as string;
  if (choices.includes(value)) return value;
  const reason = value === "ExternalName" ? "names another host and would select no pods" : "is not allowed here";
  place.reject(`${reason}. ${suggestion(value, choices)}`);
  return Veiled.unknown();
}

function whereElse(name: string, names: string[]): string {
  const belongsToSet = names.includes("flagSets") && Object.hasOwn(argumentsSpec("FlagSet").properties, name);
  return belongsToSet ? "It belongs to a set: move it, with the flags, into flagSets." : suggestion(name, names);
}

function suggestion(word: string, choices: string[]): string {
  const near = closest(word, choices);
  if (near) return `Did you mean "${near}"?`;
  return choices.length > 16 ? "Remove it, or see the argument reference." : `Use one of: ${choices.join(", ")}.`;
}

/** It names the kind and not the value, which may be a credential in the wrong place. */
function mismatch(place: Anywhere, expected: string): Veiled<never> {
  const value: unknown = place.value;
  const scalar = typeof value === "number" || typeof value === "boolean";
  const kind = Array.isArray(value) ? "a list" : typeof value === "object" ? "an object" : `a ${typeof value}`;
  const actual = value === undefined ? "nothing" : scalar && !place.secret ? `the ${typeof value} ${value}` : kind;
  let remedy = scalar && expected === "a string" ? "Put it in quotes." : `Give ${expected}.`;
  if (typeof value === "string" && /(^|\.)flags$/.test(place.path))
    remedy = "Give JSON or YAML text as a set's document.";
  place.error(`Expected ${expected}, but got ${actual}. ${remedy}`);
  return Veiled.unknown();
}

function notPlain(place: Anywhere): Veiled<never> {
  place.error(
    "This decides which objects, labels or annotations exist, so it must be a plain value, not an Output or a " +
      "promise. Give it directly; the values inside a block, list or map may still be Outputs.",
  );
  return Veiled.unknown();
}
