import fc from "fast-check";
import assert from "node:assert/strict";
import { compileFlagSet } from "../../../provider/flag-set/compile";
import { wildRule } from "./generators";
import { documentOf, halves, isPro, onOff, onlyFinding, verdicts } from "./support";

const plan = { var: "plan" };
const withRule = (targeting: unknown, $evaluators?: object) => ({
  document: documentOf({ targeting }, { $evaluators }),
});
const asCondition = (condition: unknown) => ({ if: [condition, "on", "off"] });

/** The places where a condition, or a result, can stand. */
const CONDITION_PLACES: ((condition: unknown) => { document: string })[] = [
  (it) => withRule(asCondition(it)),
  (it) => withRule({ if: [isPro, "on", isPro, "off", it, "on", null] }),
  (it) => withRule(asCondition({ and: [isPro, { or: [isPro, it] }] })),
  (it) => withRule(asCondition({ or: [{ and: [it, isPro] }, isPro] })),
  (it) => withRule(asCondition({ "!": it })),
  (it) => withRule(halves(asCondition(it))),
  (it) => withRule(asCondition({ $ref: "outer" }), { outer: { "!": [{ $ref: "inner" }] }, inner: it }),
  (it) => withRule({}, { unused: asCondition(it) }),
];
const RESULT_PLACES: ((result: unknown) => { document: string })[] = [
  (it) => withRule(it),
  (it) => withRule({ if: [isPro, "on", isPro, "off", isPro, it] }),
  (it) => withRule({ "?:": [isPro, "on", { if: [isPro, "off", it] }] }),
  (it) => withRule(halves("on", { if: [isPro, it] })),
  (it) => withRule({ or: [{ if: [isPro, "on"] }, it] }),
  (it) => withRule({ var: ["choice", it] }),
  (it) => withRule({ $ref: "outer" }, { outer: { if: [isPro, { $ref: "inner" }] }, inner: { if: [isPro, it] } }),
];

