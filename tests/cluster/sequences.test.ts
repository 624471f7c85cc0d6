import { runSequence, type Tally } from "../model/sequence";
import { drawSteps } from "../model/steps";
import { checkout } from "../support";
import { releaseFolder } from "../upgrade/release";
import { ensureFeatureFlagCrd } from "./fixtures";
import { createNamespace, describeCluster } from "./harness";
import { RealWorld } from "./real-world";

// docs/testing.md says how to run more seeds, or an earlier release.
const { PULUMI_FLAGD_SEEDS = "6 7", PULUMI_FLAGD_RELEASE } = process.env;
const root = PULUMI_FLAGD_RELEASE ? releaseFolder(PULUMI_FLAGD_RELEASE) : checkout;

describeCluster("sequences of ordinary changes, on a real node", ["flagd"], () => {
  const tally: Tally = {};
  before(ensureFeatureFlagCrd);
  after(() => console.log(`Steps reached: ${JSON.stringify(tally)}`));

  for (const seed of PULUMI_FLAGD_SEEDS.trim().split(/\s+/).map(Number)) {
    it(`keep every kill, change nothing when refused, and are summarised as they are served: seed ${seed}`, async () => {
      const namespace = await createNamespace("sequence");
      await runSequence(new RealWorld(namespace, await namespace.stack(), root), seed, drawSteps(seed, 12), tally);
      await namespace.kubectl("delete", "deployment", "flags", "--wait=false");
    });
  }
});
