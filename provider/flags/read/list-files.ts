/** Finds the JSON and YAML files in folders. */
import { type BigIntStats, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import type { RawFinding } from "../raw-finding";
import { MAX_INPUT_BYTES } from "../limits";
import type { DocumentInput } from "./documents";

export function isPath(input: DocumentInput): input is { file: string } {
  return !("bytes" in input || "text" in input);
}

export function isFolder(path: string): boolean {
  return statOf(path)?.isDirectory() ?? false;
}

function statOf(path: string): BigIntStats | undefined {
  try {
    return statSync(path, { bigint: true });
  } catch {
    // The reader says what is wrong with the path.
    return undefined;
  }
}

/**
 * Each named file, and each folder's JSON and YAML files at any depth, sorted by name alike on every machine. Hidden
 * entries and `node_modules` are skipped, and a file that is reached twice, as through a link, counts once.
 */
export function listFlagFiles(
  inputs: readonly DocumentInput[],
  rawFindings: RawFinding[],
  mostBytes: number = MAX_INPUT_BYTES,
): DocumentInput[] {
  const seen = new Set<string>();
  let bytes = 0;
  const list = (file: string, isNamed: boolean): DocumentInput[] => {
    const isWanted = isNamed || /\.(?:jsonc?|ya?ml)$/i.test(file);
    const stats = statOf(file);
    const identity = stats && `${stats.dev}:${stats.ino}`;
    if (!stats || !identity) return isWanted ? [{ file }] : [];
    if (seen.has(identity) || bytes > mostBytes || !(isWanted || stats.isDirectory())) return [];
    seen.add(identity);
    if (!stats.isDirectory()) {
      bytes += Number(stats.size);
      return [{ file }];
    }
    try {
      const names = readdirSync(file).filter((name) => !name.startsWith(".") && name !== "node_modules");
      return names.sort().flatMap((name) => list(join(file, name), false));
    } catch (error) {
      rawFindings.push({
        code: "unreadable-file",
        message: `The folder cannot be read: ${(error as Error).message}.`,
        path: [],
        file,
      });
      return [];
    }
  };
  const files = inputs.flatMap((input) => (isPath(input) ? list(input.file, true) : input));
  if (bytes <= mostBytes) return files;
  const message = "The files of this set are over 16 MiB together, which is the limit. Split them into several sets.";
  rawFindings.push({ code: "input-too-large", message, path: [], file: inputs[0]?.file });
  return [];
}
