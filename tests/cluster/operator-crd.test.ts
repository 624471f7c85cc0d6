import assert from "node:assert/strict";
import * as pulumi from "@pulumi/pulumi";
import { FlagSet } from "../../provider";
import { storedSize } from "../../provider/flag-set/operator-crd";
import { type Args, manyFlags, Subject } from "./fixtures";
import { createNamespace, describeCluster, evaluate, eventually, served, sideBySide } from "./harness";

describeCluster("live delivery on the operator's CRD", ["operator CRDs"], () => {
  sideBySide((scenario) => {
    scenario("removes the last flag of a set, and takes a new one", ["flagd"], async () => {
      const flagd = await Subject.create("last-flag");
      const up = (flags: Args["flags"]) =>
        flagd.up({ replicas: 1, flagSets: [{ name: "app", delivery: "live", flags }] });
      await up({ color: { value: "red" } });
      await served(flagd.service, "color", "red");
      await up({});
      await eventually("no flag", () =>
        assert.rejects(evaluate(flagd.service, "color"), /FLAG_NOT_FOUND/).then(() => true),
      );
      await up({ color: { value: "green" } });
      await served(flagd.service, "color", "green");
      const { spec } = await flagd.namespace.get("featureflags", "flags-app");
      assert.deepEqual(Object.keys(spec.flagSpec.flags), ["color"]);
    });

    scenario("empties a flag's metadata and rule, and refuses to empty an object in a variant", [], async () => {
      const namespace = await createNamespace("emptied");
      const stack = await namespace.stack();
      const up = (variants: object, more = {}) => {
        const flag = { variants, defaultVariant: Object.keys(variants)[0], metadata: {}, targeting: {}, ...more };
        return stack.up(() => void new FlagSet("app", { delivery: "live", flags: { flag } }));
      };
      const full = { limits: { sizes: { large: 1 } } };
      await up(full, { metadata: { owner: "shop" }, targeting: { if: [{ var: "staff" }, "limits", null] } });
      await up(full);
      await assert.rejects(up({ limits: { sizes: {} } }), /variants\.limits\.sizes loses its last key.*Rename/);

      await up({ none: { sizes: {} } });
      assert.deepEqual((await namespace.get("featureflags", "app")).spec.flagSpec.flags, {
        flag: { state: "ENABLED", variants: { none: { sizes: {} } }, defaultVariant: "none" },
      });
    });
  });

  it("moves an untouched set to another object, but not one whose rule was deleted by hand", async () => {
    const namespace = await createNamespace("deleted-rule");
    const stack = await namespace.stack();
    const variants = { half: { share: 0.5, more: {} }, large: { share: 2 ** 40, more: { names: [], text: "é\n" } } };
    const targeting = { if: [{ var: "staff" }, "large", null] };
    const flags = { limits: { variants, defaultVariant: "half", targeting }, token: { value: pulumi.secret("hush") } };
    const program = (name: string) => () => void new FlagSet("app", { name, delivery: "live", flags });
    await stack.up(program("first"));
    await stack.up(program("second"));

    const removal = JSON.stringify([{ op: "remove", path: "/spec/flagSpec/flags/limits/targeting" }]);
    await namespace.kubectl("patch", "featureflag", "second", "--type=json", "--patch", removal);
    await assert.rejects(stack.preview(program("third")), /a field was deleted.*moves the set/);
    await assert.rejects(stack.up(program("third")), /a field was deleted.*moves the set/);
    assert.deepEqual(await namespace.contents(), ["featureflags/second"]);
    assert.doesNotMatch(JSON.stringify(await stack.state()), /hush/);
  });

  it("stores a set up to etcd's limit, and refuses a larger one at preview", async () => {
    const namespace = await createNamespace("large");
    const stack = await namespace.stack();
    const program = (count: number) => () => void new FlagSet("app", { delivery: "live", flags: manyFlags(count) });
    await assert.rejects(stack.preview(program(5000)), /managedFields.*over the 1\.5 MiB that etcd stores/);

    await stack.up(program(4700));
    const stored = await namespace.get("featureflags", "app");
    const bytes = (await namespace.kubectl("get", "--raw", namespace.path("featureflags", "app"))).length;
    assert.ok(bytes > 1.45 * 2 ** 20, `${bytes} bytes are not near the limit`);
    assert.ok(Math.abs(bytes - storedSize(stored.spec.flagSpec)) < 2048);
  });
});
