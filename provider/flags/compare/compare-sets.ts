import { hasSplit, nameIn, readsClock, someCall } from "../calls";
import { groupBy } from "../../base/group-by";
import { canonicalJson, isSameJson, kindOf, type JsonObject } from "../../base/json";
import type { FlagDefinition } from "../model";
import { stepsIn } from "../rollout";
import { FLAG_FIELDS } from "../vocabulary";
import type { BreakingReason, ComparedSet, ContextCount, FlagChange, Move, Schedule, Time, Verdict } from "./change";
import { evaluatorOf } from "./evaluator";
import { findMistypedExample, findMoves, judgeMoves } from "./moves";
import { isMove } from "./outcome";
import { pairFlags, type Paired } from "./pair-flags";
import { formatMoment } from "./show";
import { ruleOf, type FlagPair } from "./transitions";

export interface CompareOptions {
  time: Time;
  /** Real contexts, to count how many of them move. */
  contexts?: readonly JsonObject[] | undefined;
}

/** An entry for each flag that differs in its text or in its answers, in the order of their keys. */
export function compareSets(before: ComparedSet, after: ComparedSet, options: CompareOptions): FlagChange[] {
  return judgeSets(before, after, options).map((verdict) => verdict.explain());
}

/** The same entries, each with its details left to be asked for. */
export function judgeSets(before: ComparedSet, after: ComparedSet, { time, contexts }: CompareOptions): Verdict[] {
  const isOneMoment = "at" in time;
  const now = Math.floor((isOneMoment ? time.at : time.from).getTime() / 1000);
  const [oldFlagd, newFlagd] = [evaluatorOf(before.flagdVersion), evaluatorOf(after.flagdVersion)];
  const isSameHashing = (oldFlagd.hashing ?? oldFlagd.version) === (newFlagd.hashing ?? newFlagd.version);
  const paired = pairFlags(before.flags, after.flags);
  const renames = findRenames(paired);

  const verdicts: Verdict[] = [];
  for (const flags of paired) {
    const fields = changedFields(flags);
    const isSameText = flags.before && flags.after && fields.length === 0;
    if (isSameText && (isSameHashing || !hasSplit(ruleOf(flags.after?.definition)))) continue;
    const sides: FlagPair["sides"] = [
      { flag: flags.before?.definition, flagd: oldFlagd },
      { flag: flags.after?.definition, flagd: newFlagd },
    ];
    const pair = { key: flags.key, sides, now, isOneMoment };
    const broken = brokenPromises(flags, renames.get(flags));
    const { movesUsers, reshuffles, undecided } = judgeMoves(pair);
    if (isSameText && !movesUsers && !undecided) continue;
    const change = flags.before && flags.after ? "changed" : flags.before ? "removed" : "added";
    const explain = ({ examples } = { examples: true }): FlagChange => ({
      flag: flags.key,
      in: flags.scope,
      change,
      ...explainFlag(pair, fields, broken, examples),
      contexts: contexts && countContexts(pair, contexts),
    });
    const breaking = reshuffles || broken.length > 0;
    verdicts.push({ flag: flags.key, change, breaking, undecided, movesUsers, explain });
  }
  return verdicts;
}

function explainFlag(
  pair: FlagPair,
  fields: string[],
  broken: BreakingReason[],
  examples: boolean,
): Omit<FlagChange, "flag" | "change"> {
  const [earlier, steps] = pair.sides.map(({ flag }) => stepsIn(ruleOf(flag)).filter(({ at }) => at > pair.now));
  const isScheduled = pair.sides[1].flag !== undefined && earlier!.length + steps!.length > 0;
  // Only its example tells when a move begins.
  const { moves, reshuffles, undecided } = findMoves(pair, examples || isScheduled);
  const breakingReasons = [...broken, ...reshuffles];
  const isRewritten = fields.includes("targeting") && moves.length === 0 && undecided === undefined;
  return {
    breaking: breakingReasons.length > 0,
    breakingReasons,
    undecided: undecided !== undefined,
    undecidedReason: undecided,
    at: pair.isOneMoment ? momentOf(pair) : undefined,
    fields,
    moves,
    schedule: isScheduled ? scheduleOf(pair, moves, steps!) : undefined,
    mistypedExample: isRewritten ? findMistypedExample(pair) : undefined,
  };
}

