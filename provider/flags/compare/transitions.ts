/** One diagram for a flag's change: from each context to what it gets before and after. */
import { isEmptyObject, type Json, type JsonObject } from "../../base/json";
import type { FlagDefinition } from "../model";
import { Diagrams, nodesAt, type Diagram } from "./diagram";
import type { Evaluator } from "./evaluator";
import { readRule } from "./expression";
import { HashLine } from "./hash-line";
import { isServed, transitionOf, type Transition } from "./outcome";
import { RuleDiagram } from "./rule-diagram";
import { drawOf, type Draw } from "./shares";
import { Space } from "./space";

/** The flag before or after. It is undefined where it does not exist. */
interface Side {
  flag: FlagDefinition | undefined;
  flagd: Evaluator;
}

export interface FlagPair {
  key: string;
  sides: [before: Side, after: Side];
  /** In seconds. Unless `isOneMoment`, every later time is compared too. */
  now: number;
  isOneMoment: boolean;
}

export interface Transitions {
  diagrams: Diagrams;
  space: Space;
  root: Diagram<Transition>;
  draws: Draw[];
  /** The lines that each side's splits use. */
  lines: [before: Set<HashLine>, after: Set<HashLine>];
}

/** Throws Undecided past the bound on the work. With `mistyped`, attributes also take types that no rule expects. */
export function buildTransitions({ key, sides, now, isOneMoment }: FlagPair, mistyped: boolean = false): Transitions {
  const before = sides[0];
  const after = sides[1];
  const { run } = after.flagd;
  const diagrams = new Diagrams();
  const $flagd: JsonObject = isOneMoment ? { flagKey: key, timestamp: now } : { flagKey: key };
  const scope = { run, $flagd, variants: [before.flag?.variants ?? {}, after.flag?.variants ?? {}], tests: new Map() };
  const oldRule = readRule(ruleOf(before.flag), scope);
  const newRule = readRule(ruleOf(after.flag), scope);
  const space = new Space([oldRule, newRule], run, { mistyped, now, budget: diagrams.budget });

  const oldDiagram = new RuleDiagram(diagrams, space, key, before.flagd);
  const newDiagram = new RuleDiagram(diagrams, space, key, after.flagd);
  const root = diagrams.flatMap([oldDiagram.build(oldRule), newDiagram.build(newRule)], (results) => {
    const transition = transitionOf(results, before.flag, after.flag);
    const { before: from, after: to, undecided } = transition;
    return diagrams.leaf(
      `move ${JSON.stringify([from.variant, from.isError, to.variant, to.isError, undecided])}`,
      transition,
    );
  });
  const draws = nodesAt(root, isDraw).map((splits) => drawOf(splits, diagrams.budget));
  return { diagrams, space, root, draws, lines: [oldDiagram.lines, newDiagram.lines] };
}

export function isDraw({ variable }: Diagram<Transition>): boolean {
  return !variable || variable instanceof HashLine;
}

/** Null, which means the default variant, where no rule runs. */
export function ruleOf(flag: FlagDefinition | undefined): Json {
  const rule = isServed(flag) ? (flag.targeting ?? null) : null;
  return isEmptyObject(rule) ? null : rule;
}
