/** What a comparison takes and gives. `FlagChange` is the JSON of `pulumi-flagd diff`, so its names are public. */
import type { Json, JsonObject } from "../../base/json";
import type { StaticContext } from "../context-values";
import type { CheckedSet, FlagDefinition, WrittenRule } from "../model";

export interface ComparedFlag {
  key: string;
  flagSetId?: string | undefined;
  /** The manifest that holds the flag. It tells apart equal keys in one file. */
  manifest?: string | undefined;
  definition: FlagDefinition;
  isPublic?: boolean | undefined;
  /** Absent for a flag that is known only as it was delivered. */
  origin?: Origin;
}

/** How and where a flag was written. */
export interface Origin {
  /** The rule that `set` made. A delivered one is only a copy, whose parts `set` does not know. */
  targeting: Json | undefined;
  /** What has been written into the compared rule since. */
  context?: StaticContext;
  rules: WrittenRule[] | undefined;
  set: CheckedSet;
}

/** The flags before or after a change, and the flagd that serves them. */
export interface ComparedSet {
  flags: readonly ComparedFlag[];
  flagdVersion: string;
}

/** Rules see the moment `at` alone, or every moment `from` one on. */
export type Time = { at: Date } | { from: Date };

export interface FlagChange {
  flag: string;
  /** The flag set or manifest, where several flags have this key. */
  in?: string;
  change: "added" | "removed" | "changed";
  /** Where the flag is switched on or off, or is added switched off. */
  state?: "ENABLED" | "DISABLED";
  /** True where the flag becomes public, and false where it becomes private. */
  public?: boolean;
  /** The flag set that it moves into, or that a new flag names in its own metadata. */
  joins?: string;
  breaking: boolean;
  breakingReasons: BreakingReason[];
  /** Users may move in ways that `moves` does not list. */
  undecided: boolean;
  undecidedReason?: string;
  /** It is undecided and has or had a split, so it is stopped wherever a breaking change is. */
  mayReshuffle?: true;
  /** The one moment that was compared, where there is one and the rules read the clock. */
  at?: string;
  /** The fields whose text differs. */
  fields: string[];
  /** What was done to its `rules`, and to the shared conditions that it names. */
  edits?: Edit[];
  moves: Move[];
  /** Where the flag has, or had, dated steps that are still to come. */
  schedule?: Schedule;
  /** Where nobody else moves: a context that does, as one of its attributes has a type that the rules do not expect. */
  mistypedExample?: JsonObject;
  contexts?: ContextCount;
}

/** The edit of one `rule` or of one shared `condition`. A removed rule has its old name and place. */
export interface Edit {
  /** `rule 2`; `the rollout` or `the split` for the flag's own. */
  rule?: string;
  /** Its old name, where it has changed places with another. */
  was?: string;
  condition?: string;
  change: "added" | "removed" | "changed" | "moved";
  /** In words. */
  before?: string;
  after?: string;
  file?: string;
  line?: number;
}

/** A shared condition that holds for all of some users, or for none of them. */
export interface ConditionName {
  name: string;
  holds: boolean;
}

export interface Schedule {
  /** The moves at the first moment that was compared. */
  now: Move[];
  /** Those of `moves` that `now` does not tell in full: all but those that never change, or end at the first step. */
  later: Move[];
  /** The share that has the variant, of the users who get as far as the steps. Where that varies, the most and least. */
  steps: { at: string; variant: string; percent: number; leastPercent?: number }[];
}

export type BreakingReason =
  | { kind: "removed"; renamedTo?: string; reshuffles?: boolean }
  | { kind: "left-flag-set"; flagSetId: string }
  | { kind: "made-private" }
  | { kind: "type"; from: string; to: string; isDisabled?: true }
  /** The moves with `toError` say who. */
  | { kind: "error" }
  | Reshuffle;

/** The `from` of a change of type that only callers who read an integer notice. */
export const INTEGER = "an integer";

/** Of the users for whom `when` holds, `percent` change variant, where the change of shares needs only `needed`. */
export interface Reshuffle {
  kind: "reshuffle";
  when: string;
  percent: number;
  needed: number;
  /** Whether flagd hashes in another way, the split hashes another input, its sides move, or its variants swap values. */
  cause: "flagd" | "input" | "sides" | "values";
  /** The attributes that the split hashed and now hashes, where those differ. */
  inputs?: Record<"from" | "to", string[]>;
}

/** The `when` that holds for every context. */
export const ALWAYS = "always";

/** Of the users for whom `when` holds, `percent` go from one variant to another. Null is the caller's default. */
export interface Move {
  when: string;
  /** What `when` implies of the flag's shared conditions, as they are after the change. */
  conditions?: ConditionName[];
  from: string | null;
  to: string | null;
  percent: number;
  /** A context that moves so. Null where the search finds none, as in a share of one in a million. */
  example: JsonObject | null;
  /** The moment at which the example moves, where the rules read the clock. */
  at?: string;
  /** The attributes that place users in the split, where that is not the targetingKey alone. */
  by?: string[];
  fromValue?: Json;
  toValue?: Json;
  /** Set where `from` or `to` is null because flagd answers with an error. */
  fromError?: true;
  toError?: true;
  /** The percentages of these users that have each of the two variants, before and after. */
  shares: Record<"from" | "to", [before: number, after: number]>;
}

export interface ContextCount {
  total: number;
  moved: number;
  /** The moment at which they were counted, where the rules read the clock. */
  at?: string;
  /** The contexts that reach a split which the evaluator does not reproduce for the flagd version. */
  unpredicted: number;
  moves: { from: string | null; to: string | null; count: number }[];
}

/** The kind of a flag's change. It takes a fraction of the work of the words and examples, which few flags need. */
export interface Verdict extends Pick<
  FlagChange,
  "flag" | "change" | "public" | "joins" | "breaking" | "undecided" | "mayReshuffle"
> {
  movesUsers: boolean;
  /** With `examples: false`, a move may lack its example. */
  explain(options?: { examples: boolean }): FlagChange;
}

/** False only where it is shown that every caller gets what they got before. */
export function mayAffectUsers({ change, breaking, undecided, movesUsers, ...callers }: Verdict): boolean {
  const reachesMore = callers.public === true || callers.joins !== undefined;
  return change !== "changed" || breaking || undecided || movesUsers || reachesMore;
}

/** True for a breaking change, and for an undecided flag with a split, whose users may be reshuffled unseen. */
export function mayBreak({ breaking, mayReshuffle }: Verdict): boolean {
  return breaking || mayReshuffle === true;
}
