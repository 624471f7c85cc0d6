import { join } from "node:path";
import { parseArgs } from "node:util";
import type { Command, Job, Result } from "./operation";
import { readTenants } from "./tenants";
import { operateInThread } from "./thread";

const COMMANDS: Command[] = ["preview", "up", "outputs", "destroy"];
const USAGE = `Usage: tenants ${COMMANDS.join("|")} [TENANT...] [--all] [--file FILE] [--parallel N] [--config KEY=VALUE]...`;

function parseCall(): { jobs: Job[]; parallel: number } {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      all: { type: "boolean" },
      file: { type: "string", default: join(__dirname, "tenants.yaml") },
      parallel: { type: "string", default: "4" },
      config: { type: "string", multiple: true, default: [] },
    },
  });
  const [word, ...names] = positionals;
  const command = COMMANDS.find((candidate) => candidate === word);
  const parallel = Number(values.parallel);
  if (!command || !Number.isInteger(parallel) || parallel < 1) throw new Error(USAGE);
  if (command === "destroy" && names.length === 0 && !values.all) {
    throw new Error("Name the tenants to destroy, or pass --all.");
  }

  const config: Record<string, string> = {};
  for (const setting of values.config) {
    const [key, ...value] = setting.split("=");
    if (!key || value.length === 0) throw new Error(USAGE);
    config[key] = value.join("=");
  }

  const tenants = readTenants(values.file);
  const stranger = names.find((name) => !tenants.some((tenant) => tenant.name === name));
  if (stranger) throw new Error(`${values.file} lists no tenant ${stranger}.`);
  const chosen = tenants.filter(({ name }) => names.length === 0 || names.includes(name));
  return { jobs: chosen.map((tenant) => ({ command, tenant, config })), parallel };
}

/** Progress goes to standard error as it comes, and the results to standard output, as JSON. */
async function main(): Promise<void> {
  const { jobs, parallel } = parseCall();
  const results: Result[] = [];
  const queue = jobs.entries();
  const takeJobs = async (): Promise<void> => {
    for (const [index, job] of queue) {
      const progress = (line: string): void => console.error(`[${job.tenant.name}] ${line}`);
      progress(`${job.command} started`);
      const result = await operateInThread(job, progress);
      progress(result.ok ? `${job.command} succeeded` : `${job.command} failed: ${result.error}`);
      results[index] = result;
    }
  };
  await Promise.all(Array.from({ length: Math.min(parallel, jobs.length) }, takeJobs));
  console.log(JSON.stringify(results, undefined, 2));
  if (results.some(({ ok }) => !ok)) process.exitCode = 1;
}

main().catch((error: unknown) => {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 2;
});
