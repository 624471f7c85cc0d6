import assert from "node:assert/strict";
import { type Args, colors, colorSet, deliveries, ensureFeatureFlagCrd, Subject } from "./fixtures";
import { api, describeCluster, direct, evaluate, eventually, served, sideBySide, type Untyped } from "./harness";

/** A deployment that serves red behind an Ingress, and a function that updates it. */
async function serving(prefix: string, first: Args) {
  const flagd = await Subject.create(prefix);
  const up = (args: Args) => flagd.up({ ...flagd.ingress(), ...args });
  await up(first);
  await flagd.serves("red");
  return { flagd, up };
}

const runningPods = async (flagd: Subject) =>
  (await flagd.namespace.list("pods")).filter(
    ({ metadata, status }) => !metadata.deletionTimestamp && status.containerStatuses?.[0].ready,
  );

describeCluster("delivery, under load through Traefik", ["flagd"], () => {
  before(ensureFeatureFlagCrd);

  sideBySide((scenario) => {
    scenario("a rollout that fails, is reverted and is followed by a restart loses no request", [], async () => {
      const good = { flagSets: [colorSet("red", "rollout")] };
      const { flagd, up } = await serving("revert", good);

      await flagd.underLoad("a failed rollout, its revert and a restart", ["red"], async () => {
        const crashing = {
          extraArgs: ["--no-such-option"],
          deploymentAnnotations: { "pulumi.com/timeoutSeconds": "8" },
        };
        await assert.rejects(up({ flagSets: [colorSet("green", "rollout")], ...crashing }), /Deployment.*failed/);

        // Until the revert, the old pods' flags must stay, or a pod that is evicted could not come back.
        const [evicted] = await runningPods(flagd);
        await api("DELETE", flagd.namespace.path("pods", evicted.metadata.name));
        await eventually("the evicted pod's successor", async () => (await runningPods(flagd)).length === 2);

        await up(good);
        await flagd.restartPods();
        await flagd.serves("red");
      });
      assert.equal((await flagd.namespace.contents()).filter((name) => name.startsWith("configmaps/")).length, 1);
    });

    // Together, each of the six changes from one mode to another.
    for (const modes of [
      ["reload", "rollout", "live", "reload"],
      ["reload", "live", "rollout", "reload"],
    ] as const) {
      scenario(`changing delivery loses no request: ${modes.join(", ")}`, [], async () => {
        const { flagd, up } = await serving("modes", { flagSets: [colorSet("red", modes[0])] });
        const flagObjects = async () =>
          (await flagd.namespace.contents()).filter((name) => /^(configmaps|featureflags)/.test(name));

        await flagd.underLoad(modes.join(" to "), colors, async () => {
          for (const step of [1, 2, 3] as const) {
            await up({ flagSets: [colorSet(colors[step], modes[step])] });
            await flagd.serves(colors[step]);
            const kinds = (await flagObjects()).map((name) => name.split("/")[0]);
            assert.deepEqual(kinds, [modes[step] === "live" ? "featureflags" : "configmaps"]);
          }
        });
        assert.deepEqual(await flagd.namespace.list("roles"), []);
      });
    }

    for (const delivery of deliveries) {
      const effect = delivery === "rollout" ? "are served when up returns" : "restart no pod";
      scenario(`three flag changes by ${delivery} lose no request, and ${effect}`, [], async () => {
        const { flagd, up } = await serving(delivery, { flagSets: [colorSet("red", delivery)] });
        const pods = await flagd.pods();
        const { uid } = (await flagd.namespace.get("deployments", "flags")).metadata;

        await flagd.underLoad(`three changes by ${delivery}`, colors, async () => {
          for (const color of ["green", "blue", "black"] as const) {
            await up({ flagSets: [colorSet(color, delivery)] });
            if (delivery === "rollout") {
              const answers = (await runningPods(flagd)).map((pod) => evaluate(direct(pod.status.podIP), "color"));
              assert.deepEqual(
                (await Promise.all(answers)).map(({ value }) => value),
                [color, color],
              );
            }
            await flagd.serves(color);
          }
        });
        assert.equal((await flagd.namespace.get("deployments", "flags")).metadata.uid, uid);
        const kept = (await flagd.pods()).filter((pod) => pods.includes(pod));
        assert.deepEqual(kept, delivery === "rollout" ? [] : pods);
      });
    }

    scenario("adding and removing a set, and a setting that rolls the pods, lose no request", [], async () => {
      const { flagd, up } = await serving("sets", {});
      const sizes = { name: "sizes", flags: { size: { value: "large" } } };

      await flagd.underLoad("adding and removing a set", ["red"], async () => {
        await up({ flagSets: [colorSet("red"), sizes] });
        await served(flagd.url, "size", "large");
        await up({});
      });
      await assert.rejects(evaluate(flagd.url, "size"), /FLAG_NOT_FOUND/);
      assert.equal(await flagd.namespace.get("configmaps", "flags-sizes"), null);

      const pods = await flagd.pods();
      await flagd.underLoad("a change of settings", ["red"], () => up({ logFormat: "json" }));
      for (const pod of await flagd.pods()) {
        assert.ok(!pods.includes(pod));
        assert.match(flagd.namespace.log(pod.split(" ")[0]!), /^\{"level":"info"/m);
      }
    });

    scenario("live reads through a Role of the namespace, as its own ServiceAccount or a named one", [], async () => {
      const live = { flagSets: [colorSet("red", "live")] };
      const { flagd, up } = await serving("rbac", live);
      const { namespace } = flagd;
      const accounts = async () => (await namespace.list("serviceaccounts")).map(({ metadata }) => metadata.name);
      const rules = (await namespace.list("roles")).flatMap((role) => role.rules);
      assert.deepEqual(rules, [
        { apiGroups: ["core.openfeature.dev"], resources: ["featureflags"], verbs: ["get", "list", "watch"] },
      ]);
      assert.deepEqual(await accounts(), ["default", "flags"]);
      assert.deepEqual(
        (await flagd.stack.state()).filter(({ type }: Untyped) => /ClusterRole|CustomResourceDefinition/.test(type)),
        [],
      );

      await namespace.kubectl("create", "serviceaccount", "named");
      await flagd.underLoad("a change of ServiceAccount", ["red", "green"], async () => {
        await up({ flagSets: [colorSet("green", "live")], serviceAccountName: "named" });
        await flagd.serves("green");
      });
      assert.deepEqual(await accounts(), ["default", "named"]);
    });
  });
});

// On their own: Pulumi blames a program's exception on every inline program that is running at the time.
describeCluster("a flag change that is refused", ["flagd"], () => {
  before(ensureFeatureFlagCrd);

  it("leaves the old flags served, in every delivery mode, also after a restart", async () => {
    const sets = (color: string, broken?: string) =>
      deliveries.map((delivery) => ({
        ...colorSet(delivery === broken ? "no-such-variant" : color, delivery),
        name: delivery,
      }));
    const { flagd, up } = await serving("refused", { flagSets: sets("red") });

    await flagd.underLoad("refused changes and a restart", ["red"], async () => {
      for (const delivery of deliveries)
        await assert.rejects(up({ flagSets: sets("green", delivery) }), /no-such-variant/);
      await flagd.restartPods();
    });
    assert.deepEqual((await up({ flagSets: sets("red") })).changes, []);
  });
});
