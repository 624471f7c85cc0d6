// Rules that read what no caller or deployment gives.
import assert from "node:assert/strict";
import { compileFlagSet } from "../../../provider/flag-set/compile";
import { onlyFinding, verdicts } from "./support";

const flagWith = (condition: unknown) => ({ value: false, targeting: { if: [condition, "on"] } });
const flagsWith = (...conditions: unknown[]) =>
  Object.fromEntries(conditions.map((condition, index) => [`f${index}`, flagWith(condition)]));
const reading = (...names: string[]) => flagsWith(...names.map((name) => ({ "==": [{ var: name }, "a"] })));

describe("an attribute that is nearly another", () => {
  it("gets a warning where the rarer spelling is read", () => {
    for (const [wrong, right] of [
      ["plna", "plan"],
      ["Plan", "plan"],
      ["user.contry", "user.country"],
      ["appVerison", "appVersion"],
      ["envirenment", "environment"],
    ] as const) {
      const { code, path, message } = onlyFinding({ flags: reading(wrong, right, right) });
      assert.deepEqual([code, path.split(".")[1]], ["similar-attribute", "f0"]);
      assert.ok(message.includes(`reads "${wrong}", but another rule reads "${right}"`), message);
    }
  });

  it("is held to the deployment's contextValues, and to the tests", () => {
    const flags = reading("Cloud_Region");
    assert.match(onlyFinding({ flags, contextValues: { cloudRegion: "eu" } }).message, /give "cloudRegion"/);
    const tests = [{ flag: "f0", context: { tier: "b" }, variant: "off" }];
    assert.match(onlyFinding({ flags: reading("teir"), tests }).message, /a test gives "tier"/);
  });

  it("is not a word of its own, another service's style, or a flag that takes both spellings", () => {
    const names = "state stage role roles ip id country county plan plain userId user_id cohort1 cohort2 group groups";
    assert.deepEqual(verdicts({ flags: reading(...names.split(" "), "variantA", "variantB", "cart", "chart") }), []);
    assert.deepEqual(verdicts({ flags: flagsWith({ or: [{ var: "userId" }, { var: "userID" }] }) }), []);
  });

  it("gives away no name from a secret flag", () => {
    const { message } = onlyFinding({ flags: reading("merger", "merger", "megrer"), secret: [["flags", "f0"]] });
    assert.doesNotMatch(message, /merger/);
  });
});

describe("a comparison with one of the contextValues", () => {
  const contextValues = { canary: "true", shard: "3", stage: "production" };

  it("gets a warning if only the type or the case keeps it from matching", () => {
    for (const [condition, mend] of [
      [{ "==": [{ var: "canary" }, true] }, /Write "true", in quotes/],
      [{ "!=": [false, { var: "canary" }] }, /Write "false", in quotes/],
      [{ "===": [{ var: "shard" }, 4] }, /Write "4", in quotes/],
      [{ in: [{ var: "shard" }, [3, 4]] }, /Write "3", in quotes/],
      [{ in: [{ var: "stage" }, ["qa", "Production"]] }, /case counts/],
    ] as const) {
      const { code, message } = onlyFinding({ flags: flagsWith(condition), contextValues });
      assert.equal(code, "context-value-mismatch");
      assert.match(message, mend);
    }
  });

  it("gets none if it matches, or could in another environment", () => {
    const flags = flagsWith(
      { "==": [{ var: "canary" }, "true"] },
      { "==": [{ var: "shard" }, 4] },
      { "===": [{ var: "stage" }, "qa"] },
      { "!==": [{ var: "stage" }, null] },
    );
    assert.deepEqual(verdicts({ flags, contextValues }), []);
  });

  it("quotes no secret value", () => {
    const flags = flagsWith({ "==": [{ var: "stage" }, "Production"] });
    const { findings } = compileFlagSet({ flags, contextValues, secret: [["contextValues", "stage"]] });
    assert.equal(findings.length, 1);
    assert.doesNotMatch(JSON.stringify(findings), /production/);
  });
});

describe("a test of text, on a flagd that logs each call without the attribute", () => {
  const isBeta = { ends_with: [{ var: "channel" }, "-beta"] };

  it("gets one warning for the set, and none on a newer flagd", () => {
    const flags = flagsWith(isBeta, { sem_ver: [{ var: "app" }, ">", "2.0.0"] });
    const { code, message } = onlyFinding({ flags, flagdVersion: "v0.16.1" });
    assert.equal(code, "log-flood");
    assert.match(message, /"f0" tests "channel".* 1 more/);
    for (const flagdVersion of ["v0.19.0", "latest", undefined])
      assert.deepEqual(verdicts({ flags, flagdVersion }), []);
  });

  it("gets none where the attribute is always there, or the rule looks first", () => {
    const flags = flagsWith(
      { and: [{ var: "channel" }, isBeta] },
      { and: [{ "!=": [{ var: "channel" }, null] }, isBeta] },
      { if: [{ missing: "channel" }, false, isBeta] },
      { ends_with: [{ var: ["channel", ""] }, "-beta"] },
      { starts_with: [{ var: "zone" }, "eu-"] },
    );
    assert.deepEqual(verdicts({ flags, flagdVersion: "v0.16.1", contextValues: { zone: "us-1" } }), []);
  });
});
