import { output } from "@pulumi/pulumi";
import fc from "fast-check";
import assert from "node:assert/strict";
import type { JsonObject } from "../../../provider/base/json";
import { booleanFlag, rollout, split, variantFlag, when, type Flag, type Rule } from "../../../provider/flags/builders";
import { createEvaluator } from "../../../provider/flags/evaluate";
import { deliver } from "./support";

/** Evaluates a flag as it is delivered, which also shows that it passes the checks in silence. */
function served(flag: Flag, version = "v0.19.0") {
  const evaluators = { staff: when.endsWith("email", "@example.com") };
  const { f } = JSON.parse(deliver({ flags: { f: flag }, evaluators, delivery: "live" })).flags;
  const evaluate = createEvaluator(version);
  return (context: JsonObject, now?: Date) => evaluate("f", f, context, now).variant;
}

const users = Array.from({ length: 1000 }, (_, index) => ({ targetingKey: `user-${index}` }));

describe("flag builders", () => {
  it("make booleanFlag the same as the value shorthand", () => {
    for (const value of [true, false])
      assert.equal(deliver({ flags: { f: booleanFlag(value) } }), deliver({ flags: { f: { value } } }));
    assert.throws(() => booleanFlag("false" as never), /true or false/);
  });

  it("return plain data", () => {
    const flag = booleanFlag(false, {
      rules: [{ when: when.after(new Date(0)), serve: rollout("on", 5, { by: "id" }) }],
    });
    assert.deepEqual(JSON.parse(JSON.stringify(flag)), flag);
  });

  it("apply the first rule that holds, then the default", () => {
    const rules = [
      { when: when.evaluator("staff"), serve: "blue" },
      { when: when.equals("plan", "pro"), serve: "green" },
    ] as const;
    const serve = served(variantFlag({ variants: { red: 1, green: 2, blue: 3 }, defaultVariant: "red", rules }));
    assert.deepEqual(
      [serve({ email: "a@example.com", plan: "pro" }), serve({ plan: "pro" }), serve({})],
      ["blue", "green", "red"],
    );
    assert.throws(() => booleanFlag(false, { rules: [{ serve: "on" }, { serve: "off" }] }), /rules\[0\]/);
  });

  it("take variants of an interface, and numbers as their names", () => {
    interface Sizes {
      1: string;
      2: string;
    }
    const variants: Sizes = { 1: "small", 2: "large" };
    const flag = variantFlag({ variants, defaultVariant: "1", rules: [{ serve: "2" }] });
    assert.equal(JSON.parse(deliver({ flags: { flag } })).flags.flag.defaultVariant, "1");
  });

  it("pass an Output on, for the component to wait for", () => {
    const tenant = output("acme");
    assert.equal(when.equals("tenant", tenant)["==="]?.[1], tenant);
  });

  // The proof is `npm run typecheck`, which fails on a @ts-expect-error that has no error.
  it("refuse a wrong name at compile time, and the checks do for JavaScript", () => {
    const variants = { red: 1, blue: 2 };
    const flags: Flag[] = [
      // @ts-expect-error: not a variant
      variantFlag({ variants, defaultVariant: "rde" }),
      // @ts-expect-error: not a variant
      variantFlag({ variants, defaultVariant: "red", rules: [{ serve: "bleu" }] }),
      // @ts-expect-error: not a variant
      variantFlag({ variants, defaultVariant: "red", rules: [{ serve: split([["green", 5]]) }] }),
      // @ts-expect-error: not a variant
      booleanFlag(false, { rules: [{ serve: rollout("enabled", 5) }] }),
      // @ts-expect-error: not an operator
      booleanFlag(false, { rules: [{ when: { and: [{ equals: [1, 1] }] }, serve: "on" }] }),
    ];
    for (const f of flags) assert.throws(() => deliver({ flags: { f } }), /unknown-/);
  });
});

