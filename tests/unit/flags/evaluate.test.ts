import assert from "node:assert/strict";
import type { Json, JsonObject } from "../../../provider/base/json";
import { createEvaluator } from "../../../provider/flags/evaluate";
import { onOff } from "./support";

// tests/engine/oracle.test.ts holds the evaluator to flagd's newest core. These answers were recorded from flagd itself.
describe("splits", () => {
  const keys = ["user-0", "user-1", "user-2", "user-3", "josé", "用户", "😀", "a-rather-long-targeting-key-0123456789"];
  const buckets = ["a", "b", "c", "d"].map((side) => [side, 25]);
  const variants = { a: "a", b: "b", c: "c", d: "d", none: "none" };

  function sides(version: string, flagKey: "implicit" | "explicit", attribute: string): string {
    const targeting = { fractional: flagKey === "implicit" ? buckets : [{ var: "company" }, ...buckets] };
    const flag = { state: "ENABLED", variants, defaultVariant: "none", targeting };
    return keys.map((key) => createEvaluator(version)(flagKey, flag, { [attribute]: key }).variant).join(" ");
  }

  it("follow flagd v0.16.1 from v0.15.0 to v0.17", () => {
    for (const version of ["v0.15.0", "0.16.1", "v0.17.9"]) {
      assert.equal(sides(version, "implicit", "targetingKey"), "d b d b b c a a");
      assert.equal(sides(version, "explicit", "company"), "a d d a b d c d");
      assert.equal(sides(version, "explicit", "targetingKey"), "a d d a c d a b");
    }
  });

  it("follow flagd's core v0.19.3 from v0.18.0", () => {
    for (const version of ["v0.18.0", "v0.19.0", "v1.0.0"]) {
      assert.equal(sides(version, "implicit", "targetingKey"), "b a b d b b a d");
      assert.equal(sides(version, "explicit", "company"), "c b a d c c a d");
      assert.equal(sides(version, "explicit", "targetingKey"), keys.map(() => "none").join(" "));
    }
  });
});

describe("evaluation", () => {
  const evaluate = createEvaluator("v0.19.0");
  const answer = (targeting: Json, context: JsonObject = {}) => evaluate("f", { ...onOff, targeting }, context);
  const holds = (condition: Json, context?: JsonObject) => answer({ if: [condition, "on", "off"] }, context).value;

  it("gives flagd's reasons", () => {
    assert.deepEqual(answer({}), { variant: "off", value: false, reason: "STATIC" });
    assert.deepEqual(answer({ if: [false, "on"] }), { variant: "off", value: false, reason: "DEFAULT" });
    assert.deepEqual(answer({ var: "pick" }, { pick: "on" }), {
      variant: "on",
      value: true,
      reason: "TARGETING_MATCH",
    });
    assert.deepEqual(evaluate("f", { ...onOff, defaultVariant: null }, {}), { reason: "DEFAULT" });
    assert.deepEqual(evaluate("f", { ...onOff, state: "DISABLED" }, {}), { reason: "DISABLED" });
    assert.equal(answer({ var: "pick" }, { pick: "constructor" }).errorCode, "GENERAL");
    assert.equal(answer({ "+": [{ var: "absent" }, 1] }).errorCode, "PARSE_ERROR");
    assert.equal(answer({ toString: [] }).errorCode, "PARSE_ERROR");
  });

  it("treats missing attributes as flagd does", () => {
    assert.equal(holds({ "<": [{ var: "age" }, 18] }), true);
    assert.equal(holds({ "==": [{ var: "age" }, 0] }), false);
    assert.equal(holds({ var: "constructor" }), false);
  });

  it("never evaluates a context value that is shaped like a rule", () => {
    const context = { items: [1], trap: { "==": [1, 2] } };
    assert.equal(holds({ some: [{ var: "items" }, { var: "trap" }] }, context), true);
  });
});