describe("faults in rules", () => {
  const conditions: [string, unknown, string][] = [
    ["an unknown operator", { startsWith: [plan, "p"] }, "error unknown-operator"],
    ["an unknown operator in a list", { in: [plan, ["a", { lower: "B" }]] }, "error unknown-operator"],
    ["an unknown operator under var", { var: { concat: ["a", "b"] } }, "error unknown-operator"],
    ["an operator named after Object's", { constructor: [1] }, "error unknown-operator"],
    ["two operators", { ...isPro, "!": false }, "error multiple-operators"],
    ["a comment beside an operator", { ...isPro, _comment: "paying" }, "error multiple-operators"],
    ["a $ref to nothing", { $ref: "toString" }, "error unknown-ref"],
    ["a split", halves(), "error split-as-condition"],
    ["a split of the strings true and false", halves("true", "false"), "error split-as-condition"],
    ["a split compared with none of its sides", { "==": [halves("a", "b"), true] }, "error invalid-split"],
    ["a split looked for among other names", { in: [halves("a", "b"), ["c"]] }, "error invalid-split"],
    ["a split with joined sides", { cat: ["v", halves("1", "2")] }, "error split-as-condition"],
    ["one operand", { "==": [plan] }, "error invalid-operands"],
    ["three operands", { "==": [plan, "a", "b"] }, "error invalid-operands"],
    ["operands that are no list", { and: isPro }, "error invalid-operands"],
    ["a bare operand of minus", { ">": [{ "-": plan }, 1] }, "error invalid-operands"],
    ["equality with a list", { "==": [plan, ["a", "b"]] }, "error invalid-operands"],
    ['"in" the wrong way round', { in: [["a", "b"], plan] }, "error invalid-operands"],
    ['a list in the list of "in"', { in: [plan, [["a", "b"]]] }, "error invalid-operands"],
    ["a number as a prefix", { starts_with: [plan, 0] }, "error invalid-operands"],
    ["a date against the timestamp", { ">": [{ var: "$flagd.timestamp" }, "2027-01-01"] }, "error invalid-operands"],
    ['"all" for "and"', { all: [isPro, isPro] }, "error invalid-operands"],
    ["an unknown $flagd property", { ">": [{ var: "$flagd.time" }, 1] }, "error unknown-flagd-property"],
    ["a version range", { sem_ver: [plan, "=", "1.x"] }, "error invalid-version"],
    ["an unknown version operator", { sem_ver: [plan, "==", "1.0.0"] }, "error invalid-version"],
    ["milliseconds", { ">": [{ var: "$flagd.timestamp" }, 1.8e12] }, "warning invalid-operands"],
    ["a version ordered as text", { ">=": [plan, "1.10.0"] }, "warning invalid-operands"],
    ["a substring test", { in: [plan, "pro,team"] }, "warning substring-test"],
    ["a forgotten var", { "==": ["plan", "pro"] }, "warning constant-operand"],
    ['"or" between values', { "==": [plan, { or: ["a", plan] }] }, "warning constant-operand"],
    ["an id beyond 2^53", { in: [plan, [2 ** 60]] }, "warning unsafe-number"],
  ];
  for (const [name, condition, expected] of conditions) {
    it(`finds ${name} wherever a condition stands`, () => {
      for (const place of CONDITION_PLACES)
        assert.deepEqual(verdicts(place(condition)), [expected], place(condition).document);
    });
  }

  const results: [string, unknown, string][] = [
    ["an unknown name", "maybe", "error unknown-variant"],
    ["a name of Object's", "constructor", "error unknown-variant"],
    ["a boolean", true, "error unknown-variant"],
    ["a comparison", isPro, "error unknown-variant"],
    ['a false "and"', { and: [isPro, "on"] }, "error unknown-variant"],
    ["a sum", { "+": [plan, 1] }, "error unknown-variant"],
    ["joined text", { cat: ["o", "m"] }, "error unknown-variant"],
    ["text joined with a number", { cat: ["o", 1] }, "error unknown-variant"],
    ["text joined with a choice", { cat: ["o", { if: [isPro, "n", "f"] }] }, "error unknown-variant"],
    ["a prefix that no variant has", { cat: ["plan-", plan] }, "error unknown-variant"],
    ["joined text as a condition", asCondition({ cat: ["a", plan] }), "error constant-condition"],
    ["an empty condition", asCondition({}), "warning constant-operand"],
    ["a third as a weight", { fractional: [["on", { "/": [100, 3] }]] }, "error invalid-weight"],
    ["a missing result", { if: [isPro, "on", "off", "on"] }, "error constant-condition"],
    ['a value in "or"', asCondition({ or: [isPro, "team"] }), "error constant-condition"],
    [
      "a decimal weight",
      {
        fractional: [
          ["on", 99.5],
          ["off", 1],
        ],
      },
      "error invalid-weight",
    ],
    [
      "a quoted weight",
      {
        fractional: [
          ["on", "50"],
          ["off", 1],
        ],
      },
      "error invalid-weight",
    ],
    [
      "a negative weight",
      {
        fractional: [
          ["on", -1],
          ["off", 1],
        ],
      },
      "error invalid-weight",
    ],
    [
      "weights over 2^31",
      {
        fractional: [
          ["on", 2 ** 30],
          ["off", 2 ** 30],
        ],
      },
      "error invalid-weight",
    ],
    ["a flat split", { fractional: ["on", 50, "off", 50] }, "error invalid-split"],
    ["a split as a map", { fractional: { if: [["on", 1]] } }, "error invalid-split"],
    ["bucketing on text", { fractional: ["email", ["on"], ["off"]] }, "error invalid-split"],
    [
      "bucketing on the flag's key",
      { fractional: [{ var: "$flagd.flagKey" }, ["on"], ["off"]] },
      "error invalid-split",
    ],
    ["zero weights", { fractional: [["on", 0]] }, "warning zero-weights"],
  ];
  for (const [name, result, expected] of results) {
    it(`finds ${name} wherever a result stands`, () => {
      for (const place of RESULT_PLACES) assert.deepEqual(verdicts(place(result)), [expected], place(result).document);
    });
  }

  it("points into the evaluator where the fault is, once for all flags that use it", () => {
    const flag = { ...onOff, targeting: asCondition({ $ref: "staff" }) };
    const finding = onlyFinding({ flags: { a: flag, b: flag }, evaluators: { staff: { endswith: [plan, "x"] } } });
    assert.equal(finding.path, "evaluators.staff.endswith");
    assert.match(finding.message, /^Flag "a" .* Did you mean "ends_with"\?$/);
  });

  it("holds a shared result against the variants of each flag", () => {
    const targeting = { $ref: "half" };
    const flags = { a: { ...onOff, targeting }, b: { variants: { on: 1, no: 0 }, targeting } };
    assert.match(onlyFinding({ flags, evaluators: { half: halves() } }).message, /^Flag "b" .* returns "off"/);
  });

  it("finds an escaped name that is joined from parts", () => {
    const flag = { variants: { "r&d": 1, other: 2 }, targeting: { cat: ["r&", plan] } };
    assert.deepEqual(verdicts({ flags: { flag } }), ["error unreachable-variant-name"]);
  });

  it("never throws, whatever the rule", () => {
    const property = fc.property(wildRule, (targeting) => {
      const { findings, compiled } = compileFlagSet({ flags: { f: { ...onOff, targeting } } });
      assert.equal(
        compiled === undefined,
        findings.some(({ severity }) => severity === "error"),
      );
    });
    fc.assert(property, { seed: 4, numRuns: 500 });
  });
});

