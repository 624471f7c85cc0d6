import { levelOf, type Problem } from "../finding";
import { getOwn, isObject, type Json, type JsonObject, type Path } from "../json";
import { readSource, type DocumentInput, type SourceDocument } from "./documents";

/** A flag definition, and how to point at its parts. */
export interface FlagDocument {
  value: Json;
  /** `arguments` is the structured form, which has defaults and a shorthand. */
  format: "json" | "yaml" | "arguments";
  /** The manifest's name, where there is one. */
  name?: string;
  /** Finding the line means parsing the text again, so `withLine` lets a caller do without. */
  locate(path: Path, withLine?: boolean): Pick<Problem, "path" | "file" | "line">;
}

export interface FlagDocuments {
  documents: FlagDocument[];
  /** The kinds of the manifests that hold no flags. */
  skipped: string[];
  problems: Problem[];
}

const FLAG_KINDS: Json[] = ["FeatureFlag", "FeatureFlagConfiguration"];

/** Finds the flag definitions in an input: bare, in the operator's manifests, or in a ConfigMap. */
export function readFlagDocuments(input: DocumentInput): FlagDocuments {
  const { file } = input;
  const { documents: sources, problems } = readSource(input);
  const found: FlagDocuments = { documents: [], skipped: [], problems };
  for (const source of sources) collect(source.value, [], { source, file, found });
  if (sources.length === 0 && !problems.some((problem) => levelOf(problem) === "fatal")) {
    const message = 'The input is empty, which flagd cannot load. For a set without flags, write {"flags": {}}.';
    problems.push({ code: "missing-flags", message, path: [], file });
  }
  return found;
}

interface Search {
  source: SourceDocument;
  file: string | undefined;
  found: FlagDocuments;
}

function collect(value: Json, at: Path, search: Search): void {
  if (!isObject(value) || typeof value.kind !== "string" || (!("apiVersion" in value) && "flags" in value)) {
    add(value, at, search);
  } else if (value.kind.endsWith("List") && Array.isArray(value.items)) {
    value.items.forEach((item, index) => collect(item, [...at, "items", index], search));
  } else {
    const name = isObject(value.metadata) && typeof value.metadata.name === "string" ? value.metadata.name : undefined;
    const places = flagsIn(value);
    if (places.length === 0) search.found.skipped.push(value.kind);
    for (const [path, flags] of places) {
      if (typeof flags === "string") addEmbedded(flags, [...at, ...path], search, name);
      else add(flags, [...at, ...path], search, name);
    }
  }
}

function flagsIn(manifest: JsonObject): [Path, Json][] {
  const { kind = null, apiVersion, spec, data } = manifest;
  if (kind === "ConfigMap" && isObject(data)) {
    return Object.entries(data)
      .filter(([key, text]) => /\.(?:json|ya?ml)$/i.test(key) && typeof text === "string" && looksLikeFlags(text))
      .map(([key, text]) => [["data", key], text]);
  }
  // Other products have a kind named FeatureFlag too.
  const isForeign = typeof apiVersion === "string" && !apiVersion.includes("openfeature");
  if (!FLAG_KINDS.includes(kind) || isForeign) return [];
  const fields = isObject(spec) ? spec : {};
  const field = "featureFlagSpec" in fields && !("flagSpec" in fields) ? "featureFlagSpec" : "flagSpec";
  return [[["spec", field], getOwn(fields, field) ?? {}]];
}

function looksLikeFlags(text: string): boolean {
  return /\bflags"?\s*:/.test(text) && /\bvariants"?\s*:/.test(text) && /\b(?:defaultVariant|ENABLED)\b/.test(text);
}

function add(value: Json, at: Path, { source, file, found }: Search, name?: string): void {
  const locate: FlagDocument["locate"] = (inner, withLine = true) => {
    const path = [...at, ...inner];
    return { path, file, line: withLine ? source.lineOf(path) : undefined };
  };
  found.documents.push({ value, format: source.format, name, locate });
}

function addEmbedded(text: string, at: Path, { source, file, found }: Search, name?: string): void {
  const place = (inner: Path, innerLine = 0): ReturnType<FlagDocument["locate"]> => {
    const line = (source.lineOf(at) ?? 0) + (source.isBlock(at) ? innerLine : 0);
    return { path: [...at, ...inner], file, line };
  };
  const { documents, problems } = readSource({ text });
  for (const problem of problems) {
    // The enclosing text has been searched for templates already.
    if (problem.code === "unrendered-template" && levelOf(problem) !== "fatal") continue;
    found.problems.push({ ...problem, ...place(problem.path, problem.line) });
  }
  if (documents.length === 0 && problems.length === 0) add({}, at, { source, file, found }, name);
  for (const document of documents) {
    const { value, format } = document;
    found.documents.push({ value, format, name, locate: (inner) => place(inner, document.lineOf(inner)) });
  }
}
