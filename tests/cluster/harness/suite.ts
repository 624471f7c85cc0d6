import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { skipping } from "../../support/skipping";
import { deleteNamespaces } from "./namespace";
import { settings } from "./settings";

/** What a machine may lack. A test that needs it is skipped, and its title says why. */
export type Need = "flagd" | "gateway API" | "operator CRDs";

export function lacks(...needs: Need[]): string | undefined {
  const { flagd, crds } = settings();
  const hasCrd = (name: string) => crds.some((file) => readFileSync(file, "utf8").includes(`name: ${name}`));
  if (needs.includes("flagd") && "missing" in flagd) return flagd.missing;
  if (needs.includes("gateway API") && !hasCrd("httproutes.gateway.networking.k8s.io")) {
    return "the Gateway API's CRDs were not downloaded, and are not in PULUMI_FLAGD_CRDS";
  }
  if (needs.includes("operator CRDs") && !hasCrd("featureflags.core.openfeature.dev")) {
    return "the operator's CRDs are not in PULUMI_FLAGD_CRDS";
  }
  return undefined;
}

/** A `describe` that is skipped loudly when the machine lacks what it needs, and that deletes its namespaces after. */
export function describeCluster(title: string, needs: Need[], body: () => void): void {
  skipping(describe, lacks(...needs))(title, () => {
    body();
    after(deleteNamespaces);
  });
}

export type Scenario = (title: string, needs: Need[], body: () => Promise<unknown>) => void;

/** Defines tests that share nothing, and runs a few at a time: most of a cluster test is waiting. */
export function sideBySide(define: (scenario: Scenario) => void, atOnce = 4): void {
  const options = { grep: { type: "string", short: "g" } } as const;
  const chosen = new RegExp(String(parseArgs({ options, strict: false }).values.grep ?? ""));
  const queue: (() => Promise<unknown>)[] = [];

  define((title, needs, body) => {
    let outcome: Promise<unknown> | undefined;
    const start = () => (outcome ??= body());
    const test = skipping(it, lacks(...needs))(title, start);
    if (!test.isPending() && chosen.test(test.fullTitle())) queue.push(start);
  });
  before(() => {
    for (let lane = 0; lane < atOnce; lane++) {
      void (async () => {
        // A failure is reported by its own test.
        while (queue.length > 0) await queue.shift()!().catch(() => {});
      })();
    }
  });
}