describe("conditions", () => {
  const pro = when.equals("plan", "pro");
  const table: [string, Rule, JsonObject, JsonObject][] = [
    ["equals", when.equals("user.seats", 1), { user: { seats: 1 } }, { user: { seats: "1" } }],
    ["oneOf", when.oneOf("plan", ["pro", "team"]), { plan: "team" }, { plan: "tea" }],
    ["startsWith", when.startsWith("ip", "10."), { ip: "10.0.0.1" }, { ip: "110.0.0.1" }],
    ["endsWith", when.endsWith("email", ".de"), { email: "a@b.de" }, { email: "a.de@b" }],
    ["version", when.version("app", ">=", "1.9.0"), { app: "1.10.0" }, { app: "1.9.0-rc.1" }],
    ["number", when.number("age", "<", 18), { age: 0 }, { age: 18 }],
    ["all", when.all(pro, when.not(when.equals("eu", true))), { plan: "pro" }, { plan: "pro", eu: true }],
    ["any", when.any(pro, when.equals("beta", true)), { beta: true }, { beta: false }],
  ];
  for (const [name, condition, yes, no] of table) {
    it(`${name} holds only where it should, and not for an empty context`, () => {
      const serve = served(booleanFlag(false, { rules: [{ when: condition, serve: "on" }] }));
      assert.deepEqual([serve(yes), serve(no), serve({})], ["on", "off", "off"]);
    });
  }

  it("before and after meet at the moment", () => {
    const moment = "2027-03-01T10:00:00+01:00";
    const times = [new Date("2027-03-01T08:59:59Z"), new Date("2027-03-01T09:00:00Z")];
    const over = (condition: Rule) =>
      times.map((now) => served(booleanFlag(false, { rules: [{ when: condition, serve: "on" }] }))({}, now));
    assert.deepEqual(
      [over(when.before(moment)), over(when.after(moment))],
      [
        ["on", "off"],
        ["off", "on"],
      ],
    );
  });

  it("refuse a moment that is ambiguous or does not exist", () => {
    for (const moment of ["2027-03-01T09:00", "03/01/2027", "2027-02-30", "2027-13-01", new Date(NaN)]) {
      assert.throws(() => when.after(moment), /not a moment/);
    }
  });
});

describe("percentage splits", () => {
  const at = (percent: number, version?: string) =>
    served(booleanFlag(false, { rules: [{ serve: rollout("on", percent) }] }), version);

  it("keep their users as the percentage rises, in both generations of flagd", () => {
    const percent = fc.integer({ min: 0, max: 100_000 }).map((thousandths) => thousandths / 1000);
    const property = fc.property(percent, percent, fc.constantFrom("v0.16.1", "v0.19.0"), (a, b, version) => {
      const [before, after] = [at(Math.min(a, b), version), at(Math.max(a, b), version)];
      return users.slice(0, 100).every((user) => before(user) === "off" || after(user) === "on");
    });
    fc.assert(property, { seed: 4, numRuns: 30 });
  });

  it("serve about that share", () => {
    const count = (percent: number, serve = at(percent)) => users.filter((user) => serve(user) === "on").length;
    assert.deepEqual([count(0), count(100)], [0, 1000]);
    assert.ok(Math.abs(count(20) - 200) < 40, `${count(20)}`);
  });

  it("bucket on an attribute, and give the default to those who lack it", () => {
    const serve = served(booleanFlag(false, { rules: [{ serve: rollout("on", 99.9, { by: "company" }) }] }));
    assert.deepEqual([serve({ company: 7 }), serve({ targetingKey: "a" })], ["on", "off"]);
  });

  it("refuse shares that are not percentages", () => {
    for (const percent of [-1, 101, NaN, 0.0001])
      assert.throws(() => rollout("on", percent), /percentage from 0 to 100/);
    assert.throws(
      () =>
        split([
          ["a", 60],
          ["b", 60],
        ]),
      /add up to 120%/,
    );
  });
});
