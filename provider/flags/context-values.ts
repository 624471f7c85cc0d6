/** Writes a deployment's `contextValues` into rules, so that a comparison sees what flagd serves. */
import type { Json, JsonObject } from "../base/json";
import { nameIn, operatorOf } from "./calls";

/** The attributes that flagd adds to every request. They win over the caller's own. */
export interface StaticContext {
  /** Pairs and not a map, as Pulumi drops a stored key that starts with two underscores. */
  values: [attribute: string, value: string][];
  /** The attributes of `headerToContextMappings`. A header wins over the static value. */
  fromHeaders: string[];
}

/** A rule that answers, with no static context, as the given one does with it. */
export function withStaticContext(rule: Json, { values, fromHeaders }: StaticContext): Json {
  const fixed = new Map(values);
  const isPresent = (name: Json): boolean => typeof name === "string" && !name.includes(".") && fixed.has(name);

  function attribute(call: JsonObject): Json | undefined {
    const name = nameIn(call.var as Json);
    // flagd reads `a.b` as a path, so no dotted key is ever found, and a string has no fields.
    const [first = "", ...path] = typeof name === "string" ? name.split(".") : [];
    const value = fixed.get(first);
    if (value === undefined) return undefined;
    if (path.length > 0) return Array.isArray(call.var) ? visit(call.var[1] ?? null) : null;
    return fromHeaders.includes(first) ? { var: [first, value] } : value;
  }

  function visit(node: Json): Json {
    if (Array.isArray(node)) return node.map(visit);
    const operator = operatorOf(node);
    if (operator === undefined) return node;
    const operands = (node as JsonObject)[operator] as Json;
    const constant = operator === "var" ? attribute(node as JsonObject) : undefined;
    if (constant !== undefined) return constant;
    if (operator === "missing" && [operands].flat().some(isPresent)) {
      return { missing: [operands].flat().filter((name) => !isPresent(name)) };
    }
    const [count, names] = operator === "missing_some" && Array.isArray(operands) ? operands : [];
    if (typeof count === "number" && Array.isArray(names)) {
      const absent = names.filter((name) => !isPresent(name));
      return { missing_some: [Math.max(0, count - (names.length - absent.length)), absent] };
    }
    return { [operator]: visit(operands) };
  }

  return fixed.size === 0 ? rule : visit(rule);
}
