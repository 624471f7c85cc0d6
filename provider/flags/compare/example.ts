/** Finds contexts that lie in a region, and users among them who stand at the right places in its splits. */
import { CLOCK } from "../calls";
import { getOwn, isObject, setOwn, type Json, type JsonObject } from "../../base/json";
import { Attribute } from "./attribute";
import { TARGETING_KEY } from "./attribute-test";
import { childAt, firstPath, type Diagram, type Leaf } from "./diagram";
import { placeOf, type HashLine } from "./hash-line";
import type { OpaqueCondition } from "./opaque-condition";
import type { Dimension, Space } from "./space";

/** The most contexts that are tried for one opaque condition. A flag has ten times as many in all. */
const MAX_GUESSES = 1000;

/** Users are numbered with six digits, so that the bytes around the number never change. */
const [FIRST_USER, LAST_USER] = [100_000, 999_999];

/** A context by its attributes' full names, with the clock among them. Null is a missing attribute. */
export type Values = ReadonlyMap<string, Json>;

export class ExampleFinder {
  /** The users and the contexts that may still be tried, for all of a flag's moves together. */
  private tries = 2_000_000;
  private guesses = 10 * MAX_GUESSES;

  constructor(
    private readonly space: Space,
    private readonly flagKey: string,
    private readonly now: number,
  ) {}

  /** A context in the region. Undefined where none is found that gives its opaque conditions their results. */
  contextIn(region: Diagram<boolean>): Values | undefined {
    const path = firstPath(region) as Map<Dimension, number>;
    let values: Values | undefined = new Map(this.start(path));
    const met: [Dimension, number][] = [];
    // Attributes come before opaque conditions on every path.
    for (const step of path) {
      met.push(step);
      if (values && !(step[0] instanceof Attribute)) values = this.satisfy(step[0], values, met);
    }
    return values;
  }

  /**
   * Offers users like the given one to `accept`, each with the leaf that the splits give them, until every wanted
   * leaf has one that is accepted.
   */
  findUsers<T>(
    splits: Diagram<T>,
    lines: readonly HashLine[],
    like: Values,
    wanted: Set<Leaf<T>>,
    accept: (leaf: Leaf<T>, user: Values) => boolean,
  ): void {
    const names = [...new Set(lines.flatMap((line) => line.attributes))];
    const varied = new Map(names.map((name) => [name, this.varier(name, names, like)]));
    const valueOf = (name: string, user: number): string => varied.get(name)?.(user) as string;
    const frames = new Map(lines.map((line) => [line, frameOf(line, valueOf)]));

    for (let user = FIRST_USER; user <= LAST_USER && wanted.size > 0 && this.tries-- > 0; user++) {
      let node = splits;
      while (node.variable) node = childAt(node, placeOf(frames.get(node.variable as HashLine)?.join(`${user}`) ?? ""));
      if (!wanted.has(node)) continue;
      const values = new Map([...like, ...names.map((name) => [name, valueOf(name, user)] as const)]);
      if (accept(node, values)) wanted.delete(node);
      // Trying a user on both rules costs about as much as this many hashes.
      else this.tries -= 1000;
      if (lines.length === 0) break;
    }
  }

  isIn(region: Diagram<boolean>, values: Values): boolean {
    const data = this.dataOf(values);
    let node = region;
    while (node.variable) {
      const value = (node.variable as Dimension).valueIn(data);
      if (value === undefined) return false;
      node = childAt(node, value);
    }
    return node.value;
  }

  private *start(path: Map<Dimension, number>): Iterable<[string, Json]> {
    if (!path.has(this.space.attributes.get(TARGETING_KEY) as Attribute)) yield [TARGETING_KEY, "user-1"];
    for (const [dimension, index] of path) {
      if (dimension instanceof Attribute) yield [dimension.name, dimension.classes[index]?.witnesses[0].value ?? null];
    }
  }

  /** Tries other values for the attributes that the condition reads, until all that is `met` holds. */
  private satisfy(condition: OpaqueCondition, start: Values, met: [Dimension, number][]): Values | undefined {
    const { guesses } = condition;
    const pools = condition.attributes.map((name): [string, Json[]] => {
      const witnesses = this.space.attributes.get(name)?.classes.flatMap((each) => each.witnesses) ?? [];
      const pool = [...(start.has(name) ? [start.get(name) as Json] : []), ...witnesses.map(({ value }) => value)];
      return [
        name,
        [...pool, ...guesses, ...(name === CLOCK ? [this.now] : [])].filter((value) => this.fits(name, value)),
      ];
    });
    const count = pools.reduce((product, [, pool]) => product * pool.length, 1);
    for (let guess = 0; guess < Math.min(count, MAX_GUESSES) && this.guesses-- > 0; guess++) {
      const values = new Map(start);
      let rest = guess;
      for (const [name, pool] of pools) {
        values.set(name, pool[rest % pool.length] as Json);
        rest = Math.floor(rest / pool.length);
      }
      const data = this.dataOf(values);
      if (met.findLast(([dimension, value]) => dimension.valueIn(data) !== value) === undefined) return values;
    }
    return undefined;
  }

  private fits(name: string, value: Json): boolean {
    if (name === CLOCK) return Number.isInteger(value) && (value as number) >= this.now;
    return name !== TARGETING_KEY || (typeof value === "string" && value !== "");
  }

  /** The attribute's value for each numbered user. No two attributes get the same, which would tie their lines. */
  private varier(name: string, names: string[], like: Values): (user: number) => string {
    const stem = name === TARGETING_KEY ? "user-" : names.length === 1 ? "id-" : `id${names.indexOf(name) + 1}-`;
    const attribute = this.space.attributes.get(name);
    if (!attribute) return (user) => `${stem}${user}`;
    const index = attribute.classOf(like.get(name) ?? null) ?? -1;
    const shapes = attribute.classes[index]?.witnesses.flatMap(({ vary }) => vary ?? []) ?? [];
    const shape = shapes.find((vary) => attribute.classOf(vary(`${stem}${FIRST_USER}`)) === index) ?? String;
    return (user) => shape(`${stem}${user}`);
  }

  private dataOf(values: Values): JsonObject {
    return { ...toContext(values), $flagd: { flagKey: this.flagKey, timestamp: values.get(CLOCK) ?? this.now } };
  }
}

/** The bytes around each place where the user's number stands. */
function frameOf(line: HashLine, valueOf: (name: string, user: number) => string): string[] {
  const [low, high] = [FIRST_USER, LAST_USER].map((user) => line.bytesFor((name) => valueOf(name, user))) as [
    string,
    string,
  ];
  const frame: string[] = [];
  let start = 0;
  for (let index = 0; index < low.length; index++) {
    if (low[index] === high[index]) continue;
    frame.push(low.slice(start, index));
    start = index + `${FIRST_USER}`.length;
    index = start - 1;
  }
  return [...frame, low.slice(start)];
}

/** The context as a caller sends it: `user.plan` is an object's member, and the clock is flagd's own. */
export function toContext(values: Values): JsonObject {
  const context: JsonObject = {};
  for (const [name, value] of values) {
    if (value === null || name === CLOCK) continue;
    const steps = name.split(".");
    let holder = context;
    for (const step of steps.slice(0, -1)) {
      const inner = getOwn(holder, step);
      const copy = isObject(inner) ? { ...inner } : {};
      setOwn(holder, step, copy);
      holder = copy;
    }
    const last = steps.at(-1) as string;
    if (!isObject(getOwn(holder, last))) setOwn(holder, last, value);
  }
  return context;
}
