/**
 * Ordered decision diagrams: functions from a context to a value. A branch cuts one variable's range into intervals.
 * Equal functions are the same object, so two rules that only differ in how they are written give one diagram.
 */
import type { Budget } from "./budget";

export interface Variable {
  /** Variables with a lower order stand nearer the root. */
  readonly order: number;
  /** Its values are the whole numbers below this. */
  readonly size: number;
}

export interface Leaf<T> {
  readonly id: number;
  readonly variable: undefined;
  readonly value: T;
}

export interface Branch<T> {
  readonly id: number;
  readonly variable: Variable;
  /** `children[i]` holds from `ends[i - 1]` up to, and without, `ends[i]`. */
  readonly ends: readonly number[];
  readonly children: readonly Diagram<T>[];
}

export type Diagram<T> = Leaf<T> | Branch<T>;

export class Diagrams {
  private readonly nodes = new Map<unknown, Diagram<unknown>>();
  readonly all: Diagram<boolean> = this.leaf("all", true);
  readonly none: Diagram<boolean> = this.leaf("none", false);

  constructor(public budget: Budget) {}

  /** Leaves with one key are one leaf. A key that is text starts with a letter, unlike those of branches. */
  leaf<T>(key: unknown, value: T): Leaf<T> {
    let node = this.nodes.get(key);
    if (!node) this.nodes.set(key, (node = { id: this.nodes.size, variable: undefined, value }));
    return node as Leaf<T>;
  }

  /** Without `ends`, there is one child for each of the variable's values. */
  branch<T>(variable: Variable, children: readonly Diagram<T>[], ends?: readonly number[]): Diagram<T> {
    this.budget.spend(children.length);
    const kept: Diagram<T>[] = [];
    const keptEnds: number[] = [];
    let isOrdered = true;
    for (let index = 0, start = 0; index < children.length; index++) {
      const child = children[index] as Diagram<T>;
      const end = ends ? (ends[index] as number) : index + 1;
      if (end === start) continue;
      if (kept.length === 0 || child !== kept[kept.length - 1]) kept.push(child);
      keptEnds[kept.length - 1] = start = end;
      if (child.variable && child.variable.order <= variable.order) isOrdered = false;
    }
    if (kept.length === 1) return kept[0] as Diagram<T>;
    if (!isOrdered) return this.reorder(variable, kept, keptEnds);

    let key = `${variable.order}`;
    for (let index = 0; index < kept.length; index++) key += ` ${keptEnds[index]}:${kept[index]?.id}`;
    let node = this.nodes.get(key);
    if (!node) this.nodes.set(key, (node = { id: this.nodes.size, variable, ends: keptEnds, children: kept }));
    return node as Diagram<T>;
  }

  /** In each context, the diagram that `next` gives for the operands' values there. */
  flatMap<T, U>(operands: readonly Diagram<T>[], next: (values: T[]) => Diagram<U>): Diagram<U> {
    const decide = (nodes: readonly Diagram<T>[]): Diagram<U> | undefined =>
      nodes.every(isLeaf) ? next(nodes.map(valueOf)) : undefined;
    return decide(operands) ?? this.descend(operands, decide);
  }

  and(a: Diagram<boolean>, b: Diagram<boolean>): Diagram<boolean> {
    return this.descend([a, b], ([left, right]) => {
      if (left === this.none || right === this.all) return left;
      return right === this.none || left === this.all ? right : undefined;
    });
  }

  not(set: Diagram<boolean>): Diagram<boolean> {
    return this.where(set, (node) => (node.variable ? undefined : !node.value));
  }

  /** The contexts that lead to a node which `holds`. Undefined means that it is too early to tell. */
  where<T>(root: Diagram<T>, holds: (node: Diagram<T>) => boolean | undefined): Diagram<boolean> {
    return this.descend([root], ([node]) => {
      const verdict = holds(node as Diagram<T>);
      return verdict === undefined ? undefined : verdict ? this.all : this.none;
    });
  }

