import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ensureTools } from "../toolchain";
import { type Files, readFiles } from "./files";
import { packaged } from "./packaging";

/** All of sdk/: what Pulumi's generators write, made into packages. */
export async function sdkFiles(schema: string): Promise<Files> {
  const { bin } = await ensureTools(["sdkgen"]);
  const scratch = mkdtempSync(join(tmpdir(), "pulumi-flagd-sdk-"));
  try {
    writeFileSync(join(scratch, "schema.json"), schema);
    execFileSync(join(bin, "sdkgen"), ["schema.json", "sdk"], { cwd: scratch, env: { ...process.env, GOGC: "400" } });
    return packaged(readFiles(scratch, "sdk"));
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
