import { checkSet, type SetOptions } from "./check/set";
import { toFlagSpec } from "./deliver/feature-flag";
import { deliveredSize, deliveredText } from "./deliver/text";
import { isError, toFinding, type Finding, type Problem } from "./finding";
import { DEFAULT_FLAGD_VERSION } from "./flagd-version";
import { isObject, type Json, type JsonObject } from "./json";
import { MAX_DELIVERED_BYTES, formatSize } from "./limits";
import { pathOf, type CheckedSet, type Report } from "./model";
import type { FlagDocument } from "./read/flag-documents";
import { toJson } from "./read/plain-value";
import type * as Tests from "./run-tests";
import { loadSource, type FlagSource } from "./source";
import { Veils, type Veil } from "./veils";

/** A FlagSet's arguments, as plain values. The data fields are checked here, whatever they hold. */
export interface FlagSetInput extends FlagSource {
  flagSetId?: string;
  overrides?: unknown;
  tests?: unknown;
  /** With "warn", faults that flagd would load are warnings. */
  validation?: "error" | "warn";
  /** The release whose splits tests follow; a tag such as "latest" is allowed. */
  flagdVersion?: string;
  /** The arguments that come from a secret. Findings quote nothing of them. */
  secret?: readonly Veil[];
  /** The arguments that are not known yet. The rest is checked, and nothing is compiled. */
  unknown?: readonly Veil[];
  /** What will carry the flags; "configMap" by default. With "none", a set over 1 MiB only gets a warning. */
  delivery?: "configMap" | "featureFlag" | "none";
}

export interface CompiledFlagSet {
  /** The file that flagd reads. */
  text: string;
  /** A FeatureFlag's `spec.flagSpec`. Only with the delivery "featureFlag". */
  flagSpec?: JsonObject;
  flagSetId?: string;
  keys: { key: string; flagSetId?: string }[];
}

/** Reads, checks and tests a set of flags. `compiled` is absent when a finding is an error or a part is unknown. */
export function compileFlagSet(input: FlagSetInput): { findings: Finding[]; compiled?: CompiledFlagSet } {
  const problems: Problem[] = [];
  const { validation, secret = [], unknown = [] } = input;
  const known = withoutUnknownFlags(input, unknown);
  const document = loadSource(known, problems);
  const options = readOptions(known, problems);
  const result = document && options && compileDocument(document, options, problems);
  const [secrets, unknowns] = [new Veils(secret), new Veils(unknown)];
  const findings = problems
    .filter((problem) => !unknowns.touch(problem))
    .map((problem) => toFinding(problem, { validation, secrets }));
  if (!result || unknown.length > 0 || findings.some(isError)) return { findings };

  const { set, text = deliveredText(set), flagSpec } = result;
  const inSet = (flagSetId?: string): { flagSetId?: string } => (flagSetId === undefined ? {} : { flagSetId });
  const keys = set.flags.map(({ key, flagSetId }) => ({ key, ...inSet(flagSetId) }));
  return { findings, compiled: { text, flagSpec, keys, ...inSet(set.flagSetId) } };
}

/** A hole in one flag would stop the reading of all of them. */
function withoutUnknownFlags(input: FlagSetInput, unknown: readonly Veil[]): FlagSetInput {
  const keys = new Set(unknown.flatMap(([name, key]) => (name === "flags" || name === "overrides" ? [key] : [])));
  if (keys.size === 0) return input;
  const without = (map: unknown): unknown =>
    isObject(map) ? Object.fromEntries(Object.entries(map).filter(([key]) => !keys.has(key))) : map;
  return { ...input, flags: without(input.flags), overrides: without(input.overrides) };
}

interface CompileOptions extends SetOptions, Pick<FlagSetInput, "delivery" | "flagdVersion"> {
  tests?: Json;
}

function readOptions(input: FlagSetInput, problems: Problem[]): CompileOptions | undefined {
  const known = problems.length;
  const { flagSetId, delivery, flagdVersion } = input;
  const overrides = toJson(input.overrides ?? null, ["overrides"], problems);
  const tests = toJson(input.tests ?? null, ["tests"], problems);
  const isReadable = problems.length === known;
  const isValidId = flagSetId === undefined || (typeof flagSetId === "string" && flagSetId !== "");
  if (!isValidId) {
    const message =
      '"flagSetId" must be a string that is not empty, or flagd drops the flags. Name the set, or leave it out.';
    problems.push({ code: "invalid-flag-set-id", level: "fatal", path: ["flagSetId"], message });
  }
  if (!isReadable) return undefined;
  return { flagSetId: isValidId ? flagSetId : undefined, overrides, tests, delivery, flagdVersion };
}

/** Adds a document's problems to `problems`. The result is fit to deliver only if none of them is an error. */
export function compileDocument(
  document: FlagDocument,
  options: CompileOptions,
  problems: Problem[],
): { set: CheckedSet; text?: string; flagSpec?: JsonObject } | undefined {
  const { tests = null, delivery = "configMap", flagdVersion = DEFAULT_FLAGD_VERSION } = options;
  const report = reporter(document, problems);
  const set = checkSet(document, options, report);
  if (!set) return undefined;

  // eslint-disable-next-line @typescript-eslint/no-require-imports -- loaded late: only tests need the evaluator
  if (tests !== null) (require("./run-tests") as typeof Tests).runTests(set, tests, flagdVersion, report);

  const text = delivery === "none" ? undefined : deliveredText(set);
  const bytes = text === undefined ? deliveredSize(set) : Buffer.byteLength(text);
  if (bytes > MAX_DELIVERED_BYTES) {
    const holder =
      delivery === "featureFlag" ? "is allowed for a FeatureFlag, as for a ConfigMap" : "a ConfigMap holds";
    const message = `The set is ${formatSize(bytes)} as delivered, over the 1 MiB that ${holder}. Split it into several sets.`;
    report("set-too-large", undefined, message, delivery === "none" ? "warning" : "fatal");
  }
  return delivery === "featureFlag" ? { set, text, flagSpec: toFlagSpec(set, report) } : { set, text };
}

/** Faults that depend on the flag which uses an evaluator. Any other fault in one is reported once. */
const PER_FLAG = new Set(["unknown-variant", "unreachable-variant-name"]);

function reporter(document: FlagDocument, problems: Problem[]): Report {
  const seen = new Set<string>();
  return (code, place, message, level) => {
    const path = pathOf(place);
    const identity = JSON.stringify([code, path, PER_FLAG.has(code) && message]);
    if (seen.has(identity)) return;
    seen.add(identity);
    const isArgument = path[0] === "overrides" || path[0] === "tests";
    const isWhole = path.length === 0 && code === "set-too-large";
    problems.push({ code, message, level, ...(isArgument ? { path } : document.locate(path, !isWhole)) });
  };
}
