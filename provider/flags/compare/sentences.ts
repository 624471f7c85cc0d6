/** A change in words. Text and Markdown share them, and differ in how they set off what users wrote. */
import { groupBy } from "../../base/group-by";
import { isSameJson } from "../../base/json";
import { ALWAYS, type BreakingReason, type ContextCount, type FlagChange, type Move, type Schedule } from "./change";
import { showCount, showDifference, showName, showValue } from "./show";

const MAX_MOVES = 6;
const MAX_STEPS = 10;
const MAX_RESHUFFLES = 2;

export interface Style {
  /** Sets off text that holds something which users wrote. */
  verbatim(text: string): string;
  alert(word: string): string;
}

const CAUSES = {
  flagd: "by the new flagd's hashing",
  input: "by the split's new input",
  sides: "as the split's sides shift",
};

export function describeChange(change: FlagChange, style: Style): string[] {
  const { breakingReasons, moves, undecidedReason, contexts, schedule } = change;
  const reshuffles = breakingReasons.filter(({ kind }) => kind === "reshuffle");
  const reasons = breakingReasons.filter((reason) => !reshuffles.includes(reason, MAX_RESHUFFLES));
  const lines = reasons.map((reason) => `${style.alert("BREAKING")}: ${describeReason(reason, style)}`);
  if (change.change === "added") lines.push(...describeAdded({ ...change, moves: schedule?.now ?? moves }, style));
  else if (change.change === "changed" && !breakingReasons.some(({ kind }) => kind === "type")) {
    if (!schedule || moves.length === 0) lines.push(...describeMoves(change, style));
    else {
      const now = describeMoves({ ...change, moves: schedule.now }, style).map((line) => `now: ${line}`);
      const stillness = change.undecided ? [] : ["no user changes now"];
      lines.push(...(now.length > 0 ? now : stillness), ...describeMoves({ ...change, moves: schedule.later }, style));
    }
  }
  if (undecidedReason !== undefined && change.change !== "removed") {
    lines.push(`${style.alert("undecided")}: ${style.verbatim(undecidedReason)}`);
  }
  if (lines.length === 0) lines.push(describeHarmless(change, style));
  if (schedule) lines.push(describeSteps(schedule, style));
  if (contexts) lines.push(describeContexts(contexts));
  return lines;
}

function describeMoves(change: FlagChange, style: Style): string[] {
  const { moves } = change;
  const shown = moves.length > MAX_MOVES ? moves.slice(0, MAX_MOVES - 1) : moves;
  const rest = shown.length < moves.length ? [`and ${moves.length - shown.length} more moves`] : [];
  return [...shown.map((move) => describeMove(move, change, style)), ...rest];
}

function describeSteps({ steps }: Schedule, style: Style): string {
  if (!steps[0]) return "no steps are left to come";
  const listed = steps.slice(0, MAX_STEPS).map(({ at, percent: share }) => `${percent(share)} at ${at}`);
  const rest = steps.length > MAX_STEPS ? ` and ${steps.length - MAX_STEPS} more` : "";
  return `steps to come, for ${name(steps[0].variant, undefined, style)}: ${listed.join(", ")}${rest}`;
}

/** Only the kind of change, for flags that come from a secret. */
export function describeKind(change: FlagChange, style: Style): string[] {
  const words = {
    removed: "removed",
    "left-flag-set": "leaves its flag set",
    type: "its type changes",
    reshuffle: "users are reshuffled",
  };
  const reasons = [...new Set(change.breakingReasons.map(({ kind }) => words[kind]))];
  if (change.breaking) return [`${style.alert("BREAKING")}: ${reasons.join("; ")}`];
  if (change.change === "added") return ["added"];
  if (change.moves.length > 0) return ["some users get another answer"];
  return [change.undecided ? style.alert("undecided") : "no user changes"];
}

function describeReason(reason: BreakingReason, style: Style): string {
  switch (reason.kind) {
    case "removed": {
      const effect = "callers get FLAG_NOT_FOUND and use their own default";
      if (reason.renamedTo === undefined) return `removed; ${effect}`;
      const reshuffle = reason.reshuffles ? "; under the new key, its split reshuffles users" : "";
      return `removed, or renamed to ${style.verbatim(showName(reason.renamedTo))}; ${effect}${reshuffle}`;
    }
    case "left-flag-set":
      return `leaves the flag set ${style.verbatim(showName(reason.flagSetId))}; callers that select that set get FLAG_NOT_FOUND`;
    case "type":
      return `was ${reason.from}, is now ${reason.to}; callers get TYPE_MISMATCH${reason.isDisabled ? " once it is enabled" : ""}`;
    case "reshuffle": {
      const need =
        reason.needed === 0
          ? "though the shares stay the same"
          : `though the new shares need only ${percent(reason.needed)}`;
      return `reshuffled ${CAUSES[reason.cause]}: ${who(reason, style)} change variant, ${need}`;
    }
  }
}

