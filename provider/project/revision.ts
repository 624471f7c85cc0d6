/** The files of a git revision, read from the repository's objects. Nothing is checked out or written. */
import { spawnSync, type SpawnSyncReturns } from "node:child_process";
import { posix, relative, resolve, sep } from "node:path";
import { groupBy } from "../base/group-by";
import { quote } from "../base/wording";
import type { Files } from "../flags/read/files";
import { isPath } from "../flags/read/list-files";

/** The revision cannot be read, so nothing can be said of it. */
export class RevisionError extends Error {}

export interface Revision {
  /** Takes the paths that the work tree's files have. */
  files: Files;
  /** Whether it has commits that HEAD lacks. False in a shallow clone, which cannot tell. */
  isAhead: () => boolean;
}

interface TreeEntry {
  /** From the repository's top. */
  path: string;
  mode: string;
  id: string;
}

const [FOLDER, LINK, SUBMODULE] = ["040000", "120000", "160000"];

/** As in Linux. More is taken for a circle. */
const MOST_LINKS = 40;

/** `folder` is any in the repository. Throws a `RevisionError`, and so may the files. */
export function openRevision(revision: string, folder: string): Revision {
  const about = run(folder, ["rev-parse", "--is-shallow-repository", "--show-prefix"]);
  if (about.status !== 0) {
    throw new RevisionError(
      `git finds no repository at ${resolve(folder)}, so there is no revision to read: ${complaintOf(about)}`,
    );
  }
  const [shallow, prefix = ""] = about.stdout.toString().split("\n");
  const commit = commitOf(revision, folder);
  if (commit === undefined) throw new RevisionError(describeMissing(revision, shallow === "true"));
  return {
    files: filesOf(commit, folder, prefix),
    isAhead: () => shallow !== "true" && run(folder, ["merge-base", "--is-ancestor", commit, "HEAD"]).status === 1,
  };
}

/** No revision starts with a dash, and git would take one that does for an option. */
function commitOf(revision: string, folder: string): string | undefined {
  if (revision.startsWith("-")) return undefined;
  const { stdout } = run(folder, ["rev-parse", "--verify", "--quiet", `${revision}^{commit}`]);
  return /^([\da-f]+)\n$/.exec(stdout.toString())?.[1];
}

function describeMissing(revision: string, isShallow: boolean): string {
  const branch = /^origin\/(\w[\w./-]*)$/.exec(revision)?.[1];
  const fetch = branch
    ? `git fetch ${isShallow ? "--depth=1 " : ""}origin +${branch}:refs/remotes/origin/${branch}`
    : `git fetch${isShallow ? " --unshallow" : ""}`;
  return isShallow
    ? `This is a shallow clone, and it has no revision ${quote(revision)}. Run \`${fetch}\`, or give actions/checkout fetch-depth: 0.`
    : `git knows no revision ${quote(revision)}. Give a branch, a tag or a commit; if it is new, run \`${fetch}\`.`;
}

