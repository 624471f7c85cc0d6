/** Where files are read from: the disk, or a revision of a repository. */
import { readdirSync, readlinkSync, statSync } from "node:fs";
import type { DocumentInput } from "./text";

export interface Entry {
  kind: "file" | "folder" | "other";
  /** The same for two paths that lead to one entry. */
  identity: string;
  size: number;
}

export interface Files {
  /** Follows links. Undefined where the path leads nowhere. */
  stat(path: string): Entry | undefined;
  /** Throws where the folder cannot be read. */
  names(folder: string): string[];
  /** Throws where the path is no link. */
  linkTarget(path: string): string;
  /** The same inputs, as the reader needs them. All are asked for at once, as a revision takes a process for it. */
  open(inputs: DocumentInput[]): DocumentInput[];
}

export const DISK: Files = {
  stat(path) {
    try {
      const stats = statSync(path, { bigint: true });
      const kind = stats.isDirectory() ? "folder" : stats.isFile() ? "file" : "other";
      return { kind, identity: `${stats.dev}:${stats.ino}`, size: Number(stats.size) };
    } catch {
      // The reader says what is wrong with the path.
      return undefined;
    }
  },
  names: (folder) => readdirSync(folder),
  linkTarget: (path) => readlinkSync(path),
  open: (inputs) => inputs,
};
