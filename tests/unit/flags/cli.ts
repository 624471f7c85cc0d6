import { spawnSync } from "node:child_process";
import { join } from "node:path";

/** Runs the built command, as users do. */
export function pulumiFlagd(args: string[], input?: string | Buffer, nodeOptions: string[] = []) {
  const main = join(__dirname, "../../../dist/cli/main.js");
  const { status, stdout, stderr } = spawnSync(process.execPath, [...nodeOptions, main, ...args], {
    input,
    encoding: "utf8",
  });
  return { status, stdout, stderr };
}
