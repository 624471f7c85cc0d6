/** Restates one attribute's searches in terms of groups of members, and of tests of its start, its end and its type. */
import { groupBy } from "../../base/group-by";
import type { Json } from "../../base/json";
import type { AttributeTest } from "./attribute-test";
import type { Expression } from "./expression";
import { ALL, SOME, type Member, type MemberGroup, type Search } from "./search";

export interface GroupedSearches {
  /** The tests of the attribute itself that the searches need: of its start, its end and its type. */
  tests: AttributeTest[];
  groups: MemberGroup[];
  /** For each search in turn, what it comes to, and the groups in that. */
  meanings: { expression: Expression; groups: MemberGroup[] }[];
}

/** Where the attribute `mayBeText`, a search that takes only a list also tests its type. */
export function groupSearches(searches: readonly Search[], mayBeText: boolean): GroupedSearches {
  const { attribute } = searches[0] as Search;
  const tests = new Set<AttributeTest>();
  const groups: MemberGroup[] = [];
  const uses = searches.map(() => ({ operands: [] as Expression[], groups: [] as MemberGroup[] }));
  const use = (test: AttributeTest): Expression => (tests.add(test), { kind: "test", test });

  for (const alike of partsByUse(searches)) {
    const { place, searchedBy } = alike[0] as PartUse;
    const members = alike.map(({ member }) => member);
    if (place === "start" || place === "end") {
      const test = use(affixTest(attribute, place, members));
      for (const index of searchedBy) uses[index]?.operands.push(test);
      continue;
    }
    const needsAll = (index: number): boolean => members.length > 1 && searches[index]?.needs === "all";
    const group = { attribute, members, countsAll: searchedBy.some(needsAll) };
    groups.push(group);
    for (const index of searchedBy) {
      uses[index]?.operands.push({ kind: "members", group, least: needsAll(index) ? ALL : SOME });
      uses[index]?.groups.push(group);
    }
  }

  const isList = typeTest(attribute, "a list", Array.isArray);
  const isText = typeTest(attribute, "text", (value) => typeof value === "string");
  const meanings = searches.map(({ rule, place, parts, needs }, index) => {
    const { operands, groups: used } = uses[index] as (typeof uses)[number];
    const constant = (value: Json): Expression => ({ kind: "constant", value });
    const choose = (...branches: Expression[]): Expression => ({ kind: "if", rule, operands: branches });
    let expression: Expression = { kind: needs === "all" ? "and" : "or", rule, operands };
    if (parts.length === 0) expression = constant(needs === "all");
    if (place === "list" && (mayBeText || parts.length === 0)) {
      expression = choose(use(isList), expression, constant(false));
    }
    if (needs === "none") expression = choose(expression, constant(false), constant(true));
    // flagd fails when it looks for a number in a text.
    if (place === "inside" && mayBeText && typeof parts[0] === "number") {
      expression = choose(use(isText), { kind: "failure" }, expression);
    }
    return { expression, groups: used };
  });
  return { tests: [...tests], groups, meanings };
}

interface PartUse {
  place: "start" | "end" | "inside";
  member: Member;
  /** The indexes of the searches that name it. */
  searchedBy: number[];
}

/** The parts, with those together that the same searches name. */
function partsByUse(searches: readonly Search[]): Iterable<PartUse[]> {
  const uses = new Map<string, PartUse>();
  searches.forEach((search, index) => {
    const place = search.place === "list" ? "inside" : search.place;
    for (const part of new Set(search.parts)) {
      const isLoose = search.place === "inside" && typeof part === "number";
      const key = `${place} ${isLoose} ${typeof part} ${part}`;
      if (!uses.has(key)) uses.set(key, { place, member: { part, isLoose }, searchedBy: [] });
      uses.get(key)?.searchedBy.push(index);
    }
  });
  // A text that holds one part may hold another with it, so a group of which a text needs all takes in no such part.
  const everyPart = [...uses.values()].map(({ member }) => member.part).join("\0");
  const needsAllInText = (index: number): boolean =>
    searches[index]?.place === "inside" && searches[index].needs === "all";
  const isAlone = ({ member: { part }, searchedBy }: PartUse): boolean =>
    searchedBy.some(needsAllInText) && everyPart.indexOf(`${part}`) !== everyPart.lastIndexOf(`${part}`);
  return groupBy([...uses.values()], (use) => (isAlone(use) ? use : use.searchedBy.join())).values();
}

function affixTest(attribute: string, place: "start" | "end", members: Member[]): AttributeTest {
  const parts = members.map(({ part }) => part as string);
  const has = (text: string): boolean =>
    parts.some((part) => (place === "start" ? text.startsWith(part) : text.endsWith(part)));
  return {
    attribute,
    rule: null,
    run: (value) => (typeof value === "string" ? has(value) : null),
    width: parts.length,
    affixes: { place, parts },
    words:
      parts.length === 1
        ? { holds: `${place}s with`, fails: `does not ${place} with`, operand: parts }
        : { holds: `${place}s with one of`, fails: `${place}s with none of`, operand: parts },
  };
}

export function typeTest(attribute: string, type: string, run: (value: Json) => boolean): AttributeTest {
  return { attribute, rule: null, run, words: { holds: `is ${type}`, fails: `is not ${type}` } };
}
