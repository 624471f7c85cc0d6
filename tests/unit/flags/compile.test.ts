import assert from "node:assert/strict";
import { compileFlagSet } from "../../../provider/flag-set/compile";
import { formatFinding } from "../../../provider/base/finding";
import cases from "./cases.json";
import { deliver, documentOf, halves, isPro, onOff, onlyFinding, verdicts } from "./support";

const proOnly = { ...onOff, targeting: { if: [isPro, "on", "off"] } };
const delivered = (input: object) => JSON.parse(deliver(input));

describe("the delivered text", () => {
  it("is compact, sorted, one flag a line, with every $ref inlined and nothing that flagd ignores", () => {
    const text = deliver({
      flags: { b: { value: "x", description: "Why" }, a: { value: true, targeting: { if: [{ $ref: "pro" }, "off"] } } },
      evaluators: { pro: isPro },
      metadata: { team: "shop" },
      flagSetId: "web",
    });
    const lines = [
      '{"flags":{',
      '"a":{"defaultVariant":"on","state":"ENABLED","targeting":{"if":[{"==":[{"var":"plan"},"pro"]},"off"]},"variants":{"off":false,"on":true}},',
      '"b":{"defaultVariant":"default","state":"ENABLED","variants":{"default":"x"}}',
      '},"metadata":{"flagSetId":"web","team":"shop"}}',
    ];
    assert.equal(text, `${lines.join("\n")}\n`);
  });

  it("is the same for structured flags, a document, a list and the delivered text itself", () => {
    const text = deliver({ flags: { f: { value: false, metadata: undefined } } });
    assert.equal(deliver({ document: documentOf({}) }), text);
    assert.equal(deliver({ document: JSON.stringify({ flags: [{ key: "f", ...onOff }] }) }), text);
    assert.equal(deliver({ document: text }), text);
  });

  it("keeps flags and variants named after Object's members", () => {
    const flag = '{"defaultVariant":"__proto__","state":"ENABLED","variants":{"__proto__":1,"toString":2}}';
    const text = `{"flags":{\n"__proto__":${flag},\n"constructor":${flag}\n}}\n`;
    assert.equal(deliver({ document: text }), text);
    assert.equal(deliver({ document: `// JSONC\n${text}` }), text);
    assert.equal(deliver({ document: `# YAML\n${text}` }), text);
    assert.equal(deliver({ flags: JSON.parse(text).flags }), text);
  });

  it("stays a list where one key is in two flag sets", () => {
    const flags = ["b", "a"].map((flagSetId) => ({ key: "f", ...onOff, metadata: { flagSetId } }));
    const { compiled } = compileFlagSet({ document: JSON.stringify({ flags }) });
    assert.deepEqual(JSON.parse(compiled!.text).flags, flags.toReversed());
    assert.deepEqual(
      compiled!.keys.map(({ flagSetId }) => flagSetId),
      ["b", "a"],
    );
  });

  it("leaves a variant's $ref alone unless it names an evaluator, as flagd does", () => {
    const { flags } = delivered({
      flags: { f: { variants: { a: { $ref: "#/x" }, b: { $ref: "pro" } } } },
      evaluators: { pro: isPro },
    });
    assert.deepEqual(flags.f.variants, { a: { $ref: "#/x" }, b: isPro });
  });
});

