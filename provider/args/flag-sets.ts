import { type CompiledFlagSet, compileFlagSet, type FlagSetInput, type Veil } from "../flags";
import { checkAnnotations, checkLabels } from "./checks/metadata";
import { checkDistinct, checkDnsLabel } from "./checks/names";
import { ownLabels, type TextMap } from "./metadata";
import type { Place } from "./place";
import type { DeploymentArguments, FlagSetArguments } from "./settings";
import type { Delivery } from "./types";
import { isRecord, peek, reveal, type Value, Veiled } from "./values";

/** A set whose flags have passed the checks, or are not known yet. */
export interface CheckedFlagSet {
  name: string;
  path: string;
  namespace?: Value<string>;
  delivery: Delivery;
  content: Value<CompiledFlagSet>;
  flagSetId?: Value<string>;
  overwriteManualEdits?: Value<boolean>;
  adopt?: boolean;
  labels?: TextMap;
  annotations?: TextMap;
}

export function checkFlagSet(
  set: Place<FlagSetArguments>,
  own: Record<string, string>,
  flagdVersion?: Value<string>,
): CheckedFlagSet {
  checkDnsLabel(set.at("namespace"));
  checkLabels(set.at("labels"), own);
  checkAnnotations(set.at("annotations"));
  const { name = "", namespace, delivery = "reload", flagSetId, overwriteManualEdits, adopt } = set.value ?? {};
  if (adopt === true && delivery === "rollout") {
    set.at("adopt").error("A rollout makes a new ConfigMap for each change, so there is none to adopt. Remove adopt.");
  }
  const content = set.unknown ? Veiled.unknown<CompiledFlagSet>() : compile(set, flagdVersion);
  const { labels, annotations } = set.value ?? {};
  const { path } = set;
  return { name, path, namespace, delivery, content, flagSetId, overwriteManualEdits, adopt, labels, annotations };
}

/** `flagSets`, then `flags`, in the order in which they win. */
export function checkOwnFlagSets(args: Place<DeploymentArguments>, version: Value<string>): CheckedFlagSet[] {
  const own = ownLabels(args.at("name").value ?? "");
  const named = args.at("flagSets").items();
  const names = named.map((set) => set.at("name"));
  names.forEach(checkDnsLabel);
  checkDistinct(names, (earlier) => `is already ${earlier}. Give each set a name of its own.`);
  const sets = named.map((set) => checkFlagSet(set, own, version));

  if (args.at("flags").given) {
    for (const name of names) {
      name.require((value) => value !== "default", "is the name of the set that `flags` makes. Choose another.");
    }
    const shorthand = args.holding<FlagSetArguments>({ name: "default", flags: args.at("flags").raw });
    sets.push({ ...checkFlagSet(shorthand, own, version), path: "flags" });
  }
  warnOfShadowedFlags(args, sets);
  return sets;
}

function compile(set: Place<FlagSetArguments>, inheritedVersion: Value<string> | undefined): Value<CompiledFlagSet> {
  const { flags, evaluators, metadata, document, file, flagSetId, overrides, ...rest } = set.value ?? {};
  const delivered = { flags, evaluators, metadata, document, file, flagSetId, overrides };
  const tested = { tests: rest.tests, flagdVersion: rest.flagdVersion ?? inheritedVersion };
  const content = reveal<unknown>(delivered);
  const validation = reveal(rest.validation);
  // Tests cannot change what is delivered, so while they cannot run, the content stays known and a preview exact.
  const tests = reveal<unknown>(tested);

  const { findings, compiled } = compileFlagSet({
    ...(content.content as FlagSetInput),
    ...(tests.known && (tests.content as FlagSetInput)),
    validation: validation.known ? validation.content : "warn",
    secret: content.secret || tests.secret ? veilsOf({ ...delivered, ...tested }, (part) => reveal(part).secret) : [],
    unknown: content.known ? [] : veilsOf(delivered, (part) => !reveal(part).known),
    delivery: rest.delivery === "live" ? "featureFlag" : "configMap",
  });
  const text = set.at(file === undefined ? "document" : "file");
  const origin = text.given && flags === undefined ? text.path : set.path;
  for (const finding of findings) {
    const base = /^(tests|overrides|flagSetId|evaluators)\b/.test(finding.path) ? set.path : origin;
    set.report({ ...finding, path: [base, finding.path].filter(Boolean).join(".") });
  }
  if (!compiled) return Veiled.unknown(content.secret);
  return content.secret ? Veiled.secret(compiled) : compiled;
}

function veilsOf(args: Record<string, unknown>, isVeiled: (part: unknown) => boolean): Veil[] {
  return Object.entries(args).flatMap(([name, value]): Veil[] => {
    if (!isRecord(value)) return isVeiled(value) ? [[name]] : [];
    return Object.keys(value).flatMap((key) => (isVeiled(value[key]) ? [[name, key] as const] : []));
  });
}

function warnOfShadowedFlags(args: Place<DeploymentArguments>, sets: CheckedFlagSet[]): void {
  const definers = new Map<string, CheckedFlagSet>();
  for (const set of sets.length > 1 ? sets : []) {
    for (const { key, flagSetId } of peek(set.content)?.keys ?? []) {
      const identity = JSON.stringify([flagSetId, key]);
      const earlier = definers.get(identity);
      definers.set(identity, set);
      if (!earlier) continue;
      const flag = set.content instanceof Veiled || earlier.content instanceof Veiled ? "A flag" : `Flag "${key}"`;
      args.report({
        severity: "warning",
        code: "shadowed-flag",
        path: set.path,
        message:
          `${flag} is in both the sets "${earlier.name}" and "${set.name}". flagd serves the later one, and if that ` +
          "is removed, serves neither until it restarts. Keep one, or give the sets different flagSetIds.",
      });
    }
  }
}