describe("sound rules", () => {
  const conditions = [
    plan,
    { "!": { var: ["beta", false] } },
    halves(true, false),
    halves("yes", null),
    { "==": [halves("a", "b"), "a"] },
    { in: ["@example.com", { var: "email" }] },
    { in: [{ var: "age" }, [[18, 30], 40]] },
    { "<=": [1, { "%": [{ var: "id" }, 10] }, "5"] },
    { ">": [{ var: "joined" }, "2027-01-01"] },
    { sem_ver: [{ var: "version" }, "~", 1.2] },
    { sem_ver: [{ var: ["version", "0.0.0"] }, ">=", "V2.0.0-rc.1+build"] },
    { some: [{ var: "groups" }, { "==": [{ var: "" }, "staff"] }] },
    { some: [[{ id: 1, tier: "a" }], { "==": [{ var: "id" }, plan] }] },
    { ">": [{ reduce: [{ var: "cart" }, { "+": [{ var: "current" }, { var: "accumulator" }] }, 0] }, { max: plan }] },
    { missing_some: [1, ["email", "phone"]] },
    { contains_any: [{ var: "groups" }, ["a", "b"]] },
  ];
  const results = [
    null,
    "on",
    plan,
    { if: [isPro, "on"] },
    { cat: ["o", plan] },
    { cat: [plan, "ff"] },
    { cat: ["o", halves("n", "ff")] },
    { cat: [{ if: [isPro, "o", "of"] }, { if: [isPro, "n", "f"] }] },
    { or: [halves(), "off"] },
    { or: [{ and: [isPro, "on"] }, "off"] },
    { fractional: [["on"]] },
    {
      fractional: [
        ["on", 0],
        ["off", 100],
      ],
    },
    {
      fractional: [
        { cat: [{ var: "$flagd.flagKey" }, plan] },
        ["on", { "-": [{ var: "$flagd.timestamp" }, 17e8] }],
        [null, 9],
      ],
    },
  ];

  it("pass in silence", () => {
    const inputs = [
      ...conditions.flatMap((condition) => CONDITION_PLACES.map((place) => place(condition))),
      ...results.flatMap((result) => RESULT_PLACES.map((place) => place(result))),
      withRule(asCondition(true)),
      withRule(asCondition({ in: [plan, { $ref: "plans" }] }), { plans: ["pro", "team"] }),
      {
        document: documentOf({
          variants: { 1: "a", 2: "b" },
          defaultVariant: "1",
          targeting: halves(1, { "+": [plan, 1] }),
        }),
      },
      {
        document: documentOf({
          variants: { "r&d": 1, "größe 1": 2 },
          defaultVariant: "r&d",
          targeting: { if: [isPro, "größe 1"] },
        }),
      },
    ];
    // Some pairs of a result and a place happen to leave one variant.
    for (const input of inputs)
      assert.deepEqual(
        verdicts(input).filter((verdict) => verdict !== "warning constant-rule"),
        [],
        input.document,
      );
  });
});
