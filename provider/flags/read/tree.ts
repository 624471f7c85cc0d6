import type { Code } from "../codes";
import type { Json, Path } from "../../base/json";
import { MAX_DEPTH } from "../limits";

/** A value as it was written. Both parsers give a tree of these. */
export interface Node {
  value: Json;
  /** Where it starts in the text; in a mapping, where its key does. */
  offset: number;
  key?: string;
  /** In the order of the text, repeated keys and YAML's `<<` included. */
  members?: Node[];
  /** The spelling of a YAML value, and of its key, that has no quotes. */
  plain?: string;
  plainKey?: string;
  /** An alias has the members of its anchor. */
  isAlias?: boolean;
  hasUnknownTag?: boolean;
}

export interface Parsed {
  values: Json[];
  /** The tree of each value. */
  roots(): Node[];
  /** False when no key is repeated, no tag is unknown and JSON is strict, which spares the searches for those. */
  isSuspect: boolean;
  /** The distinct spellings of YAML's unquoted scalars, which spare most files the walks in search of one. */
  unquoted?: Spellings;
}

export type Spellings = Record<"keys" | "values", Set<string>>;

/** Ends the reading of a text. */
export class ReadError extends Error {
  constructor(
    readonly code: Code,
    message: string,
    readonly offset?: number,
  ) {
    super(message);
  }
}

export function tooDeep(offset?: number): ReadError {
  const message = `Objects and lists are nested more than ${MAX_DEPTH} deep, which is the limit. Flatten them: one "if" takes any number of condition and result pairs.`;
  return new ReadError("nesting-too-deep", message, offset);
}

/** The values that have a YAML anchor, and so are templates for others rather than something misplaced. */
export const anchored = new WeakSet<object>();

const indexes = new WeakMap<Node[], Map<string | number, Node>>();

/** The node at `path`, or its nearest ancestor that exists. */
export function nodeAt(node: Node, [step, ...rest]: Path): Node {
  const member = step === undefined ? undefined : indexOf(node).get(step);
  return member ? nodeAt(member, rest) : node;
}

/** The members that count: with those of a `<<` in its place. */
export function membersOf({ members = [] }: Node): Node[] {
  if (!members.some(isMerge)) return members;
  const sources = members.filter(isMerge).flatMap((each) => (Array.isArray(each.value) ? (each.members ?? []) : each));
  const all = [...sources.reverse().flatMap((source) => [...indexOf(source).values()]), ...members];
  return [...new Map(all.filter((each) => !isMerge(each)).map((each) => [each.key, each])).values()];
}

export const isMerge = ({ plainKey }: Node): boolean => plainKey === "<<";

function indexOf(node: Node): Map<string | number, Node> {
  const { members = [] } = node;
  const index = indexes.get(members) ?? new Map(membersOf(node).map((member, at) => [member.key ?? at, member]));
  indexes.set(members, index);
  return index;
}
