import type { Finding } from "../base/finding";
import { type Json, keyToShow } from "../base/json";
import { quote } from "../base/wording";
import { isRecord, type Lifted, peek, type Value, Veiled } from "./values";

type Content<T> = NonNullable<Lifted<T>>;
type Item<T> = T extends readonly (infer E)[] ? E : never;

/** One spot in the arguments. It walks through secret and unknown values, and reports without showing a secret. */
export class Cursor<T> {
  private constructor(
    readonly raw: T | undefined,
    readonly path: string,
    private readonly findings: Finding[],
    private readonly insideSecret: boolean,
    private readonly insideUnknown: boolean,
  ) {}

  static root<T>(value: T, findings: Finding[], path: string = ""): Cursor<T> {
    return new Cursor(value, path, findings, false, false);
  }

  /** Undefined when absent or unknown. */
  get value(): Content<T> | undefined {
    return peek(this.raw) ?? undefined;
  }

  /** Surely there, though perhaps unknown. */
  get given(): boolean {
    return this.raw !== undefined && this.raw !== null;
  }

  /** Surely not there. Inside an unknown value, a spot is neither given nor absent. */
  get absent(): boolean {
    return !this.given && !this.insideUnknown;
  }

  get unknown(): boolean {
    return this.insideUnknown || (this.raw instanceof Veiled && !this.raw.known);
  }

  get secret(): boolean {
    return this.insideSecret || (this.raw instanceof Veiled && this.raw.secret);
  }

  at<K extends keyof Content<T> & string>(key: K): Cursor<Content<T>[K]> {
    return this.child(this.value?.[key], key);
  }

  items(): Cursor<Item<Content<T>>>[] {
    const list: unknown = this.value;
    return Array.isArray(list) ? (list as Item<Content<T>>[]).map((item, index) => this.child(item, index)) : [];
  }

  /** That field of each item of a list. */
  each<K extends keyof Content<Item<Content<T>>> & string>(key: K): Cursor<Content<Item<Content<T>>>[K]>[] {
    return this.items().map((item) => item.at(key));
  }

  entries(): [string, Cursor<Content<T>[keyof Content<T>]>][] {
    const map: unknown = this.value;
    return Object.entries(isRecord(map) ? map : {}).map(([key, value]) => [
      key,
      this.child(value as Content<T>[keyof Content<T>], this.secret ? "[secret]" : keyToShow(key, peek(value) ?? null)),
    ]);
  }

  /** The same spot, holding a value that was made from this one. */
  holding<U>(value: U): Cursor<U> {
    return new Cursor(value, this.path, this.findings, this.secret, this.unknown);
  }

  /** Another spot, whose findings go to the same list. */
  elsewhere<U>(value: U, path: string): Cursor<U> {
    return Cursor.root(value, this.findings, path);
  }

  /** Fails a known value that does not pass. The message starts with the value, unless it is secret. */
  require(passes: (value: Content<T>) => boolean, complaint: string): void {
    if (this.value !== undefined && !passes(this.value)) this.reject(complaint);
  }

  reject(complaint: string): void {
    this.error(`${this.quoted()} ${complaint}`);
  }

  error(message: string, code: string = "invalid-argument"): void {
    this.findings.push({ severity: "error", code, message, path: this.path });
  }

  warn(message: string): void {
    this.findings.push({ severity: "warning", code: "doubtful-argument", message, path: this.path });
  }

  report(finding: Finding): void {
    this.findings.push(finding);
  }

  private quoted(): string {
    if (this.secret) return "The secret value";
    const value: unknown = this.value;
    return typeof value === "object" ? "The value" : quote(value as Json);
  }

  private child<U>(value: U | undefined, step: string | number): Cursor<U> {
    const plainKey = typeof step === "string" && /^[A-Za-z_]\w*$/.test(step);
    const segment = plainKey ? `.${step}` : `[${JSON.stringify(step)}]`;
    const path = this.path === "" || this.path.endsWith(":") ? `${this.path}${step}` : this.path + segment;
    return new Cursor(value, path, this.findings, this.secret, this.unknown);
  }
}

export type TextCursor = Cursor<Value<string | undefined>>;

export function checkRange(cursor: Cursor<Value<number | undefined>>, least: number, most: number = 2 ** 31 - 1): void {
  cursor.require((value) => value >= least, `is too small. Give ${least} or more.`);
  cursor.require((value) => value <= most, `is too large. Give ${most} or less.`);
}

/** Reports each value that an earlier cursor already has. */
export function checkDistinct<T>(cursors: Cursor<T>[], complaint: (earlierPath: string) => string): void {
  const seen = new Map<unknown, string>();
  for (const cursor of cursors) {
    if (cursor.value === undefined) continue;
    const earlier = seen.get(cursor.value);
    if (earlier === undefined) seen.set(cursor.value, cursor.path);
    else cursor.reject(complaint(earlier));
  }
}

export function isEmpty<T>(list: Cursor<T>): boolean {
  return list.absent || (!list.unknown && list.items().length === 0);
}