describe("faults in a set", () => {
  const faults: [string, string, string[]][] = [
    ["a default that is not a string", documentOf({ variants: { 1: 1 }, defaultVariant: 1 }), ["error wrong-type"]],
    ["a default of Object's", documentOf({ defaultVariant: "toString" }), ["error unknown-default-variant"]],
    ["variants as a list", documentOf({ variants: ["on"] }), ["error wrong-type"]],
    ["a state as a boolean", documentOf({ state: false }), ["error wrong-type"]],
    ["a source as an object", documentOf({ source: {} }), ["error wrong-type"]],
    ["text among the flags", '{"flags": {"note": "x"}}', ["error wrong-type"]],
    ["no variants", '{"flags": {"f": {"state": "ENABLED"}}}', ["error no-variants"]],
    ["no state", documentOf({ state: undefined }), ["warning missing-state"]],
    ["a null variant", documentOf({ variants: { on: null, off: false } }), ["error null-variant"]],
    [
      "a large number inside a variant",
      documentOf({ variants: { off: { ids: [2 ** 53] } } }),
      ["warning unsafe-number"],
    ],
    ["default_variant", documentOf({ defaultVariant: undefined, default_variant: "on" }), ["error misspelt-field"]],
    ["rules for targeting", documentOf({ rules: halves() }), ["error invalid-rule"]],
    ["a rule outside targeting", documentOf(halves()), ["error misspelt-field"]],
    ["enabled: false", documentOf({ enabled: false }), ["error misspelt-field"]],
    ["evaluators without $", documentOf({}, { evaluators: { pro: isPro } }), ["error misspelt-field"]],
    ["an evaluator that is an empty list", documentOf({}, { $evaluators: { none: [] } }), ["error empty-evaluator"]],
    ["an evaluator that refers to itself", documentOf({}, { $evaluators: { a: { $ref: "a" } } }), ["error ref-cycle"]],
    ["a flag's empty flagSetId", documentOf({ metadata: { flagSetId: "" } }), ["error invalid-flag-set-id"]],
    ["nested metadata", documentOf({ metadata: { owner: { team: "a" } } }), ["warning invalid-metadata"]],
    ["a list's flag without a key", JSON.stringify({ flags: [onOff] }), ["error missing-flag-key"]],
    [
      "a list's repeated key",
      JSON.stringify({ flags: ["f", "f"].map((key) => ({ key, ...onOff })) }),
      ["error duplicate-key"],
    ],
    [
      "a flag that lost its indent",
      `flags:\nf: ${JSON.stringify(onOff)}`,
      ["error misplaced-flag", "warning empty-flags"],
    ],
  ];
  for (const [name, document, expected] of faults) {
    it(`finds ${name}`, () => assert.deepEqual(verdicts({ document }), expected));
  }

  it("welcomes extra keys that are only near a field", () => {
    const extras = {
      stage: "beta",
      status: "live",
      date: "2027",
      owner: "a",
      tags: ["x"],
      target: "mobile",
      enabled: true,
    };
    assert.equal(
      deliver({ document: documentOf(extras, { $schema: "x", version: 2 }) }),
      deliver({ document: documentOf({}) }),
    );
  });

  it("welcomes notes whose keys are also operators, and comments among the flags", () => {
    const notes = {
      limits: { min: 1, max: 5 },
      example: { in: "eu" },
      schema: { $ref: "#/banner" },
      rule: "See wiki",
    };
    const document = JSON.stringify({ flags: { _comment: "Checkout", "//": ["a"], f: { ...onOff, ...notes } } });
    assert.equal(deliver({ document }), deliver({ flags: { f: onOff } }));
  });

  it("finds rules that flagd would ignore, in the builders' form or under any name", () => {
    const rules = [{ when: isPro, serve: "on" }];
    assert.match(
      onlyFinding({ flags: { f: { value: false, rules } } }).message,
      /JsonLogic, which belongs in "targeting"/,
    );
    assert.deepEqual(verdicts({ document: documentOf({ audience: isPro }) }), ["error misspelt-field"]);
  });

  it("finds a repeated flag or variant whose name looks like a comment", () => {
    const flag = JSON.stringify(onOff);
    for (const document of [
      `{"flags": {"comments": ${flag}, "comments": ${flag}}}`,
      '{"flags": {"f": {"state": "ENABLED", "variants": {"#fff": 1, "#fff": 2}}}}',
    ]) {
      assert.deepEqual(verdicts({ document }), ["error duplicate-key"]);
    }
  });

  it("finds a version or a name that YAML reads as another number", () => {
    const yaml = (rule: string) => ({
      document: `flags:\n  f:\n    state: ENABLED\n    variants: {1.10: a, b: b}\n    targeting: ${rule}\n`,
    });
    const { code, line } = onlyFinding(yaml('{if: [{sem_ver: [{var: v}, ">=", 1.10]}, b]}'));
    assert.deepEqual([code, line], ["invalid-version", 5]);
    assert.deepEqual(verdicts(yaml('{if: [{sem_ver: [{var: v}, ">=", 1.2]}, b]}')), []);
    assert.match(onlyFinding(yaml("{if: [{var: v}, 1.10]}")).message, /in quotes: "1.10"/);
  });

  it("takes 1e300 for a float, not for a rounded integer", () => {
    assert.deepEqual(verdicts({ flags: { f: { value: 1e300 } } }), []);
    assert.deepEqual(verdicts({ flags: { f: { value: 2 ** 80 } } }), ["warning unsafe-number"]);
  });

  it("says where a path belongs", () => {
    assert.match(onlyFinding({ document: "flags/shop.yaml" }).message, /as "file"/);
  });

  it("checks the flags beside an empty flagSetId", () => {
    const input = { flags: { f: { ...onOff, state: "off" } }, flagSetId: "" };
    assert.deepEqual(verdicts(input), ["error invalid-flag-set-id", "error invalid-state"]);
  });

  it("reports all at once, each with its path and line", () => {
    const document =
      "flags:\n  a:\n    state: off\n    variants: { x: 1 }\n  b.c:\n    state: ENABLED\n    variants: { x: 1 }\n    defaultVariant: y\n";
    const lines = compileFlagSet({ document }).findings.map(formatFinding);
    assert.equal(lines.length, 2);
    assert.match(lines[0]!, /^line 3: flags\.a\.state: Flag "a" .* Did you mean "DISABLED"\? \[invalid-state\]$/);
    assert.match(lines[1]!, /^line 8: flags\["b\.c"\]\.defaultVariant: /);
  });

  it("refuses what JSON would change in silence", () => {
    const cycle: Record<string, unknown> = {};
    cycle.self = cycle;
    for (const value of [NaN, Infinity, new Date(), 1n, () => 1, new Map(), [undefined], cycle, Promise.resolve(1)]) {
      const { code, path } = onlyFinding({ flags: { f: { value } } });
      assert.deepEqual([code, path.startsWith("flags.f.value")], ["not-json", true]);
    }
  });

  it("wants exactly one source, and one form of a flag", () => {
    const inputs = [
      {},
      { flags: {}, document: "{}" },
      { document: documentOf({}), evaluators: {} },
      { flags: { f: { ...onOff, value: true } } },
    ];
    for (const input of inputs) assert.deepEqual(verdicts(input), ["error invalid-argument"]);
  });

  it("warns of a flag that the set's selector would miss", () => {
    const flags = { f: { value: 1, metadata: { flagSetId: "other" } } };
    assert.deepEqual(verdicts({ flags, flagSetId: "web" }), ["warning flag-set-id-conflict"]);
  });
});

