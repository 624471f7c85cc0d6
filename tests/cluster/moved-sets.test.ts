import assert from "node:assert/strict";
import { FlagSet } from "../../provider";
import { library, sdk } from "../support/components";
import { pluginFolder } from "../support/plugin";
import { colorSet, type Delivery, ensureFeatureFlagCrd } from "./fixtures";
import { createNamespace, describeCluster, image, type Namespace } from "./harness";

const conflict = /edited by hand: a conflict with the field manager "kubectl-patch".*overwriteManualEdits/;

function editByHand(namespace: Namespace, delivery: Delivery, name: string) {
  const [kind, patch] =
    delivery === "live"
      ? ["featureflag", { spec: { flagSpec: { flags: { color: { defaultVariant: "black" } } } } }]
      : ["configmap", { data: { "flags.json": '{"flags": {}}' } }];
  return namespace.kubectl("patch", kind, name, "--type=merge", "--patch", JSON.stringify(patch));
}

const flagObjects = async (namespace: Namespace) =>
  (await namespace.contents()).filter((name) => /^(configmaps|featureflags)/.test(name));

describeCluster("a set that was edited by hand, and then moves to another object", [], () => {
  before(ensureFeatureFlagCrd);

  for (const [from, to, route] of [
    ["reload", "rollout", "library"],
    ["live", "reload", "plugin"],
  ] as const) {
    it(`is refused at every try, until overwriteManualEdits: ${from} to ${to}, ${route}`, async () => {
      const namespace = await createNamespace("moved");
      const stack = await namespace.stack({ path: [pluginFolder()] });
      const make = route === "library" ? library() : sdk();
      const program =
        (delivery: Delivery, more = {}) =>
        () =>
          void make("FlagdDeployment", "flags", { image, replicas: 0, flagSets: [colorSet("red", delivery, more)] });
      await stack.up(program(from));
      await editByHand(namespace, from, "flags-colors");
      const edited = await flagObjects(namespace);

      await assert.rejects(stack.preview(program(to)), conflict);
      await assert.rejects(stack.up(program(to)), conflict);
      await assert.rejects(stack.up(program(to)), conflict);
      assert.deepEqual(await flagObjects(namespace), edited);

      await stack.up(program(to, { overwriteManualEdits: true }));
      assert.notDeepEqual(await flagObjects(namespace), edited);
      await stack.up(program(from));
      assert.deepEqual((await stack.preview()).changes, []);
    });
  }

  it("is refused for an own set's new name, though no hook sees that", async () => {
    const namespace = await createNamespace("renamed-own");
    const stack = await namespace.stack({ path: [pluginFolder()] });
    const program = (more: object) => () =>
      void sdk()("FlagdDeployment", "flags", { image, replicas: 0, flagSets: [colorSet("red", "live", more)] });
    await stack.up(program({}));
    await editByHand(namespace, "live", "flags-colors");

    await assert.rejects(stack.preview(program({ name: "paints" })), conflict);
    await assert.rejects(stack.up(program({ name: "paints" })), conflict);
    await assert.rejects(stack.up(program({ name: "paints" })), conflict);
    await stack.up(program({ name: "paints", overwriteManualEdits: true }));
    assert.deepEqual(await flagObjects(namespace), ["featureflags/flags-paints"]);
  });

  it("is refused for a standalone set's new name too, even with one worker", async () => {
    const namespace = await createNamespace("renamed");
    const stack = await namespace.stack();
    const program = (name: string) => async () => void new FlagSet("set", { ...colorSet("red"), name });
    await stack.up(program("first"));
    await editByHand(namespace, "reload", "first");

    await assert.rejects(stack.preview(program("second")), conflict);
    await assert.rejects(stack.automation.up({ program: program("second"), parallel: 1 }), conflict);
    assert.deepEqual(await flagObjects(namespace), ["configmaps/first"]);
  });
});
