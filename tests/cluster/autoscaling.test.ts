import assert from "node:assert/strict";
import { type Args, Subject } from "./fixtures";
import { api, describeCluster, eventually, sideBySide } from "./harness";

const autoscaled = (minReplicas: number): Args => ({ autoscaling: { enabled: true, minReplicas, maxReplicas: 5 } });

/** The cluster has the real autoscaler but no metrics, so it moves the count only into its bounds. */
async function scalable(prefix: string) {
  const flagd = await Subject.create(prefix);
  const deployment = () => flagd.namespace.get("deployments", "flags");
  const scaleOf = async () => (await deployment()).spec.replicas as number;
  const up = (args: Args, refresh = false) => flagd.up({ replicas: undefined, drainSeconds: 0, ...args }, { refresh });
  return {
    flagd,
    up,
    scaleOf,
    /** What the autoscaler does under load. */
    scaleTo: (replicas: number) =>
      api("PATCH", `${flagd.namespace.path("deployments", "flags")}/scale?fieldManager=kube-controller-manager`, {
        spec: { replicas },
      }),
    /** The same pods before and after: a dip in the count, however brief, would have deleted some. */
    async keepsPods(count: number, work: () => Promise<unknown>) {
      const before = await flagd.pods();
      assert.equal(before.length, count);
      await work();
      assert.deepEqual(await flagd.pods(), before);
    },
  };
}

describeCluster("autoscaling", [], () => {
  sideBySide((scenario) => {
    scenario("turned on and off around a stated count, it never drops pods or conflicts", [], async () => {
      const { flagd, up, scaleOf, scaleTo, keepsPods } = await scalable("stated");
      await up({ replicas: 2 });
      await keepsPods(2, () => up(autoscaled(1)));

      await scaleTo(3);
      await keepsPods(3, () => up({ ...autoscaled(1), deploymentLabels: { later: "up" } }));

      await up({ replicas: 2 });
      assert.equal(await scaleOf(), 2);
      assert.equal(await flagd.namespace.get("horizontalpodautoscalers", "flags"), null);
    });

    scenario("on from the start, its count outlasts a rollout, a refresh and turning it off", [], async () => {
      const { flagd, up, scaleOf, scaleTo, keepsPods } = await scalable("unstated");
      await up(autoscaled(2));
      await eventually("the autoscaler to reach its minimum", async () => (await scaleOf()) === 2);

      await scaleTo(3);
      await up({ ...autoscaled(2), logFormat: "json" });
      await keepsPods(3, async () => {
        await up({ ...autoscaled(2), logFormat: "json", deploymentLabels: { later: "up" } }, true);
        await up({ logFormat: "json" });
      });
      assert.equal(await flagd.namespace.get("horizontalpodautoscalers", "flags"), null);
    });

    scenario("an unstated count is left to whoever scales, also after a refresh has seen another", [], async () => {
      const { up, scaleOf, scaleTo, keepsPods } = await scalable("outside");
      await up({});
      assert.equal(await scaleOf(), 1);
      await scaleTo(2);
      await keepsPods(2, () => up({ deploymentLabels: { later: "up" } }, true));
      await scaleTo(3);
      await keepsPods(3, () => up(autoscaled(1)));
    });
  });
});
