// Flags that flagd loads and serves, but not as their author meant.
import assert from "node:assert/strict";
import { documentOf, halves, isPro, onOff, onlyFinding, verdicts } from "./support";

const withRule = (targeting: unknown, flag: object = {}) => ({ document: documentOf({ targeting, ...flag }) });
const when = (condition: unknown) => withRule({ if: [condition, "on"] });

describe("a rule whose branches all give one variant", () => {
  it("gets a warning", () => {
    const rules = [
      { if: [isPro, "on", "on"] },
      { if: [isPro, "off"] },
      { "?:": [isPro, "on", { if: [isPro, "on", "on"] }] },
      halves("on", "on"),
    ];
    for (const rule of rules) assert.deepEqual(verdicts(withRule(rule)), ["warning constant-rule"]);
  });

  it("is not a finished rollout, a plain name, or one environment's default", () => {
    const finished = {
      fractional: [
        ["on", 100],
        ["off", 0],
      ],
    };
    for (const rule of [
      finished,
      { if: [isPro, "on", finished] },
      { if: [isPro, "on", { fractional: [["on", 100]] }] },
      "on",
    ]) {
      assert.deepEqual(verdicts(withRule(rule)), []);
    }
    assert.deepEqual(verdicts(withRule({ if: [isPro, "on"] }, { defaultVariant: "on" })), []);
    const shared = withRule({ if: [isPro, "off"] }, { defaultVariant: "on" });
    assert.deepEqual(verdicts({ ...shared, overrides: { f: { defaultVariant: "off" } } }), []);
  });
});

describe("an attribute that is nearly targetingKey", () => {
  it("gets a suggestion, and other names none", () => {
    for (const name of [
      "targeting_key",
      "targetingkey",
      "TargetingKey",
      "targeting-key",
      "targettingKey",
      "targetKey",
      "targetingId",
    ]) {
      const { severity, code, message } = onlyFinding(when({ "==": [{ var: [name, ""] }, "a"] }));
      assert.deepEqual([severity, code], ["warning", "misspelt-attribute"]);
      assert.match(message, /Did you mean "targetingKey"/);
    }
    for (const test of [{ missing: ["targeting_key"] }, { missing_some: [1, ["a", "targeting_key"]] }]) {
      assert.deepEqual(verdicts(when(test)), ["warning misspelt-attribute"]);
    }
    for (const name of ["targetingKey", "tenantKey", "targetGroup", "marketingKey"]) {
      assert.deepEqual(verdicts(when({ "==": [{ var: name }, "a"] })), []);
    }
  });
});

describe("text that is ordered", () => {
  const ordered = (text: string) => verdicts(when({ ">=": [{ var: "a" }, text] }));

  it("gets a warning if it is meant as a number, or is a date that does not sort", () => {
    const dates = ["01/03/2027", "1/3/27", "2027-3-1", "March 1, 2027", "1 Mar 2027"];
    for (const text of ["12,5", "1,000", "1 000", "10%", "$5", "5 €", "USD 5", "5 MB", ...dates]) {
      assert.deepEqual(ordered(text), ["warning invalid-operands"], text);
    }
  });

  it("gets none if it sorts", () => {
    for (const text of ["2027-03-01", "2027-03-01T09:00:00Z", "2027-03", "2027-W09", "09:00", "12.5", "m"]) {
      assert.deepEqual(ordered(text), [], text);
    }
  });
});

describe("an override among the flags", () => {
  it("is pointed to the overrides argument", () => {
    const inputs = [
      { document: documentOf({ forceVariant: "on" }) },
      { document: documentOf({ force_variant: "on" }) },
      { document: documentOf({}, { overrides: { f: { forceVariant: "on" } } }) },
      { document: documentOf({ forceVarient: "on" }) },
      { document: documentOf({ overrides: { forceVariant: "on" } }) },
      { document: documentOf({}, { forceVariant: "on" }) },
      { flags: { f: { value: false, forceVariant: "on" } } },
    ];
    for (const input of inputs) {
      const { severity, code, message, line } = onlyFinding(input);
      assert.deepEqual([severity, code, line], ["warning", "misplaced-override", "document" in input ? 1 : undefined]);
      assert.match(message, /"overrides" argument/);
    }
  });
});

describe("a flag's key", () => {
  it("gets a warning if it is not one segment of OFREP's path", () => {
    const verdictsOf = (key: string) => verdicts({ flags: { [key]: onOff } });
    for (const key of ["shop/banner", ".."]) assert.deepEqual(verdictsOf(key), ["warning unreachable-flag-key"]);
    assert.deepEqual(verdictsOf("shop.banner?#%"), []);
  });
});

describe("an order of three operands", () => {
  const age = { var: "age" };

  it("gets a warning that shows the range, unless it is one", () => {
    for (const [condition, range] of [
      [{ "<": [age, 18, 65] }, { "<": [18, age, 65] }],
      [{ "<=": [18, 65, age] }, { "<=": [18, age, 65] }],
      [{ "<=": [65, age, 18] }, { "<=": [18, age, 65] }],
      [{ ">=": [age, 18, 65] }, { ">=": [65, age, 18] }],
    ]) {
      const { severity, message } = onlyFinding(when(condition));
      assert.deepEqual([severity, message.split("Write ")[1]], ["warning", `${JSON.stringify(range)}.`]);
      assert.deepEqual(verdicts(when(range)), []);
    }
    assert.deepEqual(verdicts(when({ "<": [age, { var: "limit" }, 65] })), []);
  });
});

describe("a flag's test", () => {
  const test = { flag: "f", context: { targetingKey: "a" }, variant: "off" };

  it("gets a warning now if the clock will fail it", () => {
    const steps = [
      { at: "2090-01-01", percent: 0 },
      { at: "2091-01-01", percent: 100 },
    ];
    const dated = { document: documentOf({ rollout: { variant: "on", steps } }) };
    for (const [input, time] of [
      [dated, "2091-01-01T00:00:00Z"],
      [when({ "<": [4e9, { var: "$flagd.timestamp" }] }), "2096-10-02T07:06:41Z"],
    ] as const) {
      const { code, message } = onlyFinding({ ...input, tests: [test] });
      assert.deepEqual([code, /from (\S+) it fails/.exec(message)?.[1]], ["test-expires", time]);
      assert.deepEqual(verdicts({ ...input, tests: [{ ...test, at: "2080-01-01" }] }), []);
    }
    const afterAll = when({ and: [isPro, { ">": [{ var: "$flagd.timestamp" }, 4e9] }] });
    assert.deepEqual(verdicts({ ...afterAll, tests: [test] }), []);
  });

  it("is told which of its attributes the deployment replaced", () => {
    const tests = [{ flag: "f", context: { plan: "pro", zone: "eu" }, variant: "on" }];
    const { message } = onlyFinding({ ...when(isPro), tests, contextValues: { plan: "free", zone: "eu", a: "b" } });
    assert.match(message, /contextValues replaced "plan" with "free", as .* its "environments".* "tests" argument/);
  });
});
