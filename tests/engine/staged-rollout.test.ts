import assert from "node:assert/strict";
import { createEvaluator } from "../../provider/flags/evaluate";
import { DEFAULT_FLAGD_VERSION } from "../../provider/flags";
import { createStack, type TestStack } from "../support";

const customers = Array.from({ length: 2000 }, (_, index) => `customer-${index}`);

/** The customers to whom the deployed ConfigMap gives the feature. */
function customersWithFeature(stack: TestStack): string[] {
  const flag = JSON.parse(stack.manifest("ConfigMap").data["flags.json"]).flags["new-checkout"];
  const evaluate = createEvaluator(DEFAULT_FLAGD_VERSION);
  return customers.filter(
    (targetingKey) => evaluate("new-checkout", flag, { targetingKey, appVersion: "3.0.0" }).value,
  );
}

describe("examples/staged-rollout", () => {
  it("passes its tests in each environment, keeps customers as the share grows, and has a kill switch", async () => {
    const stack = await createStack({ folder: "examples/staged-rollout" });
    let earlier: string[] = [];
    for (const [environment, percent] of Object.entries({ production: 10, staging: 50, dev: 100 })) {
      await stack.configure({ environment });
      assert.deepEqual((await stack.up()).warnings, []);
      const served = new Set(customersWithFeature(stack));
      assert.ok(Math.abs((100 * served.size) / customers.length - percent) < 3, `${environment}: ${served.size}`);
      assert.deepEqual(
        earlier.filter((customer) => !served.has(customer)),
        [],
      );
      earlier = [...served];
    }

    await stack.configure({ killSwitch: "true" });
    assert.match((await stack.up()).warnings.join("\n"), /tests of flag "new-checkout" are skipped/);
    assert.deepEqual(customersWithFeature(stack), []);
  });
});
