import fc from "fast-check";
import assert from "node:assert/strict";
import { compileFlagSet } from "../../../provider/flag-set/compile";
import type { JsonObject } from "../../../provider/base/json";
import { booleanFlag, rollout } from "../../../provider/flags/builders";
import { createEvaluator } from "../../../provider/flags/evaluate";
import { schedulesIn } from "../../../provider/flags/rollout";
import { pulumiFlagd } from "./cli";
import { deliver, documentOf, halves, isPro, onlyFinding, saved, verdicts } from "./support";

const steps = [
  { at: "2091-03-01T09:00:00Z", percent: 10 },
  { at: "2091-03-08T10:00:00+01:00", percent: 50 },
  { at: "2091-03-15T09:00:00Z", percent: 100 },
];
const users = Array.from({ length: 1000 }, (_, index) => ({ targetingKey: `user-${index}`, company: `c${index}` }));
const evaluate = createEvaluator("v0.19.0");
const definitionOf = (flag: object, overrides?: object) =>
  JSON.parse(deliver({ document: documentOf(flag), overrides })).flags.f;
const having = (definition: never, at?: string) =>
  users.filter((user) => evaluate("f", definition, user, at ? new Date(at) : undefined).value);

describe("a rollout", () => {
  it("delivers the bytes of the rollout() builder", () => {
    for (const by of [undefined, "company"]) {
      const built = booleanFlag(false, { rules: [{ serve: rollout("on", 12.5, { by }) }] });
      assert.equal(
        deliver({ flags: { f: { value: false, rollout: { variant: "on", percent: 12.5, by } } } }),
        deliver({ flags: { f: built } }),
      );
    }
  });

  it("takes each step at its second, and takes the variant from nobody", () => {
    for (const by of [undefined, "company"]) {
      const definition = definitionOf({ rollout: { variant: "on", by, steps } }) as never;
      const times = ["2091-03-01T08:59:59Z", "2091-03-01T09:00:00Z", "2091-03-08T09:00:00Z", "2091-03-15T09:00:00Z"];
      const groups = times.map((at) => having(definition, at));
      assert.deepEqual(
        groups.map(({ length }) => Math.round(length / 100)),
        [0, 1, 5, 10],
      );
      groups.slice(1).forEach((later, index) => assert.ok(groups[index]!.every((user) => later.includes(user))));
      assert.equal(evaluate("f", definition, {}, new Date(times[3]!)).variant, "on");
    }
  });

  it("takes exactly the users whom any rule leaves to the default", () => {
    const condition = fc.constantFrom(isPro, { var: "beta" });
    const { rule } = fc.letrec((tie) => ({
      rule: fc.oneof(
        { maxDepth: 3 },
        fc.constantFrom(null, "off", false, halves("off", null), { var: "wish" }),
        fc.tuple(condition, tie("rule")).map((operands) => ({ if: operands })),
        fc.tuple(condition, tie("rule"), tie("rule")).map((operands) => ({ if: operands })),
      ),
    }));
    const context = fc.record({
      plan: fc.constantFrom("pro", "free"),
      beta: fc.boolean(),
      wish: fc.constantFrom("off", null),
      targetingKey: fc.uuid(),
    });
    const property = fc.property(rule, context, (targeting, user) => {
      const flag = { variants: { on: true, off: false, false: false }, targeting };
      const answers = [{}, { rollout: { variant: "on", percent: 100 } }].map((more) => {
        const { text } = compileFlagSet({ document: documentOf({ ...flag, ...more }) }).compiled!;
        return evaluate("f", JSON.parse(text).flags.f, user as JsonObject);
      });
      assert.equal(answers[1]!.variant, answers[0]!.reason === "DEFAULT" ? "on" : answers[0]!.variant);
    });
    fc.assert(property, { seed: 17, numRuns: 300 });
  });

  it("is held at a share by an override, with the same users, and ended by forceVariant", () => {
    const flag = { rollout: { variant: "on", by: "company", steps } };
    const held = definitionOf(flag, { f: { rollout: { percent: 10 } } }) as never;
    assert.deepEqual(having(held, "2099-01-01"), having(definitionOf(flag) as never, steps[0]!.at));
    assert.equal(definitionOf(flag, { f: { forceVariant: "off" } }).targeting, undefined);
    assert.equal(
      onlyFinding({ document: documentOf({}), overrides: { f: { rollout: { percent: 10 } } } }).code,
      "invalid-rollout",
    );
  });

  it("can be read back from either delivery", () => {
    const document = documentOf({
      targeting: { if: [isPro, "on"] },
      rollout: { variant: "on", by: "company", steps: [{ at: "2091-01-01", percent: 0 }, ...steps] },
    });
    const { findings, compiled } = compileFlagSet({ document, delivery: "live" });
    assert.deepEqual(findings, []);
    for (const { flags } of [JSON.parse(compiled!.text), compiled!.flagSpec]) {
      assert.deepEqual(
        schedulesIn(flags.f.targeting)
          .flat()
          .map(({ percent }) => percent),
        [0, 10, 50, 100],
      );
    }
  });

  for (const [fault, message] of [
    [{ variant: "on", steps: [{ at: "2091-03-01T09:00:00", percent: 10 }] }, /has no time zone/],
    [{ variant: "on", steps: [{ at: "2091-03-01 09:00", percent: 10 }] }, /has no time zone/],
    [{ variant: "on", steps: [{ at: "next week", percent: 10 }] }, /is not a time/],
    [{ variant: "on", steps: steps.slice(0, 2).reverse() }, /not after the one before/],
    [{ variant: "on", percent: 10, steps }, /both "percent" and "steps"/],
    [{ variant: "on", percent: 101 }, /from 0 to 100/],
    [{ variant: "onn", percent: 10 }, /Did you mean "on"/],
  ] as const) {
    it(`refuses ${JSON.stringify(fault).slice(0, 70)}`, () => {
      const finding = onlyFinding({ document: documentOf({ rollout: fault }) });
      assert.deepEqual([finding.severity, finding.code], ["error", "invalid-rollout"]);
      assert.match(finding.message, message);
    });
  }

  it("gets a warning if the rule beside it leaves it nobody", () => {
    const verdictsOf = (targeting: object, overrides?: object) =>
      verdicts({ document: documentOf({ targeting, rollout: { variant: "on", percent: 10 } }), overrides });
    assert.deepEqual(verdictsOf({ if: [isPro, "on", "off"] }), ["warning constant-rule"]);
    for (const targeting of [{}, { if: [isPro, "on"] }, { if: [isPro, "off", null] }, { var: "variant" }]) {
      assert.deepEqual(verdictsOf(targeting), []);
    }
    assert.deepEqual(verdictsOf({}, { f: { targeting: { if: [isPro, "on", "off"] } } }), []);
  });

  it("gets a warning if it, its attribute or the tests are misspelt, and a remark does not", () => {
    const share = { variant: "on", percent: 10 };
    for (const key of ["Rollout", "rollouts", "rolout", "roll-out"]) {
      assert.deepEqual(verdicts({ document: documentOf({ [key]: share }) }), ["warning ignored-field"], key);
      assert.deepEqual(verdicts({ document: documentOf({ [key]: "in March" }) }), [], key);
    }
    const test = [{ flag: "f", variant: "off" }];
    assert.deepEqual(verdicts({ document: documentOf({}, { test }) }), ["warning ignored-field"]);
    assert.deepEqual(verdicts({ document: documentOf({ rollout: { ...share, by: "targetingkey" } }) }), [
      "warning misspelt-attribute",
    ]);
  });

  it("is an error in any other shape, whatever the validation, as are tests", () => {
    const rollouts = [25, false, { percentage: 25 }, { variant: "on", percent: "25%" }, { variant: "on", steps: [10] }];
    for (const rollout of rollouts) {
      assert.deepEqual(verdicts({ document: documentOf({ rollout }), validation: "warn" }), ["error invalid-rollout"]);
    }
    for (const tests of ["in CI", false, [{ given: 1 }]]) {
      const document = documentOf({}, { tests });
      for (const source of [{ document }, { files: [saved("tests.json", document)] }])
        assert.deepEqual(verdicts({ ...source, validation: "warn" }), ["error invalid-test"]);
    }
  });

  it("is unlike owner and expires, which change no answer and only get a warning", () => {
    for (const flag of [{ owner: { team: "a" } }, { expires: "soon" }])
      assert.deepEqual(verdicts({ document: documentOf(flag) }), ["warning ignored-field"]);
  });

  it("is an error for a file that flagd reads itself", () => {
    const { status, stdout } = pulumiFlagd([
      "check",
      "--direct",
      saved("direct.json", documentOf({ rollout: { variant: "on", percent: 5 } })),
    ]);
    assert.match(stdout, /"rollout" works only through a FlagSet/);
    assert.equal(status, 1);
  });

  it("shows in diff what moves now, and the steps to come", () => {
    const files = [5, 10].map((percent) => {
      const schedule = [{ at: "2020-01-01T00:00:00Z", percent }, ...steps.slice(1)];
      return saved(`steps-${percent}.json`, documentOf({ rollout: { variant: "on", steps: schedule } }));
    });
    assert.deepEqual(
      pulumiFlagd(["diff", ...files])
        .stdout.split("\n")
        .map((line) => line.trim()),
      [
        "1 flag changes",
        "f   now: 5% of users go off -> on (5% -> 10%); nobody loses on",
        "steps to come, for on: 50% at 2091-03-08T09:00:00Z, 100% at 2091-03-15T09:00:00Z",
        "",
      ],
    );
    const planned = saved("planned.json", documentOf({ rollout: { variant: "on", steps } }));
    assert.match(
      pulumiFlagd(["diff", saved("plain.json", documentOf({})), planned]).stdout,
      /no user changes now\n[^]*steps to come, for on: 10% at/,
    );
  });
});
