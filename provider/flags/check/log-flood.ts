/** Rules that make an older flagd log an error, with its stack trace, for each call that lacks an attribute. */
import { isObject, type Json, type JsonObject } from "../../base/json";
import { quote } from "../../base/wording";
import { attributeOf, someCall } from "../calls";
import { isAtLeast, parseFlagdVersion } from "../flagd-version";
import type { CheckedSet, Report } from "../model";

const QUIET_SINCE = "v0.19.0";
const LOGGING_OPERATORS = ["starts_with", "ends_with", "sem_ver"];
const TESTS_OF_PRESENCE = ["if", "and", "!", "!!"];

/** One warning for the whole set, as one change of the image mends every flag. */
export function checkLogFlood(
  { flags }: CheckedSet,
  { flagdVersion = "", contextValues = {} }: { flagdVersion?: string; contextValues?: JsonObject },
  report: Report,
): void {
  const version = parseFlagdVersion(flagdVersion);
  if (!version || isAtLeast(version, QUIET_SINCE)) return;
  const [first, ...others] = flags.flatMap(({ key, definition, entry }) => {
    const names = definition.state === "DISABLED" ? [] : unguardedAttributes(definition.targeting ?? null);
    const name = names.find((each) => each !== "targetingKey" && !Object.hasOwn(contextValues, each));
    return name === undefined ? [] : { key, name, place: entry.place };
  });
  if (!first) return;
  const more = others.length > 0 ? ` The same goes for ${others.length} more of the set's flags.` : "";
  const message = `Flag ${quote(first.key)} tests ${quote(first.name)} as text or as a version, and this flagd logs an error with a stack trace for each call that lacks it.${more} Use flagd ${QUIET_SINCE} or later, or in "targeting" test for it first: {"and": [${quote({ var: first.name })}, ...]}.`;
  report("log-flood", first.place, message);
}

/** The attributes that a logging operator reads with no fallback, and whose presence the rule nowhere tests. */
function unguardedAttributes(rule: Json): string[] {
  const logged = new Set<string | undefined>();
  const guarded = new Set<Json | undefined>();
  someCall(rule, (operator, written) => {
    const operands = Array.isArray(written) ? written : [written];
    const isGuard = TESTS_OF_PRESENCE.includes(operator) || (/^[!=]=/.test(operator) && operands.includes(null));
    for (const operand of operands) {
      if (isGuard) guarded.add(attributeOf(operand));
      else if (operator === "missing") guarded.add(operand);
      else if (LOGGING_OPERATORS.includes(operator) && !hasFallback(operand)) logged.add(attributeOf(operand));
    }
    return false;
  });
  return [...logged].flatMap((name) => (name && !name.startsWith("$flagd.") && !guarded.has(name) ? name : []));
}

function hasFallback(operand: Json): boolean {
  return isObject(operand) && Array.isArray(operand.var) && operand.var.length > 1;
}
