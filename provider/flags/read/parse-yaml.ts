import { EVENT_ID, SCALAR_STYLE, YAMLException, getScalarValue, parseEvents } from "js-yaml";
import type { AliasEvent, Event, MappingEvent, ScalarEvent, SequenceEvent } from "js-yaml";
import { isObject, type Json, type JsonObject } from "../json";
import { MAX_DEPTH, MAX_INPUT_BYTES } from "../limits";
import { quote } from "../wording";
import { markAnchored } from "./anchored";
import { ReadError, TreeBuilder, UnderIndented, tooDeep, type Flaw, type Offsets, type Parsed } from "./tree";
import { resolvePlainScalar } from "./yaml-scalar";

type NodeEvent = ScalarEvent | SequenceEvent | MappingEvent | AliasEvent;

/** An anchored value, with what each use of it adds to the document. */
interface Anchor {
  value: Json;
  size: number;
  depth: number;
}

/** Text copied from a web page has these where spaces were. */
const NO_BREAK_SPACE = "\u00a0";
const NOT_A_SPACE = "a no-break space (U+00A0) stands where a plain space belongs";

const CORE_TAG = /^!!(?:str|int|float|bool|null|map|seq|binary|timestamp|merge)$/;

/** Parses every document of a YAML 1.2 stream, with merge keys. Aliases share their anchor's value. */
export function parseYaml(text: string, offsets?: Offsets): Parsed {
  return new YamlReader(text, parseOrExplain(text), new TreeBuilder(offsets)).readAll();
}

function parseOrExplain(text: string): Event[] {
  try {
    // The parser counts scalars as a level; TreeBuilder applies the exact limit.
    return parseEvents(text, { maxDepth: MAX_DEPTH + 10 });
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const offset = error.mark?.position ?? 0;
    if (error.reason.includes("maxDepth")) throw tooDeep(offset);
    if (error.reason === "deficient indentation") {
      throw new UnderIndented(
        "syntax-error",
        "Invalid YAML: a bracket or quote above this line is not closed.",
        offset,
      );
    }
    throw new ReadError("syntax-error", `Invalid YAML: ${likelyCause(text, offset) ?? error.reason}.`, offset);
  }
}

