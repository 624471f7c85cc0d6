/** Finds the JSON and YAML files in folders. */
import { type BigIntStats, readdirSync, readlinkSync, statSync } from "node:fs";
import { join } from "node:path";
import type { RawFinding } from "../raw-finding";
import { MAX_INPUT_BYTES } from "../limits";
import { quote } from "../../base/wording";
import type { DocumentInput } from "./documents";

export function isPath(input: DocumentInput): input is { file: string } {
  return !("bytes" in input || "text" in input);
}

export function isFolder(path: string): boolean {
  return statOf(path)?.isDirectory() ?? false;
}

/** Whether the input names something that can be read only once. */
export function isPipe(input: DocumentInput): boolean {
  return isPath(input) && (statOf(input.file)?.isFIFO() ?? false);
}

function statOf(path: string): BigIntStats | undefined {
  try {
    return statSync(path, { bigint: true });
  } catch {
    // The reader says what is wrong with the path.
    return undefined;
  }
}

/** Why a folder's entry has no stats. */
function whyUnreachable(entry: string): string {
  try {
    return `The link leads to ${quote(readlinkSync(entry))}, which cannot be reached, so any flags there would be left out. Mend or remove the link.`;
  } catch {
    return "The entry cannot be examined, so any flags in it would be left out. Check its folder's permissions.";
  }
}

/**
 * Each named file, and each folder's JSON and YAML files at any depth, sorted by name alike on every machine. Hidden
 * entries and `node_modules` are skipped, and a file that is reached twice, as through a link, counts once. An entry
 * that may hold flags and cannot be read is an error.
 */
export function listFlagFiles(
  inputs: readonly DocumentInput[],
  rawFindings: RawFinding[],
  mostBytes: number = MAX_INPUT_BYTES,
): DocumentInput[] {
  const seen = new Set<string>();
  let bytes = 0;
  const refuse = (file: string, message: string): [] => {
    rawFindings.push({ code: "unreadable-file", message, path: [], file });
    return [];
  };
  const list = (file: string, isNamed: boolean): DocumentInput[] => {
    const isWanted = isNamed || /\.(?:jsonc?|ya?ml)$/i.test(file);
    const stats = statOf(file);
    if (!stats) return isNamed ? [{ file }] : refuse(file, whyUnreachable(file));
    const identity = `${stats.dev}:${stats.ino}`;
    if (seen.has(identity) || bytes > mostBytes || !(isWanted || stats.isDirectory())) return [];
    seen.add(identity);
    if (!stats.isDirectory()) {
      // A pipe that is named, as by a shell's <(…), has a writer. One in a folder could keep its reader waiting for ever.
      if (!isNamed && !stats.isFile()) {
        return refuse(file, "This is a pipe, a socket or a device, not a file. Move it out of the folder.");
      }
      bytes += Number(stats.size);
      return [{ file }];
    }
    try {
      const names = readdirSync(file).filter((name) => !name.startsWith(".") && name !== "node_modules");
      return names.sort().flatMap((name) => list(join(file, name), false));
    } catch (error) {
      return refuse(file, `The folder cannot be read: ${(error as Error).message}.`);
    }
  };
  const files = inputs.flatMap((input) => (isPath(input) ? list(input.file, true) : input));
  if (bytes <= mostBytes) return files;
  const message = "The files of this set are over 16 MiB together, which is the limit. Split them into several sets.";
  rawFindings.push({ code: "input-too-large", message, path: [], file: inputs[0]?.file });
  return [];
}
