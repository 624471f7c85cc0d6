import { checkDirectUse } from "./check/direct";
import { type Compilation, compileDocument, type Testing } from "./compile";
import { toFinding, type Presentation, type Problem } from "./raw-finding";
import type { Finding } from "../base/finding";
import { readFolderSet } from "./read/folder";
import { isFolder, isPath, listFlagFiles } from "./read/list-files";
import type { CheckedSet } from "./model";
import type { DocumentInput } from "./read/documents";
import { type FlagDocument, readFlagDocuments } from "./read/flag-documents";

export interface Inspection extends Presentation, Testing {
  /** No FlagSet stands between the input and flagd. */
  direct?: boolean;
  /** Files and folders that make one set with the input. */
  shared?: string[];
}

/** Checks every flag document of an input, as FlagSet would each one, and skips other manifests. */
export function inspectFlags(
  input: DocumentInput,
  inspection: Inspection = {},
  checkFurther?: (compilation: Compilation) => void,
): { findings: Finding[]; sets: CheckedSet[] } {
  const { direct = false } = inspection;
  const problems: Problem[] = [];
  const documents = documentsOf(input, inspection, problems);
  const sets = documents.flatMap((document) => {
    const compilation = compileDocument(document, inspection, problems);
    if (compilation) checkFurther?.(compilation);
    return compilation?.set ?? [];
  });
  const findings = [...problems, ...checkDirectUse(documents, direct)].map((problem) =>
    toFinding(direct && problem.code === "ambiguous-value" ? { ...problem, level: "error" } : problem, inspection),
  );
  return { findings, sets };
}

/** A folder is one set, as with `files`. flagd itself would read each of its files alone. */
export function documentsOf(
  input: DocumentInput,
  { direct, shared = [] }: Inspection,
  problems: Problem[],
): FlagDocument[] {
  const isJoined = shared.length > 0 || (isPath(input) && isFolder(input.file));
  if (isJoined && !direct) {
    const document = readFolderSet([input, ...shared.map((file) => ({ file }))], problems);
    return document ? [document] : [];
  }
  return (isJoined ? listFlagFiles([input], problems) : [input]).flatMap((each) => {
    const read = readFlagDocuments(each);
    for (const problem of read.problems) problems.push(problem);
    return read.documents;
  });
}