/** The parser's own words for these slips point elsewhere: "bad indentation" for an unquoted `@example.com`. */
function likelyCause(text: string, offset: number): string | undefined {
  if (/^<{7} /m.test(text)) return "the file holds the markers of an unresolved merge conflict";
  const lines = text.slice(Math.max(0, offset - 200), offset + 1);
  if (lines.includes(NO_BREAK_SPACE)) return `${NOT_A_SPACE}, on this line or just above`;
  const reserved = /(?:^|[\s[{,])([@`%>*|])[=:]?[: ]?$/.exec(text.slice(Math.max(0, offset - 4), offset + 1))?.[1];
  return reserved && `text that starts with "${reserved}" needs quotes`;
}

class YamlReader {
  private next = 0;
  private readonly misread: Flaw[] = [];
  private readonly anchors = new Map<string, Anchor>();
  /** Roughly the bytes read so far, with aliases expanded. */
  private size = 0;
  /** The deepest level reached inside the collection being read, with aliases expanded. */
  private deepest = 0;
  private offset = 0;

  constructor(
    private readonly text: string,
    private readonly events: (Event | undefined)[],
    private readonly tree: TreeBuilder,
  ) {}

  readAll(): Parsed {
    while (this.next < this.events.length) {
      this.next++;
      this.anchors.clear();
      while (!this.atEnd()) this.readNode();
    }
    return { roots: this.tree.roots, duplicates: this.tree.duplicates, misread: this.misread };
  }

  /** Whether the document or collection ends here; its end is then consumed. */
  private atEnd(): boolean {
    if (this.events[this.next]?.type !== EVENT_ID.POP) return false;
    this.next++;
    return true;
  }

  private take(): NodeEvent {
    const event = this.events[this.next] as NodeEvent;
    // The events outweigh the values, so each is let go once it is read.
    this.events[this.next++] = undefined;
    if (event.type === EVENT_ID.ALIAS) this.offset = event.anchorStart;
    else if (event.type !== EVENT_ID.SCALAR) this.offset = event.start;
    else if (event.valueStart >= 0) this.offset = event.valueStart;
    return event;
  }

  private readNode(): void {
    const event = this.take();
    if (event.type === EVENT_ID.ALIAS) this.tree.add(this.resolveAlias(event), this.offset);
    else if (event.type === EVENT_ID.SCALAR) this.addScalar(event);
    else this.readCollection(event, true);
  }

  private addScalar(event: ScalarEvent): void {
    const value = this.readScalar(event);
    this.tree.add(value, this.offset);
    if (typeof value !== "number" || Number.isInteger(value)) return;
    const { path } = this.tree;
    const source = getScalarValue(this.text, event);
    if (path.at(-2) !== "sem_ver" || !source.endsWith("0")) return;
    const message = `The version ${source} is read as the number ${value}, so the rule matches the wrong users. Write it in quotes.`;
    this.misread.push({ code: "invalid-version", message, path, offset: this.offset });
  }

  private readCollection(event: SequenceEvent | MappingEvent, attach: boolean): Json {
    const value: Json[] | JsonObject = event.type === EVENT_ID.SEQUENCE ? [] : {};
    const { size, deepest } = this;
    this.tagOf(event);
    this.tree.open(value, this.offset, attach);
    this.deepest = this.tree.depth;
    this.size++;
    if (Array.isArray(value)) while (!this.atEnd()) this.readNode();
    else this.readMembers(value);
    this.tree.close();
    if (event.anchorStart >= 0) {
      markAnchored(value);
      this.anchors.set(this.anchorOf(event), { value, size: this.size - size, depth: this.deepest - this.tree.depth });
    }
    this.deepest = Math.max(deepest, this.deepest);
    return value;
  }

  private readMembers(object: JsonObject): void {
    const merged: JsonObject[] = [];
    while (!this.atEnd()) {
      const event = this.take();
      const key = this.readKey(event);
      if (key.startsWith(NO_BREAK_SPACE) && this.text[this.offset - 1] !== '"') throw this.invalid(NOT_A_SPACE);
      if (key === "<<" && event.type === EVENT_ID.SCALAR && event.style === SCALAR_STYLE.PLAIN) {
        for (const source of this.readMergeSources()) merged.push(source);
      } else {
        this.tree.key(key, this.offset);
        this.readNode();
      }
    }
    for (const source of merged) this.tree.merge(object, source);
  }

  /** A key keeps its spelling, so that a variant named 1.10 does not become 1.1. */
  private readKey(event: NodeEvent): string {
    if (event.type === EVENT_ID.SCALAR) {
      const value = this.readScalar(event);
      return typeof value === "string" || typeof value === "boolean" ? String(value) : getScalarValue(this.text, event);
    }
    const value = event.type === EVENT_ID.ALIAS ? this.resolveAlias(event) : null;
    if (typeof value !== "object") return String(value);
    throw this.invalid("a key must be a string, not a list or a mapping");
  }

  private readMergeSources(): JsonObject[] {
    const event = this.take();
    let value: Json = null;
    if (event.type === EVENT_ID.ALIAS) value = this.resolveAlias(event);
    else if (event.type !== EVENT_ID.SCALAR) value = this.readCollection(event, false);
    const sources = Array.isArray(value) ? value : [value];
    if (sources.every(isObject)) return sources;
    throw this.invalid('"<<" merges a mapping, or a list of mappings');
  }

  private readScalar(event: ScalarEvent): Json {
    const source = getScalarValue(this.text, event);
    const tag = this.tagOf(event);
    const isTyped = tag ? /int|float|bool|null/.test(tag) : event.style === SCALAR_STYLE.PLAIN;
    const value = isTyped ? resolvePlainScalar(source) : source;
    if (Number.isNaN(value)) {
      throw new ReadError("not-json", `${source} has no JSON form. Use a finite number, or quote it.`, this.offset);
    }
    const size = source.length + 1;
    this.size += size;
    if (event.anchorStart >= 0) this.anchors.set(this.anchorOf(event), { value, size, depth: 0 });
    return value;
  }

  private resolveAlias(event: AliasEvent): Json {
    const name = this.anchorOf(event);
    const anchor = this.anchors.get(name);
    if (!anchor) throw this.invalid(`the alias ${quote(`*${name}`)} has no complete anchor above it`);
    this.size += anchor.size;
    if (this.size > MAX_INPUT_BYTES) {
      const message = "YAML aliases expand to more than 16 MiB, which is the limit. Use fewer aliases of aliases.";
      throw new ReadError("expansion-too-large", message, this.offset);
    }
    this.deepest = Math.max(this.deepest, this.tree.depth + anchor.depth);
    if (this.deepest > MAX_DEPTH) throw tooDeep(this.offset);
    return anchor.value;
  }

  private anchorOf(event: NodeEvent): string {
    return this.text.slice(event.anchorStart, event.anchorEnd);
  }

  /** An unquoted `!` or `!=` operator is read as a tag, and would vanish in silence. */
  private tagOf(event: Exclude<NodeEvent, AliasEvent>): string | undefined {
    if (event.tagStart < 0) return undefined;
    const tag = this.text.slice(event.tagStart, event.tagEnd);
    if (CORE_TAG.test(tag)) return tag;
    this.offset = event.tagStart;
    throw this.invalid(`${quote(tag)} is read as a tag; put text that starts with "!" in quotes`);
  }

  private invalid(cause: string): ReadError {
    return new ReadError("syntax-error", `Invalid YAML: ${cause}.`, this.offset);
  }
}
