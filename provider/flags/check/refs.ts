import { getOwn, isObject, setOwn, type Json, type JsonObject } from "../../base/json";
import { MAX_DEPTH, MAX_INPUT_BYTES } from "../limits";
import { child, type Place, type Report } from "../model";
import { chooseFrom, quote } from "../../base/wording";

/** An evaluator with its own `$ref`s inlined, and what each use of it adds. */
interface Expansion {
  value: Json;
  size: number;
  depth: number;
}

export const CONDITIONS = child(undefined, "conditions");

/** Thrown once a limit has been reported: nothing after it is worth the time. */
export class LimitReached extends Error {}

/**
 * Inlines `{"$ref": name}` wherever it stands, as flagd does. Uses of an evaluator share one value, so the size is
 * counted without being built. A `$ref` that does not resolve is left in place for the rule checks to report.
 */
export class Evaluators {
  readonly names: string[];
  private readonly expansions = new Map<string, Expansion>();
  private readonly origins = new Map<Json, Place>();
  private readonly aliases = new Map<Json, Json>();
  private readonly open: string[] = [];
  private size = 0;
  private deepest = 0;

  constructor(
    private readonly definitions: JsonObject,
    private readonly place: Place,
    /** The set's `conditions`, as flagd rules. */
    private readonly conditions: JsonObject,
    private readonly report: Report,
  ) {
    this.names = Object.keys({ ...definitions, ...conditions });
  }

  has(name: string): boolean {
    return Object.hasOwn(this.definitions, name) || Object.hasOwn(this.conditions, name);
  }

  /** Where an inlined value was written. */
  originOf(value: Json): Place | undefined {
    return this.origins.get(value);
  }

  /** For the value of a condition that only names another: the value of that one. */
  targetOf(value: Json): Json | undefined {
    return this.aliases.get(value);
  }

  /** The mend for a `$ref` to `name`, which no evaluator has. */
  mendFor(name: string): string {
    if (this.names.length === 0)
      return "Add it to conditions or $evaluators, or add the file that has it with `files` or --with.";
    const last = name.slice(name.lastIndexOf("/") + 1);
    return this.has(last) ? `Use the bare name, ${quote(last)}.` : chooseFrom(name, this.names);
  }

  /** `value`, which lies `depth` levels down, with every `$ref` inlined. It is copied only where it changes. */
  inline(value: Json, place: Place, depth: number): Json {
    return this.names.length === 0 ? value : this.expand(value, place, depth);
  }

  /** Each evaluator, inlined. Those that nothing has referred to so far are marked, to be checked on their own. */
  all(): { name: string; value: Json; place: Place; isUsed: boolean }[] {
    return this.names.map((name) => {
      const place = this.placeOf(name);
      const known = this.expansions.get(name);
      const value = known ? known.value : (this.resolve(name, place, 2) as Json);
      return { name, place, value, isUsed: known !== undefined };
    });
  }

  private placeOf(name: string): Place {
    return child(Object.hasOwn(this.conditions, name) ? CONDITIONS : this.place, name);
  }

  private expand(value: Json, place: Place, depth: number): Json {
    this.size += typeof value === "string" ? value.length + 1 : 1;
    if (typeof value !== "object" || value === null) return value;
    const name = refName(value);
    if (name !== undefined && this.has(name)) {
      const resolved = this.resolve(name, place, depth);
      return resolved === undefined ? value : resolved;
    }
    this.reach(depth + 1, place);
    if (Array.isArray(value)) {
      const items = value.map((item, index) => this.expand(item, child(place, index), depth + 1));
      return items.some((item, index) => item !== value[index]) ? items : value;
    }
    let result = value;
    for (const key of Object.keys(value)) {
      this.size += key.length;
      const member = this.expand(value[key] as Json, child(place, key), depth + 1);
      if (member === value[key]) continue;
      if (result === value) result = { ...value };
      setOwn(result, key, member);
    }
    return result;
  }

  private resolve(name: string, use: Place, depth: number): Json | undefined {
    if (this.open.includes(name)) {
      const cycle = [...this.open.slice(this.open.indexOf(name)), name].map(quote).join(" → ");
      const message = `The evaluators ${cycle} form a cycle that never resolves, so flags that reach it fail with PARSE_ERROR. Remove one reference.`;
      // A place inside a condition's flagd rule is none that its author wrote.
      const holder = this.placeOf(this.open.at(-1)!);
      this.report("ref-cycle", holder.parent === CONDITIONS ? holder : use, message);
      return undefined;
    }
    const known = this.expansions.get(name);
    if (known) this.size += known.size;
    const expansion = known ?? this.expandEvaluator(name, use, depth);
    this.reach(depth + expansion.depth, use);
    if (this.size > MAX_INPUT_BYTES) {
      const message = `With every $ref inlined the flags expand to more than 16 MiB, which is the limit. Use fewer $refs inside evaluators, or split the set.`;
      this.report("expansion-too-large", use, message);
      throw new LimitReached();
    }
    return expansion.value;
  }

  private expandEvaluator(name: string, use: Place, depth: number): Expansion {
    const { size, deepest } = this;
    const place = this.placeOf(name);
    // A chain of bare $refs adds no depth to the result, but it does to the call stack.
    if (this.open.push(name) > MAX_DEPTH) this.reach(Infinity, use);
    this.deepest = depth;
    const inlined = this.expand(
      (getOwn(this.conditions, name) ?? getOwn(this.definitions, name)) as Json,
      place,
      depth,
    );
    // A condition that only names another needs a value of its own, to be known by its own name.
    const isAlias = place.parent === CONDITIONS && isObject(inlined) && this.origins.has(inlined);
    const value = isAlias ? { ...inlined } : inlined;
    if (isAlias) this.aliases.set(value, inlined);
    this.open.pop();
    const expansion = { value, size: this.size - size, depth: this.deepest - depth };
    this.deepest = deepest;
    this.expansions.set(name, expansion);
    if (typeof value === "object" && value !== null && !this.origins.has(value)) this.origins.set(value, place);
    return expansion;
  }

  private reach(depth: number, place: Place): void {
    this.deepest = Math.max(this.deepest, depth);
    if (depth <= MAX_DEPTH) return;
    const message = `With every $ref inlined, this is nested more than ${MAX_DEPTH} deep, which is the limit. Flatten the evaluators.`;
    this.report("nesting-too-deep", place, message);
    throw new LimitReached();
  }
}

function refName(value: Json): string | undefined {
  return isObject(value) && typeof value.$ref === "string" && Object.keys(value).length === 1 ? value.$ref : undefined;
}
