// npm run test:cluster [-- FILE... MOCHA_OPTION...]   runs tests in a cluster of their own
// npm run test:cluster -- --exec COMMAND...           runs any command there, with KUBECONFIG set
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { ensureTools } from "../../../tools/toolchain";
import { checkSystem, clusterBin, findCrds, findFlagd } from "./prerequisites";
import { type Settings, settingsVariable } from "./settings";

function command(args: string[]): string[] {
  if (args[0] === "--exec") return args.slice(1);
  const files = args.some((arg) => arg.endsWith(".ts")) ? [] : ["tests/cluster/**/*.test.ts"];
  const mocha = require.resolve("mocha/bin/mocha.js");
  return [process.execPath, mocha, "--timeout", "900000", "--exit", ...args, ...files];
}

async function main(): Promise<number> {
  checkSystem();
  // Nothing can be fetched from inside, so every program that a test may ask for is found now.
  const tools = await ensureTools([
    "pulumi",
    "pulumi-resource-kubernetes",
    "pulumi-language-nodejs",
    "pulumi-language-yaml",
  ]);
  const bin = await clusterBin();
  const found = { flagd: await findFlagd(), crds: await findCrds() };
  if ("missing" in found.flagd) console.error(`WARNING: tests that send traffic are SKIPPED. ${found.flagd.missing}`);
  if (found.crds.length === 0) console.error("WARNING: Gateway API tests are SKIPPED. Set PULUMI_FLAGD_CRDS.");

  const folder = mkdtempSync(join(tmpdir(), "flagd-cluster-"));
  const settings: Settings = { folder, token: randomUUID(), ...found };
  const env = {
    ...Object.fromEntries(Object.entries(tools.env).filter(([name]) => !/_proxy$|^KUBERNETES_/i.test(name))),
    PATH: [bin, tools.env.PATH].join(delimiter),
    KUBECONFIG: join(folder, "kubeconfig"),
    KUBECACHEDIR: join(folder, "kubectl-cache"),
    [settingsVariable]: JSON.stringify(settings),
  };
  // The cluster is one process namespace, which the kernel empties when this process ends, however it ends.
  const isolate = ["--pdeathsig", "KILL", "unshare", "--net", "--mount-proc", "--pid", "--fork", "--kill-child"];
  const inside = [process.execPath, "--require", require.resolve("ts-node/register"), join(__dirname, "cluster.ts")];
  const cluster = spawn("setpriv", [...isolate, ...inside, ...command(process.argv.slice(2))], {
    env,
    stdio: "inherit",
  });
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => cluster.kill("SIGKILL"));
  const [code] = await once(cluster, "exit");

  const keepLogs = code !== 0 && code !== null;
  if (keepLogs) console.error(`The cluster's logs are in ${join(folder, "logs")}`);
  rmSync(keepLogs ? join(folder, "data") : folder, { recursive: true, force: true, maxRetries: 5 });
  return code ?? 1;
}

main().then(
  (code) => process.exit(code),
  (error: Error) => {
    console.error(error.message);
    process.exit(1);
  },
);
