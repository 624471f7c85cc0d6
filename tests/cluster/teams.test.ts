import assert from "node:assert/strict";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { ensureFeatureFlagCrd, Subject } from "./fixtures";
import { createNamespace, describeCluster, direct, evaluate, eventually, gateway, image, sideBySide } from "./harness";

describeCluster("flags for teams", ["flagd"], () => {
  before(ensureFeatureFlagCrd);

  sideBySide((scenario) => {
    for (const environment of ["staging", "production"]) {
      scenario(
        `examples/teams serves ${environment}, and browsers only the public flags`,
        ["gateway API"],
        async () => {
          const namespace = await createNamespace(environment);
          const route = { host: namespace.host(), gateway: gateway.name, gatewayNamespace: gateway.namespace };
          const stack = await namespace.stack({
            folder: "examples/teams",
            config: { environment, ...route, "flagd:image": image },
          });
          // The example is for the default image, which splits users otherwise than the one here.
          const project = join(stack.automation.workspace.workDir, "pulumi-flagd.yaml");
          appendFileSync(project, `flagdVersion: ${image.split(":")[1]}\n`);
          const { outputs, warnings } = await stack.up();
          assert.deepEqual(
            warnings.filter((text) => !/\[(expired-flag|log-flood)\]/.test(text)),
            [],
          );
          assert.deepEqual(outputs.publicUrls, [`https://${namespace.host()}`]);

          const [inside, outside] = [
            direct(`feature-flags.${namespace.name}.svc.cluster.local`),
            `http://${namespace.host()}`,
          ];
          assert.equal((await eventually("a public flag", () => evaluate(outside, "banner-color"))).value, "#f00");
          assert.equal((await evaluate(outside, "new-checkout")).value, environment === "staging");
          for (const key of ["max-cart-items", "pricing-page"])
            await assert.rejects(evaluate(outside, key), /FLAG_NOT_FOUND/);
          const staff = { email: "staff@example.com" };
          assert.equal((await eventually("the Service", () => evaluate(inside, "max-cart-items", staff))).value, 500);
          const isLaunched = environment === "staging" || Date.now() >= Date.parse("2031-03-08T09:00:00Z");
          assert.equal((await evaluate(inside, "gift-wrap")).value, isLaunched);
        },
      );
    }

    scenario("a dated rollout takes its step with no update, in a ConfigMap and a FeatureFlag alike", [], async () => {
      const flagd = await Subject.create("steps");
      const users = Array.from({ length: 60 }, (_, index) => ({ targetingKey: `user-${index}` }));
      const sets = (at: Date) => {
        const steps = [
          { at: "2020-01-01T00:00:00Z", percent: 20 },
          { at: at.toISOString(), percent: 70 },
        ];
        const flags = {
          launch: {
            value: false,
            targeting: { if: [{ var: "banned" }, "off", null] },
            rollout: { variant: "on", steps },
          },
        };
        return (["reload", "live"] as const).map((delivery) => ({
          name: delivery,
          delivery,
          flagSetId: delivery,
          flags,
          waitForServed: true,
        }));
      };
      const having = async () => {
        const [reload, live] = await Promise.all(
          ["reload", "live"].map(async (set) => {
            const answers = users.map((user) =>
              evaluate(flagd.service, "launch", user, { "Flagd-Selector": `flagSetId=${set}` }),
            );
            return (await Promise.all(answers)).flatMap(({ value }, index) => (value ? index : []));
          }),
        );
        assert.deepEqual(live, reload);
        return reload!;
      };
      await flagd.up({ replicas: 1, flagSets: sets(new Date("2999-01-01")) });
      const before = await eventually("answers", having);

      const step = new Date(Date.now() + 30_000);
      await flagd.up({ replicas: 1, flagSets: sets(step) });
      await sleep(step.getTime() + 1000 - Date.now());
      const after = await having();
      assert.deepEqual(
        before.filter((user) => !after.includes(user)),
        [],
      );
      assert.ok(
        before.length > 5 && before.length < 20 && after.length > 33 && after.length < 51,
        `${before.length}, ${after.length}`,
      );
      assert.equal((await evaluate(flagd.service, "launch", { ...users[before[0]!], banned: true })).value, false);
    });
  });
});
