import { toFinding, type Finding, type Problem } from "../finding";
import type { Json, JsonObject, Path } from "../json";
import { quote } from "../wording";
import { parseJson } from "./parse-json";
import type * as Yaml from "./parse-yaml";
import { findBrokenTemplate, findQuotedTemplate } from "./templates";
import { checkInputSize, decodeText, lineFinder, readBytes } from "./text";
import { ReadError, UnderIndented, type Flaw, type Offsets, type Parsed } from "./tree";
import { indentContinuations } from "./yaml-indent";

/** A file to read, or its contents; `file` then only names it in findings. */
export type DocumentInput = { file: string } | { text: string; file?: string } | { bytes: Uint8Array; file?: string };

export interface SourceDocument {
  /** YAML aliases share their value, so copy before changing anything. */
  value: Json;
  format: "json" | "yaml";
  /** The line of the value at `path`, or of its nearest ancestor that exists. */
  lineOf(path: Path): number | undefined;
  /** Whether the string at `path` is a YAML `|` block, whose lines are lines of the file. */
  isBlock(path: Path): boolean;
}

interface Source {
  documents: SourceDocument[];
  problems: Problem[];
}

/**
 * Reads JSON (comments and trailing commas allowed) or a stream of YAML 1.2 documents. Empty documents are left out.
 * Nothing is thrown: whatever is wrong, a missing file included, is a finding.
 */
export function readDocuments(input: DocumentInput): { documents: SourceDocument[]; findings: Finding[] } {
  const { documents, problems } = readSource(input);
  return { documents, findings: problems.map((problem) => toFinding(problem)) };
}

export function readSource(input: DocumentInput): Source {
  try {
    return readText(textOf(input), input.file);
  } catch (error) {
    if (!(error instanceof ReadError)) throw error;
    return { documents: [], problems: toProblems([error], "", input.file) };
  }
}

function readText(text: string, file: string | undefined, isIndented = false): Source {
  try {
    const { documents, flaws } = parseText(text, file);
    return { documents, problems: toProblems(flaws, text, file) };
  } catch (error) {
    if (!(error instanceof ReadError)) throw error;
    if (error instanceof UnderIndented && !isIndented) return readText(indentContinuations(text), file, true);
    const flaw = error.code === "syntax-error" ? (findBrokenTemplate(text) ?? withExcerpt(error, text)) : error;
    return { documents: [], problems: toProblems([flaw], text, file) };
  }
}

function toProblems(flaws: Flaw[], text: string, file: string | undefined): Problem[] {
  const lineAt = lineFinder(text);
  return flaws.map(({ code, message, level, path = [], offset }) => {
    return { code, message, level, path, file, line: offset < 0 ? undefined : lineAt(offset) };
  });
}

function textOf(input: DocumentInput): string {
  if ("text" in input) {
    checkInputSize(Buffer.byteLength(input.text));
    return input.text.replace(/^\uFEFF/, "");
  }
  const bytes = "bytes" in input ? input.bytes : readBytes(input.file);
  checkInputSize(bytes.length);
  return decodeText(bytes);
}

function parse(format: SourceDocument["format"], text: string, offsets?: Offsets): Parsed {
  if (format === "json") return parseJson(text, offsets);
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- loaded late: JSON input never needs it
  return (require("./parse-yaml") as typeof Yaml).parseYaml(text, offsets);
}

/** Broken JSON is often valid YAML with another meaning, so it gets a second reading only where YAML is likely. */
function parseEither(text: string, file = ""): [SourceDocument["format"], Parsed] {
  if (!/^\s*(?:[{[]|\/[/*])/.test(text)) return ["yaml", parse("yaml", text)];
  try {
    return ["json", parse("json", text)];
  } catch (error) {
    const looksLikeYaml = /^[\s[]*\{\s*[\w$']/.test(text) || /^---/m.test(text);
    const mayBeYaml = /\.ya?ml$/i.test(file) || (looksLikeYaml && !/\.jsonc?$/i.test(file));
    if (mayBeYaml && error instanceof ReadError && error.code === "syntax-error") return ["yaml", parse("yaml", text)];
    throw error;
  }
}

function parseText(text: string, file?: string): { documents: SourceDocument[]; flaws: Flaw[] } {
  const [format, { roots, duplicates, misread = [] }] = parseEither(text, file);
  const lineAt = lineFinder(text);
  const offsetOf = offsetFinder(format, text);
  const documents = roots
    .map(({ value }, index): SourceDocument => {
      const isBlock = (path: Path): boolean => /^[^\n]*:\s+\|/.test(text.slice(offsetOf(index, path)));
      return { value, format, lineOf: (path) => lineAt(offsetOf(index, path)), isBlock };
    })
    .filter(({ value }) => value !== null);

  const flaws = duplicates.map(({ path, offset }): Flaw => {
    const outcome = format === "json" ? "the earlier definition is silently lost" : "YAML readers refuse the document";
    const message = `${quote(path.at(-1))} is defined twice, so ${outcome}. Remove or rename one.`;
    return { code: "duplicate-key", message, path, offset, level: format === "json" ? "error" : "fatal" };
  });
  const template = findQuotedTemplate(text);
  return { documents, flaws: [...(template ? [template] : []), ...flaws, ...misread] };
}

/** Positions are needed only for findings, so the text is parsed again for them on the first call. */
function offsetFinder(format: SourceDocument["format"], text: string): (document: number, path: Path) => number {
  const offsets: Offsets = new Map();
  let roots: Parsed["roots"] | undefined;
  return (document, path) => {
    roots ??= parse(format, text, offsets).roots;
    let { value, offset } = roots[document] as Parsed["roots"][number];
    for (const step of path) {
      const found = offsets.get(value)?.get(step);
      if (found === undefined) break;
      offset = found;
      value = (value as JsonObject)[step] as Json;
    }
    return offset;
  };
}

function withExcerpt({ code, message, offset }: Flaw, text: string): Flaw {
  const start = text.lastIndexOf("\n", offset - 1) + 1;
  const excerpt = /^.*/.exec(text.slice(Math.max(start, offset - 30), offset + 30))?.[0].trim();
  const near = excerpt ? ` Near: ${excerpt.replace(/\p{C}/gu, " ")}` : "";
  return { code, message: message + near, offset };
}
