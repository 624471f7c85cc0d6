import { CLOCK } from "../calls";
import type { Run } from "../evaluate/iteration";
import { canonicalJson, type Json } from "../../base/json";
import { Attribute } from "./attribute";
import { TARGETING_KEY, type AttributeTest } from "./attribute-test";
import { Undecided } from "./budget";
import type { Expression } from "./expression";
import { HashLine, type HashInput } from "./hash-line";
import { OpaqueCondition } from "./opaque-condition";
import type { WitnessOptions } from "./witnesses";

/** Diagrams are walked by recursion, one level for each variable. */
const MAX_VARIABLES = 500;

/** What a region of contexts is cut by. */
export type Dimension = Attribute | OpaqueCondition;

/** The variables of two rules: the attributes and opaque conditions that cut contexts into regions, then the lines. */
export class Space {
  readonly attributes = new Map<string, Attribute>();
  private readonly positions = new Map<AttributeTest, number>();
  private readonly opaque = new Map<string, OpaqueCondition>();
  private readonly lines = new Map<string, HashLine>();

  constructor(
    expressions: readonly Expression[],
    private readonly run: Run,
    options: WitnessOptions,
  ) {
    const { tests, hashed } = survey(expressions);
    const add = (all: AttributeTest[], name: string): void => {
      const family = name === CLOCK ? "number" : all.find((test) => test.family)?.family;
      const kept = all.filter((test) => !test.family || test.family === family);
      kept.forEach((test, position) => this.positions.set(test, position));
      this.attributes.set(name, new Attribute(name, this.nextOrder(), kept, hashed.has(name), options));
    };
    // With the clock at the root, moves are listed by date.
    const clockTests = tests.get(CLOCK);
    if (clockTests) add(clockTests, CLOCK);
    tests.delete(CLOCK);
    tests.forEach(add);
  }

  /** Whether someone is in every region. An opaque condition, or `user` beside `user.plan`, may make an empty one. */
  get isExact(): boolean {
    const names = [...this.attributes.keys()];
    const isInside = (name: string): boolean =>
      name.includes(".") && names.some((other) => name.startsWith(`${other}.`));
    return this.opaque.size === 0 && !names.some(isInside);
  }

  /** Where the test's results stand in its attribute's classes. Undefined for one of a second family. */
  positionOf(test: AttributeTest): number | undefined {
    return this.positions.get(test);
  }

  opaqueCondition(rule: Json): OpaqueCondition {
    const key = canonicalJson(rule);
    let condition = this.opaque.get(key);
    if (!condition) this.opaque.set(key, (condition = new OpaqueCondition(rule, this.nextOrder(), this.run)));
    return condition;
  }

  line(input: HashInput): HashLine {
    const key = JSON.stringify([input.isCbor, input.flagKey, input.template]);
    let line = this.lines.get(key);
    if (!line) this.lines.set(key, (line = new HashLine(input, MAX_VARIABLES + this.nextOrder())));
    return line;
  }

  private nextOrder(): number {
    const order = this.attributes.size + this.opaque.size + this.lines.size;
    if (order < MAX_VARIABLES) return order;
    throw new Undecided(`its rules depend on over ${MAX_VARIABLES} attributes, computed conditions and splits`);
  }
}

function survey(expressions: readonly Expression[]): { tests: Map<string, AttributeTest[]>; hashed: Set<string> } {
  const tests = new Map<string, AttributeTest[]>();
  const hashed = new Set<string>();
  const seen = new Set<AttributeTest>();
  const testsOf = (name: string): AttributeTest[] => tests.get(name) ?? (tests.set(name, []).get(name) as []);
  const visit = (expression: Expression): void => {
    if (expression.kind === "test") {
      if (!seen.has(expression.test)) testsOf(expression.test.attribute).push(expression.test);
      seen.add(expression.test);
    } else if (expression.kind === "hashed") {
      hashed.add(expression.attribute);
      if (expression.attribute !== TARGETING_KEY) testsOf(expression.attribute);
    } else if ("operands" in expression) {
      // Before v0.18.0, a split whose own input is missing falls back to the targetingKey.
      if (expression.kind === "split") hashed.add(TARGETING_KEY);
      expression.operands.forEach(visit);
    }
  };
  expressions.forEach(visit);
  return { tests, hashed };
}
