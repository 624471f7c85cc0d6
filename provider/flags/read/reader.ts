/** Where a set's files come from, and how each is parsed. */
import { DISK, type Files } from "./files";
import { type FlagDocuments, readFlagDocuments } from "./flag-documents";
import { type DocumentInput, textOf } from "./text";
import { ReadError } from "./tree";

export interface Reader {
  files: Files;
  parse: (input: DocumentInput) => FlagDocuments;
}

export const DISK_READER: Reader = { files: DISK, parse: readFlagDocuments };

/** Parses a file again only when its text differs: sets share files, and two revisions share nearly all. */
export function cachingParser(): Reader["parse"] {
  const latest = new Map<string | undefined, { text: string; parsed: FlagDocuments }>();
  return (input) => {
    const { file } = input;
    try {
      const text = textOf(input);
      const known = latest.get(file);
      if (known?.text === text) return known.parsed;
      const parsed = readFlagDocuments({ file, text });
      latest.set(file, { text, parsed });
      return parsed;
    } catch (error) {
      if (!(error instanceof ReadError)) throw error;
      return readFlagDocuments(input);
    }
  };
}
