// What callers get. The rules here are few, so the model evaluates them itself and needs none of the product's code.
import type { Untyped } from "../support/run";
import { argumentsOfSet, keys, type Program } from "./steps";

/** Between them they reach every branch of every rule. `selector` is a `flagSetId`, and "" that of flags with none. */
export const callers = [undefined, "", "web"].flatMap((selector) =>
  [{}, { tier: "gold" }, { environment: "production" }].map((context) => ({ selector, context })),
);

/** By key, each caller's variant, or null where the flag is not found. */
export type Answers = Record<string, (string | null)[]>;

/** What a flagd with these documents, and this static `environment`, must answer. */
export function answersOf(documents: Untyped[], environment: string | undefined): Answers {
  const answer = (key: string, { selector, context }: (typeof callers)[number]) => {
    const flag = documents.findLast(
      ({ flags, metadata }) => flags[key] && (selector === undefined || (metadata?.flagSetId ?? "") === selector),
    )?.flags[key];
    if (!flag) return null;
    // A FeatureFlag holds the rule inside an `if` that is always true.
    const rule = flag.targeting?.if[0] === true ? flag.targeting.if[1] : flag.targeting;
    const [read, wanted] = rule?.if[0]["=="] ?? [];
    const seen = read && (read.var === "tier" ? context.tier : (environment ?? context.environment));
    return read && seen === wanted ? "blue" : flag.defaultVariant;
  };
  return Object.fromEntries(keys.map((key) => [key, callers.map((caller) => answer(key, caller))]));
}

/** What the program means, with no kill. */
export function answersOfProgram({ sets, environment }: Program): Answers {
  const documents = sets.map((set) => {
    const { flags, overrides, flagSetId } = argumentsOfSet(set);
    const forced = Object.entries(overrides).map(([key, { forceVariant }]) => [key, { defaultVariant: forceVariant }]);
    return { flags: { ...flags, ...Object.fromEntries(forced) }, metadata: { flagSetId } };
  });
  return answersOf(documents, environment);
}