describe("secret flags", () => {
  it("get the same codes, and none of their text", () => {
    const hide = (text: string) =>
      text.replace(/"(f|on|of|off|pro|plan|nobody|a|b|unused|latest|de|r&d|equals)"/g, '"hunter2$1"');
    for (const document of [
      ...cases.map((each) => hide(each.document)),
      '{"hunter2": hunter2}',
      "a: *hunter2",
      "a: {{ hunter2 }}",
    ]) {
      const input = { document, overrides: { hunter2: {} }, tests: [{ flag: "hunter2f", value: "hunter2" }] };
      const { findings } = compileFlagSet({ ...input, secret: [["document"], ["overrides"], ["tests"]] });
      assert.deepEqual(
        findings.map(({ code }) => code),
        compileFlagSet(input).findings.map(({ code }) => code),
      );
      assert.doesNotMatch(JSON.stringify(findings), /hunter2|9007/);
    }
  });
});

describe("overrides", () => {
  const flags = { f: proOnly };

  it("replace single fields, and leave the input as it was", () => {
    const before = structuredClone(flags);
    assert.deepEqual(delivered({ flags, overrides: { f: { defaultVariant: "on" } } }).flags.f, {
      ...proOnly,
      defaultVariant: "on",
    });
    assert.deepEqual(delivered({ flags, overrides: { f: { targeting: null } } }).flags.f, onOff);
    assert.deepEqual(flags, before);
  });

  it("change only the named one of flags that share a YAML anchor", () => {
    const document = `flags:\n  a: &flag ${JSON.stringify(onOff)}\n  b: *flag`;
    assert.deepEqual(delivered({ document, overrides: { b: { state: "DISABLED" } } }).flags, {
      a: onOff,
      b: { ...onOff, state: "DISABLED" },
    });
  });

  it("do not switch a disabled flag on with a null state", () => {
    const input = { flags: { f: { ...onOff, state: "DISABLED" } }, overrides: { f: { state: null } } };
    assert.equal(delivered(input).flags.f.state, "DISABLED");
  });

  it("are checked, and may use evaluators", () => {
    const overrides = { f: { targeting: { if: [{ $ref: "pro" }, "onn"] } } };
    assert.equal(onlyFinding({ flags, evaluators: { pro: isPro }, overrides }).path, "overrides.f.targeting.if[1]");
  });

  it("force a variant on everyone, even of a disabled flag, and skip its tests with one warning", () => {
    const tests = [
      { flag: "f", variant: "off" },
      { flag: "f", value: false },
    ];
    const overrides = { f: { forceVariant: "on" } };
    const { findings, compiled } = compileFlagSet({
      flags: { f: { ...proOnly, state: "DISABLED" } },
      overrides,
      tests,
    });
    assert.deepEqual(
      findings.map(({ code }) => code),
      ["test-skipped"],
    );
    assert.deepEqual(JSON.parse(compiled!.text).flags.f, { ...onOff, defaultVariant: "on" });
  });

  it('refuse an unknown flag, field or variant, even with "warn"', () => {
    for (const overrides of [{ ff: {} }, { f: { forcevariant: "on" } }, { f: { forceVariant: "of" } }]) {
      const { code, severity, message } = onlyFinding({ flags, overrides, validation: "warn" });
      assert.deepEqual([severity, code], ["error", "invalid-override"]);
      assert.match(message, /Did you mean "(f|forceVariant|off)"\?/);
    }
  });
});

