import type { Code, Level } from "../codes";
import { setOwn, type Json, type JsonObject, type Path } from "../json";
import { MAX_DEPTH } from "../limits";
import { isCommentKey } from "../vocabulary";

/** Something wrong at an offset of the text. */
export interface Flaw {
  code: Code;
  message: string;
  offset: number;
  level?: Level;
  path?: Path;
}

/** Ends the reading of a text. */
export class ReadError extends Error implements Flaw {
  constructor(
    readonly code: Code,
    message: string,
    readonly offset: number,
  ) {
    super(message);
  }
}

/** A line inside brackets or quotes is indented less than YAML 1.2 asks. */
export class UnderIndented extends ReadError {}

export function tooDeep(offset: number): ReadError {
  const message = `Objects and lists are nested more than ${MAX_DEPTH} deep, which is the limit. Flatten them: one "if" takes any number of condition and result pairs.`;
  return new ReadError("nesting-too-deep", message, offset);
}

/** For each object or list, the offset of each member. */
export type Offsets = Map<Json, Map<string | number, number>>;

export interface Parsed {
  roots: { value: Json; offset: number }[];
  /** Keys that their object already had. */
  duplicates: { path: Path; offset: number }[];
  /** What reads as something other than was written. */
  misread?: Flaw[];
}

interface Frame {
  container: Json[] | JsonObject;
  key: string;
  keyOffset: number;
}

/** In these, "comments" or "#fff" is a name like any other. */
const MAPS_OF_NAMES: unknown[] = ["flags", "variants", "$evaluators"];

/** Builds values from a parser's events. A repeated key is noted, and the last one wins. */
export class TreeBuilder implements Parsed {
  readonly roots: Parsed["roots"] = [];
  readonly duplicates: Parsed["duplicates"] = [];
  private readonly frames: Frame[] = [];

  /** Recording offsets costs more than parsing, so it is done only when `offsets` is given. */
  constructor(private readonly offsets?: Offsets) {}

  get depth(): number {
    return this.frames.length;
  }

  /** The path of the latest key or item. */
  get path(): Path {
    return this.frames.map(({ container, key }) => (Array.isArray(container) ? container.length - 1 : key));
  }

  /** Starts a collection; unless `attach` is false, it becomes the next member of the open one. */
  open(container: Json[] | JsonObject, offset: number, attach = true): void {
    if (this.frames.length >= MAX_DEPTH) throw tooDeep(offset);
    if (attach) this.add(container, offset);
    this.offsets?.set(container, new Map());
    this.frames.push({ container, key: "", keyOffset: offset });
  }

  close(): void {
    this.frames.pop();
  }

  key(key: string, offset: number): void {
    const frame = this.frames.at(-1) as Frame;
    frame.key = key;
    frame.keyOffset = offset;
    if (!Object.hasOwn(frame.container, key) || isCommentKey(key)) return;
    if (/^(?:comments?|#.*)$/i.test(key) && !MAPS_OF_NAMES.includes(this.frames.at(-2)?.key)) return;
    this.duplicates.push({ path: this.path, offset });
  }

  add(value: Json, offset: number): void {
    const frame = this.frames.at(-1);
    if (!frame) {
      this.roots.push({ value, offset });
    } else if (Array.isArray(frame.container)) {
      this.offsets?.get(frame.container)?.set(frame.container.length, offset);
      frame.container.push(value);
    } else {
      this.offsets?.get(frame.container)?.set(frame.key, frame.keyOffset);
      setOwn(frame.container, frame.key, value);
    }
  }

  /** Gives `target` the members of `source` that it lacks, as YAML's merge key does. */
  merge(target: JsonObject, source: JsonObject): void {
    for (const key of Object.keys(source)) {
      if (Object.hasOwn(target, key)) continue;
      setOwn(target, key, source[key] as Json);
      this.offsets?.get(target)?.set(key, this.offsets.get(source)?.get(key) ?? 0);
    }
  }
}
