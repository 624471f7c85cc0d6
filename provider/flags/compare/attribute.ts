import { lookUp } from "../evaluate/operators";
import { RuleError } from "../evaluate/values";
import type { Json, JsonObject } from "../../base/json";
import type { AttributeTest } from "./attribute-test";
import type { Budget } from "./budget";
import type { Variable } from "./diagram";
import type { Witness } from "./witnesses";

/** The result of a rule on which flagd fails. */
export const FAILURE = Symbol("failure");
export type Result = Json | typeof FAILURE;

export function attempt(compute: () => Json): Result {
  try {
    return compute();
  } catch (error) {
    if (error instanceof RuleError) return FAILURE;
    throw error;
  }
}

/** The values of an attribute that no test tells apart. */
export interface ValueClass {
  witnesses: [Witness, ...Witness[]];
  /** Each test's result. */
  results: Result[];
  /** Its values, where they can be listed. */
  listed?: Json[];
}

/** The classes into which tests cut an attribute's values. */
export class Classes {
  readonly all: ValueClass[] = [];
  private readonly indexes = new Map<string, number>();
  /** The values that are a class each, whatever the tests say. */
  private readonly singled = new Set<Json>([null]);

  constructor(
    readonly tests: readonly AttributeTest[],
    candidates: readonly Witness[],
    isHashed: boolean,
    budget: Budget,
  ) {
    const witnesses = new Map<Json, Witness>();
    for (const witness of candidates) {
      if (!witnesses.has(witness.value)) witnesses.set(witness.value, witness);
      // A named user has one place in a split, not a share of it.
      if (isHashed && witness.role === "named") this.singled.add(witness.value);
    }
    budget.spend(witnesses.size * tests.reduce((sum, { width = 1 }) => sum + width, 0));
    for (const witness of witnesses.values()) {
      const results = this.resultsFor(witness.value);
      const signature = this.signatureOf(witness.value, results);
      const index = this.indexes.get(signature);
      if (index !== undefined) this.all[index]?.witnesses.push(witness);
      else this.indexes.set(signature, this.all.push({ witnesses: [witness], results }) - 1);
    }
    for (const each of this.all) each.listed = listOf(each.witnesses);
  }

  /** The class of a value; undefined for one of an unexpected type. */
  indexOf(value: Json): number | undefined {
    return this.indexes.get(this.signatureOf(value, this.resultsFor(value)));
  }

  private resultsFor(value: Json): Result[] {
    return this.tests.map((test) => attempt(() => test.run(value)));
  }

  private signatureOf(value: Json, results: Result[]): string {
    if (this.singled.has(value)) return `=${JSON.stringify(value)}`;
    let signature = "";
    results.forEach((result, index) => {
      signature += result === true ? "T" : result === false ? "F" : result === FAILURE ? "!" : JSON.stringify([result]);
      if (this.tests[index]?.domain?.has(value) === false) signature += "?";
    });
    return signature;
  }
}

/** An attribute of the context, as a variable whose values are its classes. */
export class Attribute implements Variable {
  readonly classes: readonly ValueClass[];
  readonly tests: readonly AttributeTest[];
  readonly size: number;

  constructor(
    readonly name: string,
    readonly order: number,
    private readonly table: Classes,
  ) {
    this.classes = table.all;
    this.tests = table.tests;
    this.size = table.all.length;
  }

  /** The class of a value; undefined for one of an unexpected type. */
  classOf(value: Json): number | undefined {
    return this.table.indexOf(value);
  }

  valueIn(context: JsonObject): number | undefined {
    return this.classOf(lookUp(this.name, context));
  }
}

function listOf(witnesses: Witness[]): Json[] | undefined {
  if (witnesses.some(({ role }) => role === "open")) return undefined;
  const named = witnesses.filter(({ role }) => role === "named");
  return (named.length > 0 ? named : witnesses).map(({ value }) => value);
}
