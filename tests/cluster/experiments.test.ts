import assert from "node:assert/strict";
import { assertOnlyWidens, experiment, experimentUsers } from "../unit/flags/experiments";
import { deliveries, ensureFeatureFlagCrd, Subject } from "./fixtures";
import { describeCluster, evaluate, eventually } from "./harness";

describeCluster("an experiment", ["flagd"], () => {
  before(ensureFeatureFlagCrd);

  it("moves nobody between its variants as it widens, and places users by its seed, in each delivery", async () => {
    const flagd = await Subject.create("experiments");
    const users = experimentUsers(120);
    const variantsOf = (flag: string) =>
      eventually(flag, () => Promise.all(users.map(async (user) => (await evaluate(flagd.service, flag, user)).value)));

    const stages: [number, Record<string, unknown[]>][] = [];
    for (const percent of [20, 60]) {
      const flagSets = deliveries.map((delivery) => ({
        name: delivery,
        delivery,
        flags: { [delivery]: experiment(percent), [`${delivery}-seeded`]: experiment(percent, { seed: "shared" }) },
        waitForServed: true,
      }));
      await flagd.up({ replicas: 1, drainSeconds: 0, flagSets });
      await flagd.pods();
      const answers: Record<string, unknown[]> = {};
      for (const flag of flagSets.flatMap(({ flags }) => Object.keys(flags))) answers[flag] = await variantsOf(flag);
      stages.push([percent, answers]);
      for (const delivery of deliveries) assert.deepEqual(answers[`${delivery}-seeded`], answers["reload-seeded"]);
    }
    for (const flag of Object.keys(stages[0]![1]))
      assertOnlyWidens(stages.map(([percent, answers]) => [percent, answers[flag]!]));
  });
});