function scheduleOf(pair: FlagPair, moves: Move[], steps: ReturnType<typeof stepsIn>): Schedule {
  return {
    now: pair.isOneMoment ? moves : findMoves({ ...pair, isOneMoment: true }, true).moves,
    later: pair.isOneMoment ? [] : moves.filter(({ at, example }) => !example || (at && at !== formatMoment(pair.now))),
    steps: steps.map(({ at, variant, percent }) => ({ at: formatMoment(at) ?? `${at}`, variant, percent })),
  };
}

function changedFields({ before, after }: Paired): string[] {
  if (!before || !after) return [];
  const fields: string[] = FLAG_FIELDS.filter(
    (field) => !isSameJson(before.definition[field], after.definition[field]),
  );
  return before.flagSetId === after.flagSetId ? fields : [...fields, "flagSetId"];
}

/** What callers rely on, whatever the rules: that the flag is there, and its type. */
function brokenPromises({ before, after }: Paired, renamedTo?: string): BreakingReason[] {
  if (!before) return [];
  if (!after) {
    if (renamedTo === undefined) return [{ kind: "removed" }];
    return [{ kind: "removed", renamedTo, reshuffles: hashesFlagKey(before.definition) }];
  }
  const reasons: BreakingReason[] = [];
  const { flagSetId } = before;
  if (flagSetId !== undefined && flagSetId !== after.flagSetId) reasons.push({ kind: "left-flag-set", flagSetId });
  if (isSameJson(before.definition.variants, after.definition.variants)) return reasons;
  const [from, to] = [typesOf(before.definition), typesOf(after.definition)];
  if (from.length > 0 && to.some((type) => !from.includes(type))) {
    const isDisabled = after.definition.state === "DISABLED" || undefined;
    reasons.push({ kind: "type", from: from.join(" or "), to: to.join(" or "), isDisabled });
  }
  return reasons;
}

function typesOf({ variants }: FlagDefinition): string[] {
  const values = Object.values(variants).filter((value) => value !== null);
  return [...new Set(values.map(kindOf))];
}

function hashesFlagKey(flag: FlagDefinition): boolean {
  return someCall(ruleOf(flag), (operator, operands) => {
    if (operator !== "fractional" || !Array.isArray(operands)) return false;
    const [first = null] = operands;
    return Array.isArray(first) || someCall(first, (name, read) => name === "var" && nameIn(read) === "$flagd.flagKey");
  });
}

/** Each removed flag whose definition one added flag has, and no other flag that is added or removed. */
function findRenames(paired: Paired[]): Map<Paired, string> {
  const unpaired = paired.filter(({ before, after }) => !before || !after);
  const groups = groupBy(unpaired, ({ before, after }) => canonicalJson((before ?? after)?.definition ?? null));
  const renames = new Map<Paired, string>();
  for (const group of groups.values()) {
    const [removed, added] = [group.find(({ before }) => before), group.find(({ after }) => after)];
    if (group.length === 2 && removed && added) renames.set(removed, added.key);
  }
  return renames;
}

/** Undefined where the time makes no difference. */
function momentOf({ sides, now }: FlagPair): string | undefined {
  return sides.some(({ flag }) => readsClock(ruleOf(flag))) ? formatMoment(now) : undefined;
}

function countContexts(pair: FlagPair, contexts: readonly JsonObject[]): ContextCount {
  const { key, sides, now } = pair;
  const time = new Date(now * 1000);
  const moves = new Map<string, ContextCount["moves"][number]>();
  let [moved, unpredicted] = [0, 0];
  for (const context of contexts) {
    const [before, after] = sides.map(({ flag, flagd }) => flagd.outcomeFor(key, flag, context, time));
    if (!before || !after) unpredicted++;
    if (!before || !after || !isMove(before, after)) continue;
    const [from, to] = [before.variant, after.variant];
    const identity = JSON.stringify([from, to]);
    moves.set(identity, { from, to, count: (moves.get(identity)?.count ?? 0) + 1 });
    moved++;
  }
  return {
    total: contexts.length,
    moved,
    at: momentOf(pair),
    unpredicted,
    moves: [...moves.values()].sort((a, b) => b.count - a.count),
  };
}
