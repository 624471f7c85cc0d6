import { nameIn, operatorOf, someCall } from "../calls";
import type { Run } from "../evaluate/iteration";
import { isObject, type Json, type JsonObject } from "../../base/json";
import { FAILURE, attempt, type Result } from "./attribute";
import type { Variable } from "./diagram";
import { attributeOf } from "./expression";

const NEVER_FAIL = new Set(["var", "==", "!=", "===", "!==", "<", "<=", ">", ">=", "!", "!!"]);
const MAY_BE_NULL = new Set(["starts_with", "ends_with", "sem_ver"]);

/**
 * A condition that is not looked into, as a variable whose values are its results. It is taken to be free of all
 * other conditions. That may add regions in which nobody is, so a move under it counts only once an example is found.
 */
export class OpaqueCondition implements Variable {
  readonly results: Result[] = [true, false];
  readonly size: number;

  constructor(
    readonly rule: Json,
    readonly order: number,
    private readonly run: Run,
  ) {
    if (MAY_BE_NULL.has(operatorOf(rule) ?? "")) this.results.push(null);
    const mayFail = (operator: string, operands: Json): boolean =>
      operator === "var"
        ? typeof nameIn(operands) !== "string"
        : !MAY_BE_NULL.has(operator) && !(NEVER_FAIL.has(operator) && Array.isArray(operands));
    if (someCall(rule, mayFail)) this.results.push(FAILURE);
    this.size = this.results.length;
  }

  valueIn(context: JsonObject): number {
    return this.results.indexOf(attempt(() => this.run(this.rule, context)));
  }

  get attributes(): string[] {
    const names = new Set<string | undefined>();
    someCall(this.rule, (operator, operands) => {
      if (operator === "var") names.add(attributeOf(nameIn(operands)));
      if (operator.startsWith("missing")) for (const name of [operands].flat(2)) names.add(attributeOf(name));
      return false;
    });
    return [...names].filter((name) => name !== undefined);
  }

  /** Values that may well change its result. */
  get guesses(): Json[] {
    const near = constantsIn(this.rule).flatMap((value): Json[] =>
      typeof value === "number" ? [value, value + 1, value - 1, value * 2] : [value, `${value}-other`],
    );
    const scalars = [...new Set<Json>([...near, 1, 2, 0, 1000, "other", "1.0.0", "2.0.0", true, false])];
    return [...scalars, ...scalars.map((value) => [value]), [], null];
  }
}

function constantsIn(rule: Json): (string | number)[] {
  if (Array.isArray(rule)) return rule.flatMap(constantsIn);
  if (isObject(rule)) return "var" in rule ? [] : Object.values(rule).flatMap(constantsIn);
  return typeof rule === "string" || typeof rule === "number" ? [rule] : [];
}
