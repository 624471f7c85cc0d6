/** What an update does to the users of a deployment's sets, or of one FlagSet. */
import { peek } from "../../core/values";
import { type ComparedFlag, formatText, judgeSets, mayAffectUsers, type Verdict } from "../../flags/compare";
import type { Finding } from "../../base/finding";
import { groupBy } from "../../base/group-by";
import { identityOf } from "../../flags/model";
import { quoteAll } from "../../base/wording";
import type { CheckedFlagSet } from "../check";
import { deliveredFlags, documentFor } from "../delivered";
import type { SecretFlags } from "../veils";

/** What flagd was given. The state holds it between updates, so a later release must still read these fields. */
export interface Delivered {
  flagdVersion: string;
  /** A later one wins. */
  sets: DeliveredSet[];
}

export interface DeliveredSet {
  name: string;
  /** Equal for as long as the set stays in one ConfigMap or FeatureFlag. Absent where that is not known. */
  object?: string;
  /** As the object holds it. */
  document: string;
  secretFlags: SecretFlags;
  /** Whether `onBreakingChange` is `error`. That also guards the removal of the set. */
  isGuarded: boolean;
}

export interface SetChange {
  name: string;
  /** What `pulumi-flagd diff` would print. */
  summary: string;
  /** Whether a flag's change is breaking or undecided. */
  needsAttention: boolean;
  /** Why the update must stop, if it must. */
  refusals: Finding[];
}

/** Undefined while the flags are not known. `namespace` is that of the set's deployment. */
export function deliveredSet(set: CheckedFlagSet, namespace?: string): DeliveredSet | undefined {
  const content = peek(set.content);
  if (!content) return undefined;
  return {
    name: set.name,
    object: [set.delivery, peek(set.namespace) ?? namespace, set.objectName].join("/"),
    document: documentFor(content),
    secretFlags: set.secretFlags,
    isGuarded: peek(set.onBreakingChange) === "error",
  };
}

/**
 * An entry for each set with a changed flag. What is compared is what flagd serves from all the sets together, so a
 * flag that only moves to another set does not change, and the flags of a set that is gone are removed.
 */
export function changesBetween(before: Delivered, after: Delivered, program: CheckedFlagSet[]): SetChange[] {
  const isSame = (set: DeliveredSet, index: number): boolean => set.document === after.sets[index]?.document;
  const hasSameSets = before.sets.length === after.sets.length && before.sets.every(isSame);
  if (hasSameSets && before.flagdVersion === after.flagdVersion) return [];

  const [was, is] = [servedFlags(before), servedFlags(after)];
  const olds = groupBy([...was], ([identity, flag]) => (is.get(identity) ?? flag).set.name);
  const news = groupBy([...is], ([, flag]) => flag.set.name);
  return [...new Set([...news.keys(), ...olds.keys()])].flatMap((name) => {
    const [oldFlags = [], newFlags = []] = [olds, news].map((side) => side.get(name)?.map(([, flag]) => flag));
    const verdicts = judgeSets(
      { flags: oldFlags, flagdVersion: before.flagdVersion },
      { flags: newFlags, flagdVersion: after.flagdVersion },
      { time: { from: new Date() } },
    );
    const [earlier, current] = [before, after].map(({ sets }) => sets.find((set) => set.name === name));
    // A FeatureFlag spells some rules otherwise than a ConfigMap, which is no edit to report.
    const shown = earlier?.object === current?.object ? verdicts : verdicts.filter(mayAffectUsers);
    if (shown.length === 0) return [];

    const secret = secretsOf([...new Set([...oldFlags, ...newFlags].map(({ set }) => set))]);
    const set = program.find((each) => each.name === name);
    return {
      name,
      summary: formatText(shown, { name, secret }),
      needsAttention: shown.some(({ breaking, undecided }) => breaking || undecided),
      refusals: (current ?? earlier)?.isGuarded ? refuseBreaking(shown, name, set, secret) : [],
    };
  });
}

function servedFlags({ sets }: Delivered): Map<string, ComparedFlag & { set: DeliveredSet }> {
  return new Map(
    sets.flatMap((set) => deliveredFlags(set.document).map((flag) => [identityOf(flag), { ...flag, set }] as const)),
  );
}

function secretsOf(sets: DeliveredSet[]): SecretFlags {
  const lists = sets.map(({ secretFlags }) => secretFlags);
  return lists.includes("all") ? "all" : lists.flat();
}

/** `set` is absent where the program no longer has it. */
function refuseBreaking(
  verdicts: Verdict[],
  name: string,
  set: CheckedFlagSet | undefined,
  secret: SecretFlags,
): Finding[] {
  const allowed = new Set(peek(set?.allowBreaking)?.map(peek));
  const keys = [
    ...new Set(verdicts.filter(({ breaking, flag }) => breaking && !allowed.has(flag)).map(({ flag }) => flag)),
  ];
  if (keys.length === 0) return [];
  const flags = secret === "all" ? "a secret flag" : quoteAll(keys);
  const message = set
    ? `The change of ${flags} is breaking, and onBreakingChange is "error". If it is meant, list ` +
      `${keys.length > 1 ? "the keys" : "the key"} in allowBreaking for this update.`
    : `Removing the set "${name}" removes ${flags}, and its onBreakingChange is "error". If that is meant, put the ` +
      'set back with onBreakingChange: "warn", and remove it in the next update.';
  return [{ severity: "error", code: "breaking-change", path: set?.path ?? "flagSets", message }];
}