  /** A branch whose children hold its own variable, or one that belongs above it. */
  private reorder<T>(variable: Variable, children: Diagram<T>[], ends: number[]): Diagram<T> {
    const distinct = [...new Set(children)];
    const positions = new Map(distinct.map((child, index) => [child, this.leaf(`position ${index}`, index)]));
    const selector = this.branch(
      variable,
      children.map((child) => positions.get(child) as Leaf<number>),
      ends,
    );
    return this.descend<unknown, T>([selector, ...distinct], ([head, ...rest]) =>
      head?.variable ? undefined : (rest[head?.value as number] as Diagram<T>),
    );
  }

  /** Walks the operands down together, until `decide` gives a result. */
  private descend<T, U>(
    nodes: readonly Diagram<T>[],
    decide: (nodes: readonly Diagram<T>[]) => Diagram<U> | undefined,
    known: Map<number | string, Diagram<U>> = new Map(),
  ): Diagram<U> {
    this.budget.spend(nodes.length);
    let key: number | string = (nodes[0] as Diagram<T>).id;
    for (let index = 1; index < nodes.length; index++) key = `${key} ${(nodes[index] as Diagram<T>).id}`;
    let result = known.get(key) ?? decide(nodes);
    if (!result) {
      const variable = topVariable(nodes);
      const children: Diagram<U>[] = [];
      const ends: number[] = [];
      for (let start = 0; start < variable.size;) {
        let end = variable.size;
        const below: Diagram<T>[] = [];
        for (let index = 0; index < nodes.length; index++) {
          const node = nodes[index] as Diagram<T>;
          if (node.variable === variable) {
            const edge = edgeAt(node, start);
            end = Math.min(end, node.ends[edge] as number);
            below.push(node.children[edge] as Diagram<T>);
          } else below.push(node);
        }
        children.push(this.descend(below, decide, known));
        ends.push((start = end));
      }
      result = this.branch(variable, children, ends);
    }
    known.set(key, result);
    return result;
  }
}

function isLeaf<T>(node: Diagram<T>): node is Leaf<T> {
  return node.variable === undefined;
}

function valueOf<T>(leaf: Leaf<T>): T {
  return leaf.value;
}

function topVariable(nodes: readonly Diagram<unknown>[]): Variable {
  let top: Variable | undefined;
  for (const { variable } of nodes) if (variable && (!top || variable.order < top.order)) top = variable;
  return top as Variable;
}

function edgeAt({ ends }: Branch<unknown>, value: number): number {
  let low = 0;
  for (let high = ends.length - 1; low < high;) {
    const middle = (low + high) >>> 1;
    if ((ends[middle] as number) <= value) low = middle + 1;
    else high = middle;
  }
  return low;
}

export function childAt<T>(branch: Branch<T>, value: number): Diagram<T> {
  return branch.children[edgeAt(branch, value)] as Diagram<T>;
}

/** The nodes at which a walk from the root stops, in the order of the variables' values. */
export function nodesAt<T>(root: Diagram<T>, stops: (node: Branch<T>) => boolean): Diagram<T>[] {
  const seen = new Set<Diagram<T>>();
  const found: Diagram<T>[] = [];
  const visit = (node: Diagram<T>): void => {
    if (seen.has(node)) return;
    seen.add(node);
    if (!node.variable || stops(node)) found.push(node);
    else node.children.forEach(visit);
  };
  visit(root);
  return found;
}

/** The first way through a set that is not empty: each variable on it, with its value. */
export function firstPath(set: Diagram<boolean>): Map<Variable, number> {
  const path = new Map<Variable, number>();
  for (let node = set; node.variable;) {
    const index = node.children.findIndex((child) => child.variable ?? child.value);
    path.set(node.variable, node.ends[index - 1] ?? 0);
    node = node.children[index] as Diagram<boolean>;
  }
  return path;
}
