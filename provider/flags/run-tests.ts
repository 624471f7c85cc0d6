import { UnpredictableSplit, createEvaluator, type Answer } from "./evaluate";
import { canonicalJson, isObject, kindOf, type Json, type JsonObject } from "./json";
import { child, type CheckedFlag, type CheckedSet, type Place, type Report } from "./model";
import { variantSpeltAs } from "./read/yaml-scalar";
import { chooseFrom, quote } from "./wording";

const FIELDS = ["flag", "context", "variant", "value"];

/** Evaluates each of a set's `tests`, and reports those that get another answer. */
export function runTests(set: CheckedSet, tests: Json, flagdVersion: string, report: Report): void {
  const root = child(undefined, "tests");
  if (!Array.isArray(tests)) {
    report("invalid-test", root, `"tests" is ${kindOf(tests)}. Make it a list of { flag, context, variant }.`);
    return;
  }
  const evaluate = createEvaluator(flagdVersion);
  const flags = new Map(set.flags.map((flag) => [flag.key, flag]));
  // Where a key is in several flag sets, tests follow the set's own selector.
  for (const flag of set.flags) if (flag.flagSetId === set.flagSetId) flags.set(flag.key, flag);
  const skipped = new Set<string>();

  tests.forEach((written, index) => {
    const place = child(root, index);
    const test = readTest(written, flags, place, report);
    if (!test) return;
    const { key, definition, entry } = test.flag;
    if (entry.override?.forced) {
      const message = `The tests of flag ${quote(key)} are skipped: forceVariant gives everyone ${quote(definition.defaultVariant)}. Remove it to run them again.`;
      if (!skipped.has(key)) report("test-skipped", place, message);
      skipped.add(key);
      return;
    }
    const subject = `The test of flag ${quote(key)} with the context ${quote(test.context)}`;
    try {
      const answer = evaluate(key, definition, test.context);
      const expected = unmet(test, answer);
      if (expected)
        report(
          "test-failed",
          place,
          `${subject} expects ${expected}, but flagd would answer ${describe(answer)}. Correct the flag or the test.`,
        );
    } catch (error) {
      if (!(error instanceof UnpredictableSplit)) throw error;
      const mend =
        'Set flagdVersion to the release that runs, "v0.15.0" or later, or test a context that avoids the split.';
      report("split-not-predictable", place, `${subject} ${error.message} ${mend}`);
    }
  });
}

interface Test {
  flag: CheckedFlag;
  context: JsonObject;
  variant: Json | undefined;
  value: Json | undefined;
}

function readTest(test: Json, flags: Map<string, CheckedFlag>, place: Place, report: Report): Test | undefined {
  const refuse = (field: string | undefined, message: string): undefined => {
    report("invalid-test", field === undefined ? place : child(place, field), message);
    return undefined;
  };
  if (!isObject(test)) return refuse(undefined, `The test is ${kindOf(test)}. Write { flag, context, variant }.`);
  const unknown = Object.keys(test).find((field) => !FIELDS.includes(field) && field !== "description");
  if (unknown)
    return refuse(unknown, `The test has the unknown field ${quote(unknown)}. ${chooseFrom(unknown, FIELDS)}`);
  const { flag: key, variant, value } = test;
  const context = test.context ?? {};
  if (typeof key !== "string") return refuse("flag", 'The test names no flag. Give its key as "flag".');
  const flag = flags.get(key);
  if (!flag) return refuse("flag", `There is no flag ${quote(key)} to test. ${chooseFrom(key, [...flags.keys()])}`);
  if (!isObject(context))
    return refuse("context", `The context is ${kindOf(context)}. Make it an object of attributes.`);
  if (variant === undefined && value === undefined) {
    return refuse(undefined, `The test of flag ${quote(key)} expects nothing. Give it "variant" or "value".`);
  }
  const isUnquoted = typeof variant === "boolean" || typeof variant === "number";
  const name = isUnquoted ? variantSpeltAs(variant, Object.keys(flag.definition.variants)) : undefined;
  return { flag, context, variant: name ?? variant, value };
}

/** What the test expects and the answer lacks. Null expects no variant: the default in the caller's code. */
function unmet({ variant, value }: Test, answer: Answer): string | undefined {
  const differs = (expected: Json, actual: Json = null): boolean =>
    answer.reason === "ERROR" || canonicalJson(expected) !== canonicalJson(actual);
  if (variant !== undefined && differs(variant, answer.variant)) return `the variant ${quote(variant)}`;
  if (value !== undefined && differs(value, answer.value)) return `the value ${quote(value)}`;
  return undefined;
}

function describe({ variant, value, reason, errorCode, errorDetails }: Answer): string {
  if (errorCode) return `with the error ${errorCode}: ${errorDetails}`;
  return variant === undefined
    ? `with no variant (${reason})`
    : `${quote(variant)}, the value ${quote(value)} (${reason})`;
}
