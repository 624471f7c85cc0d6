import fc from "fast-check";
import assert from "node:assert/strict";
import type { Json } from "../../../provider/base/json";
import { withStaticContext } from "../../../provider/flags/context-values";
import { createEvaluator } from "../../../provider/flags/evaluate";

const names = fc.constantFrom("env", "region", "plan", "env.name");
const words = fc.constantFrom("live", "test", "eu");
const { condition } = fc.letrec<{ condition: Json }>((tie) => ({
  condition: fc.oneof(
    { maxDepth: 3 },
    fc.tuple(names, words).map(([name, word]): Json => ({ "==": [{ var: name }, word] })),
    fc.tuple(names, words, words).map(([name, word, other]): Json => ({ in: [{ var: [name, other] }, [word]] })),
    fc.array(names, { maxLength: 3 }).map((missing): Json => ({ missing })),
    fc.tuple(fc.nat(3), fc.array(names, { maxLength: 3 })).map((operands): Json => ({ missing_some: operands })),
    names.map((name): Json => ({ some: [{ var: "list" }, { "==": [{ var: "" }, { var: name }] }] })),
    fc.array(tie("condition"), { minLength: 1, maxLength: 2 }).map((and): Json => ({ and })),
    tie("condition").map((inner): Json => ({ "!": [inner] })),
  ),
}));
const attributes = fc.dictionary(fc.constantFrom("env", "region", "plan"), words, { noNullPrototype: true });

describe("a rule with a deployment's contextValues written in", () => {
  it("answers as the rule does in a flagd that adds them to each request", () => {
    const evaluate = createEvaluator("v0.19.0");
    const answer = (targeting: Json, context: object) =>
      evaluate(
        "f",
        { state: "ENABLED", variants: { on: true, off: false }, defaultVariant: "off", targeting },
        { list: ["live"], ...context },
      ).variant;
    fc.assert(
      fc.property(condition, attributes, attributes, (when, fixed, sent) => {
        const rule = { if: [when, "on", null] };
        const written = withStaticContext(rule, { values: Object.entries(fixed), fromHeaders: [] });
        assert.equal(answer(written, sent), answer(rule, { ...sent, ...fixed }));
      }),
      { seed: 1, numRuns: 2000 },
    );
  });
});