function describeMove(move: Move, { moves, undecided, fields }: FlagChange, style: Style): string {
  const { from, to, fromValue = null, toValue = null, shares } = move;
  const [fromName, toName] = [name(from, move.fromError, style), name(to, move.toError, style)];
  const values = (): string[] => showDifference(fromValue, toValue).map((text) => style.verbatim(text));
  if (from === to) return `${who(move, style)} keep ${toName}, whose value changes: ${values().join(" -> ")}`;
  // Once the variants are edited, their names no longer tell what users get.
  const [before, after] = fields.includes("variants") && !isSameJson(fromValue, toValue) ? values() : [];
  const arrow = before ? `${fromName} = ${before} -> ${toName} = ${after}` : `${fromName} -> ${toName}`;
  const way = from === null || to === null ? `from ${fromName} to ${toName}` : arrow;
  const sentence = `${who(move, style)} go ${way}`;
  if (isSameJson(move.fromValue, move.toValue)) return `${sentence}, which has the same value`;
  if (move.percent === 100 || undecided || moves.some((other) => other !== move && other.when === move.when)) {
    return sentence;
  }
  const span = ([before, after]: number[]): string => `${percent(before as number)} -> ${percent(after as number)}`;
  // A rollout is thought of by the share that has it, also when that falls.
  if (toValue === false || to === null) return `${sentence} (${fromName}: ${span(shares.from)})`;
  const isKept = shares.to[0] > 0 && !moves.some((other) => other.from === to);
  return `${sentence} (${span(shares.to)})${isKept ? `; nobody loses ${toName}` : ""}`;
}

function describeAdded({ moves, undecided }: FlagChange, style: Style): string[] {
  if (moves.length === 0) return [undecided ? "added" : "added; callers still use their own default"];
  const regions = [...groupBy(moves, ({ when }) => when).values()].map((group) =>
    group
      .slice(0, MAX_MOVES)
      .map(
        (move, index) =>
          `${index === 0 ? `${who(move, style)} get` : percent(move.percent)} ${name(move.to, undefined, style)}`,
      )
      .concat(group.length > MAX_MOVES ? ["…"] : [])
      .join(", "),
  );
  if (regions.length === 1) return [`added; ${regions[0]}`];
  const shown = regions.length > MAX_MOVES ? regions.slice(0, MAX_MOVES - 1) : regions;
  return [
    "added",
    ...shown,
    ...(shown.length < regions.length ? [`and ${regions.length - shown.length} more cases`] : []),
  ];
}

function describeHarmless({ fields, mistypedExample, contexts, at }: FlagChange, style: Style): string {
  const verdict = at === undefined ? "no user changes" : `no user changes at ${at}`;
  const unless = `${verdict}, unless an attribute has a type that the rules do not expect`;
  if (mistypedExample) {
    const { targetingKey, ...attributes } = mistypedExample;
    return `${unless}, as in ${style.verbatim(showValue(attributes, 200))}`;
  }
  if (contexts?.moved) return `${unless} or the targetingKey is missing`;
  return `${verdict} (edited: ${fields.join(", ")})`;
}

function describeContexts({ total, moved, unpredicted, at }: ContextCount): string {
  const share = moved > 0 && moved < total ? ` (${percent((100 * moved) / total, 1)})` : "";
  const when = at === undefined ? "" : ` at ${at}`;
  const rest = unpredicted > 0 ? `; for ${showCount(unpredicted)}, this flagd's split cannot be predicted` : "";
  return `${showCount(moved)} of the ${showCount(total)} given contexts ${moved === 1 ? "moves" : "move"}${share}${when}${rest}`;
}

function who({ when, percent: share, by }: Pick<Move, "when" | "percent" | "by">, style: Style): string {
  const unit = by && share < 100 ? ` (by ${style.verbatim(by.map(showName).join(", "))})` : "";
  const users = share === 100 ? "all users" : `${percent(share)} of users${unit}`;
  return when === ALWAYS ? users : `${users} where ${style.verbatim(when)}`;
}

function name(variant: string | null, isError: true | undefined, style: Style): string {
  if (variant !== null) return style.verbatim(showName(variant));
  return isError ? "an error" : "the caller's default";
}

/** Rounded, though never to 0% or 100%. */
function percent(share: number, decimals: number = 3): string {
  const rounded = Number(share.toFixed(decimals));
  if (rounded === share || (rounded > 0 && rounded < 100)) return `${rounded}%`;
  return rounded === 0 ? `under ${1 / 10 ** decimals}%` : `over ${100 - 1 / 10 ** decimals}%`;
}
