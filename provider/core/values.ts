import type { OutputInstance } from "@pulumi/pulumi";

/** A value that is secret, or not known yet. It lets pure code carry what Pulumi carries in an Output. */
export class Veiled<T> {
  private constructor(
    readonly known: boolean,
    readonly secret: boolean,
    readonly content: T | undefined,
  ) {}

  static secret<T>(content: T): Veiled<T> {
    return new Veiled(true, true, content);
  }

  static unknown<T>(secret: boolean = false): Veiled<T> {
    return new Veiled<T>(false, secret, undefined);
  }
}

export type Value<T> = T | Veiled<T>;

type IsAny<T> = 0 extends 1 & T ? true : false;

/** A type of Pulumi's inputs, ours or Kubernetes', with a `Veiled` wherever it allows an Output. */
export type Settled<T> =
  IsAny<T> extends true
    ? unknown
    : T extends OutputInstance<infer U>
      ? Veiled<Settled<U>>
      : T extends Promise<unknown>
        ? never
        : T extends object
          ? { [K in keyof T]: Settled<T[K]> }
          : T;

/** A value with its outermost veil lifted. */
export type Lifted<T> = T extends Veiled<infer U> ? Exclude<U, Veiled<unknown>> : T;

/** A value with every veil lifted. */
export type Revealed<T> =
  T extends Veiled<infer U> ? Revealed<U> : T extends object ? { [K in keyof T]: Revealed<T[K]> } : T;

export function isRecord(value: unknown): value is Record<string, unknown> {
  return Object.prototype.toString.call(value) === "[object Object]" && !(value instanceof Veiled);
}

/** Undefined where the text is no JSON object. */
export function parseRecord(text: string): Record<string, unknown> | undefined {
  try {
    const content: unknown = JSON.parse(text);
    return isRecord(content) ? content : undefined;
  } catch {
    return undefined;
  }
}

/**
 * A deep copy without undefined fields. Where `replace` returns something, that stands for the value. A cycle is left
 * as it is, for the checks to report.
 */
export function rewrite(root: unknown, replace: (value: object) => { with: unknown } | undefined): unknown {
  const ancestors = new Set<object>();
  const visit = (value: unknown): unknown => {
    if (typeof value !== "object" || value === null || ancestors.has(value)) return value;
    const replacement = replace(value);
    if (replacement) return replacement.with;
    // Deeper than any valid argument; going on could overflow the stack.
    if (ancestors.size > 500 || !(Array.isArray(value) || isRecord(value))) return value;
    ancestors.add(value);
    const copy = Array.isArray(value)
      ? value.map(visit)
      : Object.fromEntries(
          Object.entries(value)
            .map(([key, field]) => [key, visit(field)] as const)
            .filter(([, field]) => field !== undefined),
        );
    ancestors.delete(value);
    return copy;
  };
  return visit(root);
}

/** The content with every veil lifted, and what those veils said. Unknown parts are left out. */
export function reveal<T>(value: T): { content: Revealed<T>; known: boolean; secret: boolean } {
  let known = true;
  let secret = false;
  const lift = (node: object): { with: unknown } | undefined => {
    if (!(node instanceof Veiled)) return undefined;
    known &&= node.known;
    secret ||= node.secret;
    return { with: rewrite(node.content, lift) };
  };
  const content = rewrite(value, lift) as Revealed<T>;
  return { content, known, secret };
}

/** Computes from all of `input`: the result is unknown or secret if any part of it is. */
export function derive<const T, R>(input: T, compute: (input: Revealed<T>) => Value<R>): Value<R> {
  const { content, known, secret } = reveal(input);
  if (!known) return Veiled.unknown(secret);
  return secret ? veil(compute(content)) : compute(content);
}

/** Computes from the outside of `input` alone, so that a veiled item or field veils only what is made from it. */
export function within<T, R>(input: T, compute: (input: Lifted<T>) => Value<R>): Value<R> {
  if (!(input instanceof Veiled)) return compute(input as Lifted<T>);
  // An unknown is passed on as it is, so that two uses of one Output can still be told to be the same.
  return input.known ? veil(within(input.content as T, compute)) : (input as Veiled<never>);
}

/** The value itself, secret or not, or undefined while it is unknown. */
export function peek<T>(input: T): Lifted<T> | undefined {
  return input instanceof Veiled ? peek(input.content as T) : (input as Lifted<T>);
}

/** The items of several lists in one. */
export function concat<T>(...lists: Value<readonly T[] | undefined>[]): Value<T[]> {
  return lists.reduce<Value<T[]>>(
    (all, list) => within(all, (head) => within(list, (tail): Value<T[]> => [...head, ...(tail ?? [])])),
    [],
  );
}

/** For a list that Kubernetes reads alike whether it is empty or absent. */
export function omitEmpty<T>(list: Value<T[]>): Value<T[]> | undefined {
  return Array.isArray(list) && list.length === 0 ? undefined : list;
}

function veil<T>(value: Value<T>): Value<T> {
  if (value instanceof Veiled) return value.known ? value : Veiled.unknown(true);
  return value === undefined ? value : Veiled.secret(value);
}
