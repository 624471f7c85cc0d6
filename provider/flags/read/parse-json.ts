import type * as Jsonc from "jsonc-parser";
import type { Json } from "../json";
import { MAX_DEPTH } from "../limits";
import { ReadError, TreeBuilder, type Offsets, type Parsed } from "./tree";

const CAUSES: Record<string, string> = {
  InvalidSymbol: "this is not a JSON value; strings and keys need straight double quotes",
  InvalidNumberFormat: "the number is malformed",
  PropertyNameExpected: "a key in double quotes is expected",
  ValueExpected: "a value is expected",
  ColonExpected: "a colon is missing after the key",
  CommaExpected: "a comma is missing before this",
  CloseBraceExpected: 'a closing "}" is missing',
  CloseBracketExpected: 'a closing "]" is missing',
  EndOfFileExpected: "text follows the end of the document; look for a closing bracket too many",
  UnexpectedEndOfComment: "a comment is not closed",
  UnexpectedEndOfString: "a string is not closed on its line",
  UnexpectedEndOfNumber: "the number is incomplete",
  InvalidUnicode: "\\u needs four hexadecimal digits",
  InvalidEscapeCharacter: "a backslash in a string must be doubled",
  InvalidCharacter: "a string holds a control character, such as a tab; escape it",
};

/** Parses JSON, with comments and trailing commas allowed. */
export function parseJson(text: string, offsets?: Offsets): Parsed {
  const value = offsets ? undefined : parseFlawless(text);
  return value === undefined ? parseWithPositions(text, offsets) : { roots: [{ value, offset: 0 }], duplicates: [] };
}

/** The native parser is far quicker, but is silent on repeated keys: those show as colons without a key. */
function parseFlawless(text: string): Json | undefined {
  const colons = countColons(text);
  if (colons === undefined) return undefined;
  try {
    const value = JSON.parse(text) as Json;
    return countKeys(value) === colons ? value : undefined;
  } catch {
    return undefined;
  }
}

/** The colons outside strings, or undefined when the text is nested too deeply. */
function countColons(text: string): number | undefined {
  let colons = 0;
  let depth = 0;
  for (let at = 0; at < text.length; at++) {
    const char = text.charCodeAt(at);
    if (char === 0x22 /* " */) {
      for (at++; at < text.length && text.charCodeAt(at) !== 0x22; at++) if (text.charCodeAt(at) === 0x5c) at++;
    } else if (char === 0x3a /* : */) {
      colons++;
    } else if (char === 0x7b /* { */ || char === 0x5b /* [ */) {
      if (++depth > MAX_DEPTH) return undefined;
    } else if (char === 0x7d /* } */ || char === 0x5d /* ] */) {
      depth--;
    }
  }
  return colons;
}

/** NaN when a number has overflowed, so that the slow parser reports it. */
function countKeys(value: Json): number {
  if (typeof value !== "object" || value === null) return value === Infinity || value === -Infinity ? NaN : 0;
  let count = 0;
  if (Array.isArray(value)) for (const item of value) count += countKeys(item);
  else for (const key in value) count += 1 + countKeys(value[key] as Json);
  return count;
}

function parseWithPositions(text: string, offsets?: Offsets): Parsed {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- loaded late: flawless JSON never needs it
  const { visit, printParseErrorCode } = require("jsonc-parser") as typeof Jsonc;
  const tree = new TreeBuilder(offsets);
  const visitor: Jsonc.JSONVisitor = {
    onObjectBegin: (offset) => tree.open({}, offset),
    onArrayBegin: (offset) => tree.open([], offset),
    onObjectEnd: () => tree.close(),
    onArrayEnd: () => tree.close(),
    onObjectProperty: (key, offset) => tree.key(key, offset),
    onLiteralValue: (value: Json, offset) => {
      if (typeof value === "number" && !Number.isFinite(value)) {
        throw new ReadError("not-json", "The number is too large for flagd to read. Write it as a string.", offset);
      }
      tree.add(value, offset);
    },
    onError: (error, offset) => {
      const cause = CAUSES[printParseErrorCode(error)] ?? "this is unexpected";
      throw new ReadError("syntax-error", `Invalid JSON: ${cause}.`, offset);
    },
  };
  visit(text, visitor, { allowTrailingComma: true, allowEmptyContent: true });
  return tree;
}
