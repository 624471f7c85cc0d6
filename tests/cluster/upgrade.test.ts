import * as pulumi from "@pulumi/pulumi";
import assert from "node:assert/strict";
import { join } from "node:path";
import { checkout } from "../support";
import { succeed } from "../support/plugin";
import { releaseFolder, releases, VERSION_1 } from "../upgrade/release";
import { type Portable, routes, Upgrade } from "../upgrade/upgrade";
import { colorSet, deliveries, ensureFeatureFlagCrd } from "./fixtures";
import {
  createNamespace,
  describeCluster,
  direct,
  evaluate,
  eventually,
  image,
  type Namespace,
  served,
  sideBySide,
} from "./harness";
import { color, followGuide, name, runAsOperator } from "./operator-objects";

const quick = { image, drainSeconds: 0 };

const podIds = async (namespace: Namespace, deployment: string) =>
  (await namespace.settledPods(deployment)).map(({ metadata }) => metadata.uid);

for (const commit of releases) {
  describeCluster(`a stack that ${commit} deployed`, ["flagd"], () => {
    before(ensureFeatureFlagCrd);

    sideBySide((scenario) => {
      for (const route of routes) {
        const start = (namespace: Namespace) => Upgrade.create(commit, route, (options) => namespace.stack(options));

        scenario(`opens whole in today's ${route}, keeps its pods, and takes a flag change`, [], async () => {
          const namespace = await createNamespace("upgrade");
          const program =
            (value: string): Portable =>
            (make) => {
              const shared = make("FlagSet", "shared", { flags: { shared: { value } } });
              make("FlagdDeployment", "flags", {
                ...quick,
                flagSets: deliveries.map((delivery) => ({
                  name: delivery,
                  delivery,
                  flags: { [delivery]: { value } },
                })),
                sources: [{ configMap: { name: shared.name, key: shared.key } }],
                ingress: {
                  enabled: true,
                  hosts: [namespace.host()],
                  endpoints: ["ofrep"],
                  ingressClassName: "traefik",
                },
                autoscaling: { enabled: true, minReplicas: 2, maxReplicas: 3 },
                podDisruptionBudget: { enabled: true },
                networkPolicy: { enabled: true },
              });
            };
          const upgrade = await start(namespace);
          const released = await upgrade.released(program("before"));
          await eventually("the HPA", async () => (await podIds(namespace, "flags")).length === 2);
          const pods = await podIds(namespace, "flags");

          await upgrade.assertOpensWhole(program("before"), released);
          assert.deepEqual(await podIds(namespace, "flags"), pods);

          await upgrade.today(program("after"), { refresh: true });
          for (const flag of [...deliveries, "shared"]) {
            await served(`http://${namespace.host()}`, flag, "after", ["OFREP"]);
          }
        });

        scenario(`opens whole in today's ${route} when it was adopted`, ["operator CRDs"], async () => {
          const namespace = await createNamespace("adopted");
          const ingress = { enabled: true, hosts: [namespace.host()], endpoints: ["ofrep"] };
          await runAsOperator(namespace, { ingress: { ...ingress, ingressClassName: "traefik" } });
          await followGuide(namespace, "--cascade=orphan");
          await followGuide(namespace, "--show-managed-fields");
          const program =
            (adopt: boolean, variant: string): Portable =>
            (make) => {
              const set = make("FlagSet", "app-flags", { flags: { color: color(variant) }, delivery: "live", adopt });
              const sources = [{ featureFlag: { name: set.name, namespace: set.namespace } }];
              make("FlagdDeployment", name, { ...quick, serviceAccountName: "default", sources, ingress, adopt });
            };
          const upgrade = await start(namespace);
          const released = await upgrade.released(program(true, "red"));
          const pods = await podIds(namespace, name);

          await upgrade.assertOpensWhole(program(true, "red"), released);
          await upgrade.today(program(false, "blue"));
          await served(direct(`${name}.${namespace.name}.svc.cluster.local`), "color", "blue");
          assert.deepEqual(await podIds(namespace, name), pods);
        });

        // Version 1 has no kills.
        if (commit === VERSION_1) continue;
        scenario(`keeps its kills in today's ${route}, which can release them`, [], async () => {
          const namespace = await createNamespace("killed");
          const inPlace = ["reload", "live"] as const;
          const program: Portable = (make) => {
            const flagSets = inPlace.map((name) => ({ name, delivery: name, flags: { [name]: { value: true } } }));
            make("FlagdDeployment", "flags", { ...quick, flagSets });
          };
          const command = (root: string, ...args: string[]) =>
            succeed(root, [process.execPath, join(root, "dist/cli/main.js"), ...args, "-n", namespace.name]);
          const answers = async () => {
            const [pod] = await namespace.settledPods("flags");
            return Promise.all(inPlace.map(async (flag) => (await evaluate(direct(pod.status.podIP), flag)).value));
          };
          const upgrade = await start(namespace);
          const released = await upgrade.released(program);
          for (const flag of inPlace) await command(releaseFolder(commit), "kill", "flags", flag, "off");

          await upgrade.assertOpensWhole(program, released);
          assert.deepEqual(await answers(), [false, false]);
          for (const flag of inPlace) await command(checkout, "release", "flags", flag);
          assert.deepEqual(await answers(), [true, true]);
          assert.deepEqual((await upgrade.today(program, { refresh: true })).changes, []);
        });
      }

      scenario(
        "keeps a live flag's rule deleted, as it was by hand before the upgrade",
        ["operator CRDs"],
        async () => {
          const namespace = await createNamespace("edited");
          const program: Portable = (make) => void make("FlagSet", "app", colorSet("red", "live"));
          const upgrade = await Upgrade.create(commit, "library", (options) => namespace.stack(options));
          await upgrade.released(program);
          const removal = JSON.stringify([{ op: "remove", path: "/spec/flagSpec/flags/color/targeting" }]);
          await namespace.kubectl("patch", "featureflag", "colors", "--type=json", "--patch", removal);

          // The upgrade of version 1 writes the set, to add its checksum.
          if (commit === VERSION_1)
            await assert.rejects(upgrade.today(program), /edited by hand.*overwriteManualEdits/);
          else await upgrade.today(program);
          const { spec } = await namespace.get("featureflags", "colors");
          assert.equal(spec.flagSpec.flags.color.targeting, undefined);
        },
      );

      if (commit !== VERSION_1) return;
      scenario("loses the secrets that a refresh left in its state as plain text", [], async () => {
        const namespace = await createNamespace("leaked");
        const program: Portable = (make) => {
          for (const delivery of ["reload", "live"] as const) {
            make("FlagSet", delivery, { ...colorSet("red", delivery), flags: { a: { value: pulumi.secret("hush") } } });
          }
        };
        const upgrade = await Upgrade.create(commit, "library", (options) => namespace.stack(options));
        const state = async () => JSON.stringify(await upgrade.stack.state());
        const released = await upgrade.released(program);
        await upgrade.stack.refresh();
        assert.match(await state(), /hush/);

        await upgrade.assertOpensWhole(program, released);
        assert.doesNotMatch(await state(), /hush/);
        await upgrade.stack.refresh();
        assert.doesNotMatch(await state(), /hush/);
      });
    });
  });
}
