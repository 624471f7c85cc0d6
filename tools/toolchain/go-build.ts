import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { promisify } from "node:util";
import { checkout } from "./locations";
import type { GoBuild, ModuleFile } from "./programs";

const sourceOf = (build: GoBuild): string => join(checkout, "tools/go", build.module);
const stampOf = (name: string, cache: string): string => join(cache, "bin", `.${name}.source`);

/** Whether the cache's build of one of the project's own programs is of today's source. */
export function isCurrent(name: string, build: GoBuild, cache: string): boolean {
  const stamp = stampOf(name, cache);
  return existsSync(stamp) && readFileSync(stamp, "utf8") === fingerprint(sourceOf(build), build);
}

function fingerprint(module: string, build: GoBuild): string {
  const sources = readdirSync(join(module, build.package), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));
  const hash = createHash("sha256");
  for (const file of [join(module, "go.mod"), ...sources.sort()]) hash.update(readFileSync(file));
  return hash.digest("hex");
}

/** Builds a program into the cache, from a copy of its module, so that nothing is written to the checkout. */
export async function buildWithGo(name: string, build: GoBuild, cache: string, env: NodeJS.ProcessEnv): Promise<void> {
  const copy = join(cache, "build", build.module);
  rmSync(copy, { recursive: true, force: true });
  mkdirSync(copy, { recursive: true });
  cpSync(sourceOf(build), copy, { recursive: true });
  const source = build.own ? fingerprint(copy, build) : undefined;

  const go = async (...args: string[]): Promise<string> => {
    const options = { cwd: copy, env: { ...env, CGO_ENABLED: "0", GOGC: "400", GOWORK: "off" }, maxBuffer: 2 ** 26 };
    return (await promisify(execFile)("go", args, options)).stdout;
  };
  const copyFromModule = async (file: ModuleFile, folder: string): Promise<void> => {
    const { Dir } = JSON.parse(await go("mod", "download", "-json", file.module)) as { Dir: string };
    writeFileSync(join(folder, basename(file.path)), readFileSync(join(Dir, file.path)), { mode: 0o755 });
  };

  if (build.embed) await copyFromModule(build.embed, join(copy, build.package));
  if (build.companion) await copyFromModule(build.companion, join(cache, "bin"));
  const output = join(copy, `${name}.out`);
  const linkerFlags = `-s -w ${build.linkerFlags ?? ""}`.trim();
  const flags = ["-gcflags=all=-dwarf=false", ...(build.flags ?? []), "-ldflags", linkerFlags];
  await go("build", ...flags, "-o", output, build.package);
  renameSync(output, join(cache, "bin", name));
  if (source !== undefined) writeFileSync(stampOf(name, cache), source);
}
