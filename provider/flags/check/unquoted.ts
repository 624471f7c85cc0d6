/** Finds unquoted YAML keys and values in what is delivered. Other fields, such as a date in `expires`, do no harm. */
import { child, type Place } from "../model";
import type { Written } from "../read/flag-documents";
import { membersOf, nodeAt, type Node, type Spellings } from "../read/tree";
import { FLAGD_FIELDS, SET_FIELDS } from "../flag-fields";

const READ_FIELDS = new Set<string | undefined>(["key", ...FLAGD_FIELDS, ...SET_FIELDS]);

type Visitor = (spelling: string, isKey: boolean, node: Node, place: Place) => void;
type Search = (written: Written, visitor: Visitor) => void;

/** A search for the spellings that match. Each is tested once for a text, which may hold thousands of manifests. */
export function unquotedSearch(matches: (spelling: string, isKey: boolean) => boolean): Search {
  const known = new WeakMap<Spellings, Spellings>();
  return (written, visitor) => {
    const { unquoted } = written.source.stream;
    if (!unquoted) return;
    const wanted = known.get(unquoted) ?? {
      keys: new Set([...unquoted.keys].filter((spelling) => matches(spelling, true))),
      values: new Set([...unquoted.values].filter((spelling) => matches(spelling, false))),
    };
    known.set(unquoted, wanted);
    if (wanted.keys.size + wanted.values.size > 0) walk(written, wanted, visitor);
  };
}

function walk({ source, at }: Written, { keys, values }: Spellings, visitor: Visitor): void {
  const visit = (node: Node, parent: Place | undefined, step: string | number, depthInFlags: number): void => {
    const { plain, plainKey, members } = node;
    if (plainKey !== undefined && keys.has(plainKey)) visitor(plainKey, true, node, child(parent, step));
    if (plain !== undefined && values.has(plain)) visitor(plain, false, node, child(parent, step));
    if (!members) return;
    const place = child(parent, step);
    let index = 0;
    for (const member of membersOf(node)) {
      if (depthInFlags !== 1 || READ_FIELDS.has(member.key))
        visit(member, place, member.key ?? index++, depthInFlags + 1);
    }
  };
  for (const member of membersOf(nodeAt(source.tree(), at))) {
    const { key = "" } = member;
    if (["flags", "$evaluators", "conditions", "metadata"].includes(key))
      visit(member, undefined, key, key === "flags" ? 0 : 2);
  }
}
