/** Guesses how many users a region holds, only to put the widest moves first. No number from here is shown. */
import { CLOCK } from "../calls";
import { Attribute, type ValueClass } from "./attribute";
import type { Diagram, Variable } from "./diagram";
import { Membership } from "./membership";
import { NONE } from "./search";

/** The weight of one named value, and of a part that a rule looks for, against 1 for all other values. */
const [NAMED, SEARCHED] = [1e-4, 1e-2];

/** A fraction of all users, at the time when the region is widest. */
export function breadthOf(region: Diagram<boolean>): number {
  const known = new Map<Diagram<boolean>, number>();
  const visit = (node: Diagram<boolean>): number => {
    if (!node.variable) return Number(node.value);
    const { variable, ends, children } = node;
    const below = children.map((child) => known.get(child) ?? visit(child));
    const sums = sumsOf(variable);
    const sum = (start: number, end: number = variable.size): number => (sums[end] as number) - (sums[start] as number);
    const breadth =
      variable instanceof Attribute && variable.name === CLOCK
        ? below.reduce((most, each) => Math.max(most, each))
        : below.reduce((total, each, index) => total + each * sum(ends[index - 1] ?? 0, ends[index]), 0) / sum(0);
    known.set(node, breadth);
    return breadth;
  };
  return visit(region);
}

const sumsByVariable = new WeakMap<Variable, number[]>();

/** For each of the variable's values, and for its size, the weight of all values before it. */
function sumsOf(variable: Variable): number[] {
  let sums = sumsByVariable.get(variable);
  if (sums) return sums;
  sumsByVariable.set(variable, (sums = [0]));
  for (let value = 0; value < variable.size; value++) sums.push((sums[value] as number) + weightOf(variable, value));
  return sums;
}

function weightOf(variable: Variable, value: number): number {
  if (!(variable instanceof Attribute)) return variable instanceof Membership && value !== NONE ? SEARCHED : 1;
  const { listed, results } = variable.classes[value] as ValueClass;
  if (listed) return NAMED * listed.length;
  return variable.tests.some((test, position) => test.affixes && results[position] === true) ? SEARCHED : 1;
}
