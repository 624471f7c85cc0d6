import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";

/** Text by path, with forward slashes. */
export type Files = Record<string, string>;

/** What building an SDK in place leaves behind. */
const BUILD_PRODUCT = /(^|\/)(node_modules|bin|obj|build|target|__pycache__|[^/]+\.egg-info|package-lock\.json)(\/|$)/;

/** The files under a folder of `root`, without build products. */
export function readFiles(root: string, folder: string): Files {
  if (!existsSync(join(root, folder))) return {};
  const entries = readdirSync(join(root, folder), { withFileTypes: true }).flatMap((entry): [string, string][] => {
    const path = relative(root, join(root, folder, entry.name)).replaceAll(sep, "/");
    if (BUILD_PRODUCT.test(path)) return [];
    return entry.isDirectory()
      ? Object.entries(readFiles(root, path))
      : [[path, readFileSync(join(root, path), "utf8")]];
  });
  return Object.fromEntries(entries);
}

/** The paths that differ from `wanted`, and those in `ownedFolders` that it lacks. */
export function stalePaths(root: string, wanted: Files, ownedFolders: string[] = []): string[] {
  const differs = (path: string): boolean =>
    !existsSync(join(root, path)) || readFileSync(join(root, path), "utf8") !== wanted[path];
  const present = ownedFolders.flatMap((folder) => Object.keys(readFiles(root, folder)));
  return [...Object.keys(wanted).filter(differs), ...present.filter((path) => !(path in wanted))].sort();
}

/** Writes each path, or removes it if `wanted` lacks it. */
export function updateFiles(root: string, wanted: Files, paths: string[]): void {
  for (const path of paths) {
    const text = wanted[path];
    mkdirSync(dirname(join(root, path)), { recursive: true });
    if (text === undefined) rmSync(join(root, path));
    else writeFileSync(join(root, path), text);
  }
}