function filesOf(commit: string, folder: string, prefix: string): Files {
  const listing = output(folder, ["ls-tree", "-r", "-t", "-z", "--full-tree", commit]).toString();
  const listed = Array.from(
    listing.matchAll(/(\d+) \w+ (\w+)\t([^\0]+)\0/g),
    ([, mode, id, path]) => ({ mode, id, path }) as TreeEntry,
  );
  const entries = new Map([{ path: ".", mode: FOLDER, id: commit }, ...listed].map((entry) => [entry.path, entry]));
  const children = groupBy(listed, ({ path }) => posix.dirname(path));
  const targets = new Map<string, string>();
  const targetOf = ({ id }: TreeEntry): string => {
    if (!targets.has(id)) targets.set(id, readBlobs(folder, [id])[0]!.toString());
    return targets.get(id)!;
  };

  /** The entry itself, with the links among its folders followed. */
  function entryAt(path: string, links: number): TreeEntry | undefined {
    if (/^(?:\.\.(?:\/|$)|\/)/.test(path)) {
      throw new RevisionError(
        `${quote(path)} lies outside the repository, so git cannot tell what it held. Move it in.`,
      );
    }
    const known = entries.get(path);
    if (known) return known;
    const parent = followed(entryAt(posix.dirname(path), links), links);
    return parent && entries.get(posix.join(parent.path, posix.basename(path)));
  }

  function followed(entry: TreeEntry | undefined, links: number): TreeEntry | undefined {
    if (entry?.mode === SUBMODULE) {
      throw new RevisionError(
        `${quote(entry.path)} is a submodule, whose files this revision does not hold. Keep the project and its flags in one repository.`,
      );
    }
    if (entry?.mode !== LINK) return entry;
    const target = targetOf(entry);
    const path = posix.isAbsolute(target) ? inRepository(target) : posix.join(posix.dirname(entry.path), target, ".");
    return links < MOST_LINKS ? followed(entryAt(path, links + 1), links + 1) : undefined;
  }

  const home = resolve(folder);
  const inRepository = (path: string): string => posix.join(prefix, relative(home, path).replaceAll(sep, "/"), ".");
  const found = new Map<string, TreeEntry | undefined>();
  const find = (path: string): TreeEntry | undefined => {
    if (!found.has(path)) found.set(path, followed(entryAt(inRepository(path), 0), 0));
    return found.get(path);
  };
  return {
    stat(path) {
      const entry = find(path);
      return entry && { kind: entry.mode === FOLDER ? "folder" : "file", identity: entry.path, size: 0 };
    },
    names: (path) => (children.get(find(path)!.path) ?? []).map((entry) => posix.basename(entry.path)),
    linkTarget: (path) => targetOf(entryAt(inRepository(path), 0)!),
    open(inputs) {
      const ids = inputs.map((input) => (isPath(input) ? find(input.file)?.id : undefined));
      const blobs = readBlobs(
        folder,
        ids.filter((id) => id !== undefined),
      ).values();
      return inputs.map((input, index) => {
        if (!isPath(input)) return input;
        const { file } = input;
        return ids[index] ? { file, bytes: blobs.next().value! } : { file, fault: "The revision has no such file." };
      });
    },
  };
}

/** git answers each id with a line that ends in the size, then the bytes and a line feed. */
function readBlobs(folder: string, ids: string[]): Buffer[] {
  if (ids.length === 0) return [];
  const answers = output(folder, ["cat-file", "--batch", "--buffer"], `${ids.join("\n")}\n`);
  let end = -1;
  return ids.map((id) => {
    const start = answers.indexOf("\n", end + 1) + 1;
    const size = Number(answers.toString("latin1", end + 1, start).split(" ")[2]);
    if (Number.isNaN(size)) throw new RevisionError(`The clone lacks the object ${id}. Fetch the revision in full.`);
    return answers.subarray(start, (end = start + size));
  });
}

function output(folder: string, args: string[], input?: string): Buffer {
  const result = run(folder, args, input);
  if (result.status !== 0) throw new RevisionError(`git ${args[0]} failed: ${complaintOf(result)}`);
  return result.stdout;
}

function run(cwd: string, args: string[], input?: string): SpawnSyncReturns<Buffer> {
  // A git hook sets GIT_DIR alone, with which git would take `cwd` for the top of the work tree.
  const env = process.env.GIT_WORK_TREE ? process.env : { ...process.env, GIT_DIR: undefined };
  const result = spawnSync("git", args, { cwd, env, input, maxBuffer: Infinity });
  if (result.error && result.status === null) {
    throw new RevisionError(
      `git is needed to read a revision, and cannot be run: ${result.error.message}. Put it on PATH.`,
    );
  }
  return result;
}

function complaintOf({ stderr }: SpawnSyncReturns<Buffer>): string {
  return stderr.toString().trim().replace(/\s+/g, " ");
}