describe("tests of flags", () => {
  const flags = {
    f: proOnly,
    half: { ...onOff, targeting: { if: [isPro, "on", halves()] } },
    none: { variants: { a: { x: 1, y: 2 } } },
  };

  it("pass on the variant or the value, where null is the caller's default", () => {
    deliver({
      flags,
      tests: [
        { flag: "f", context: { plan: "pro" }, variant: "on" },
        { flag: "f", value: false },
        { flag: "none", variant: null },
      ],
    });
  });

  it('fail with both answers, even with "warn"', () => {
    const finding = onlyFinding({
      flags,
      validation: "warn",
      tests: [{ flag: "f", context: { plan: "free" }, value: true }],
    });
    assert.deepEqual([finding.severity, finding.code, finding.path], ["error", "test-failed", "tests[0]"]);
    assert.match(finding.message, /"plan":"free".* expects the value true, but flagd would answer "off"/);
  });

  it("refuse one that names no flag or expects nothing", () => {
    for (const test of [
      { flag: "g", variant: "on" },
      { flag: "f" },
      { flag: "f", varient: "on" },
      { flag: "f", context: [], value: 1 },
    ]) {
      assert.deepEqual(verdicts({ flags, tests: [test] }), ["error invalid-test"]);
    }
  });

  it("do not guess at a split for an old or unnamed release, and run where none is reached", () => {
    for (const flagdVersion of ["v0.14.9", "latest"]) {
      const tests = [
        { flag: "half", context: { plan: "pro" }, variant: "on" },
        { flag: "half", context: { targetingKey: "a" }, variant: "on" },
      ];
      const { code, path } = onlyFinding({ flags, tests, flagdVersion });
      assert.deepEqual([code, path], ["split-not-predictable", "tests[1]"]);
    }
  });
});

describe("a FeatureFlag's spec", () => {
  const live = (flag: object) => ({ flags: { f: { ...onOff, ...flag } }, delivery: "live" as const });
  const specOf = (flag: object) => {
    const { findings, compiled } = compileFlagSet(live(flag));
    assert.deepEqual(findings, []);
    return (compiled!.flagSpec!.flags as Record<string, object>).f;
  };

  it("converts what the CRD or the webhook would refuse, where no answer changes", () => {
    assert.deepEqual(specOf({ defaultVariant: null, targeting: null }), { ...onOff, defaultVariant: "" });
    assert.deepEqual(specOf({ targeting: "on" }), { ...onOff, targeting: { if: [true, "on"] } });
    const rule = (version: string, ...buckets: unknown[]) => ({
      if: [{ sem_ver: [{ var: "v" }, ">", version] }, { fractional: buckets }],
    });
    assert.deepEqual(specOf({ targeting: rule("v1.2", ["on", 1]) }), {
      ...onOff,
      targeting: { if: [true, rule("1.2.0", ["on", 1], ["on", 0])] },
    });
  });

  it("hides a rule's mixed lists from the Kubernetes provider, and refuses those of a value", () => {
    const mixed = { if: [isPro, "on", "off"] };
    assert.deepEqual(specOf({ targeting: mixed }), { ...onOff, targeting: { if: [true, mixed] } });
    assert.deepEqual(specOf({ targeting: halves() }), { ...onOff, targeting: halves() });
    const holding = (list: unknown[]) => verdicts(live({ variants: { off: { list } } }));
    for (const list of [["", null], [null], [{}, 1], [[], {}], [{ inner: [[], 1] }]]) {
      assert.deepEqual(holding(list), ["error not-deliverable-live"]);
    }
    for (const list of [[], [{}, {}], [1, {}, [{}, 1]]]) assert.deepEqual(holding(list), []);
  });

  it("writes a rule's nulls another way", () => {
    const unset = (nothing: unknown) => ({ "==": [{ var: "plan" }, nothing] });
    const nothing = { if: [false, false] };
    assert.deepEqual(specOf({ targeting: { if: [unset(null), null, isPro, "on", null] } }), {
      ...onOff,
      targeting: { if: [true, { if: [unset(nothing), nothing, isPro, "on"] }] },
    });
  });

  it("refuses what would be dropped on the way", () => {
    assert.deepEqual(verdicts(live({ variants: { off: { limit: null } } })), ["error not-deliverable-live"]);
    assert.deepEqual(verdicts(live({ variants: { off: { __typename: "A" } } })), ["error not-deliverable-live"]);
  });

  it("warns of what only the webhook refuses", () => {
    assert.deepEqual(
      verdicts(
        live({
          targeting: {
            fractional: [
              ["on", { var: "n" }],
              ["off", 1],
            ],
          },
        }),
      ),
      ["warning operator-webhook"],
    );
  });
});
