/** Random rules, contexts and documents, for the property tests and the comparison with flagd's Go core. */
import fc from "fast-check";
import type { Json, JsonObject } from "../../../provider/base/json";
import { OPERATORS } from "../../../provider/flags/vocabulary";

const NAMES = ["plan", "age", "tags", "version", "user", "名前", "targetingKey", "constructor"];

const word = fc.oneof(
  fc.constantFrom(
    "",
    " ",
    "pro",
    "Pro",
    " pro ",
    "p",
    "on",
    "off",
    "true",
    "r&d",
    'a"b',
    "josé",
    "用户",
    "😀",
    "\uffee",
  ),
  fc.constantFrom(
    "0",
    "1",
    "2",
    "-1",
    "1.5",
    "1e2",
    " 1",
    "0x10",
    "0x1p4",
    "1_0",
    "Inf",
    "nan",
    "1e999",
    ".5",
    "\u0085",
  ),
  fc.constantFrom(...NAMES),
);

const version = fc.oneof(
  fc.constantFrom("1", "1.2", "v1.2", "V1.2.3", "1.2.3", "1.10.0", "2.0.0", "01.2.3", "1.2-rc", "1.2.3.4", "latest"),
  fc.constantFrom("rc.1", "rc.2", "rc.10", "rc", "1", "01", "a-b", "rc.1+b", "B").map((suffix) => `1.2.3-${suffix}`),
  fc.constantFrom<Json>("1.2.3+build", 1, 1.2, 2, 1000000),
);

const number = fc.oneof(
  { weight: 5, arbitrary: fc.integer({ min: -3, max: 6 }) },
  fc.constantFrom(0.5, -1.5, 0.1, 24, 255, 256, 65504.5, 65536, 2 ** 32, -(2 ** 40), 1e21, 1e-7, 2 ** -24, 1e5 + 0.5),
  // JSON has no way to hand over -0.
  fc.double({ noNaN: true, noDefaultInfinity: true }).map((value) => value + 0 || 0),
);

const scalar: fc.Arbitrary<Json> = fc.oneof({ weight: 2, arbitrary: word }, number, fc.constantFrom(true, false, null));
const list = fc.array(scalar, { maxLength: 3 });
const record = fc.dictionary(fc.constantFrom("plan", "age", "var", "é"), scalar, { maxKeys: 3 });
const userKey = fc.oneof(
  fc.string({ unit: "grapheme", maxLength: 12 }),
  fc.uuid(),
  fc.string({ minLength: 20, maxLength: 300, size: "max" }),
);
const anything: fc.Arbitrary<Json> = fc.oneof(
  { weight: 4, arbitrary: scalar },
  list,
  record,
  fc.array(record, { maxLength: 2 }),
);

/** Any attribute may be missing, or of an unexpected type. */
export const context: fc.Arbitrary<JsonObject> = fc.record(
  {
    targetingKey: fc.oneof({ weight: 9, arbitrary: userKey }, scalar),
    plan: fc.oneof({ weight: 3, arbitrary: word }, anything),
    age: fc.oneof({ weight: 3, arbitrary: number }, anything),
    tags: fc.oneof({ weight: 3, arbitrary: list }, anything),
    version: fc.oneof({ weight: 5, arbitrary: version }, anything),
    user: fc.oneof(record, anything),
    名前: fc.oneof(userKey, anything),
  },
  { requiredKeys: [] },
);

const call = (operators: string[], ...operands: fc.Arbitrary<Json>[]): fc.Arbitrary<Json> =>
  fc.tuple(fc.constantFrom(...operators), fc.tuple(...operands)).map(([operator, given]) => ({ [operator]: given }));

const read = (...names: string[]): fc.Arbitrary<Json> => fc.constantFrom(...names).map((name) => ({ var: name }));
const attribute = read(...NAMES, "user.plan", "user.age", "tags.0", "tags.1", "absent", "$flagd.flagKey");
const weight = fc.oneof(
  { weight: 12, arbitrary: fc.nat(100) },
  fc.constantFrom<Json>(-5, 0.5, 2 ** 30, null, "5"),
  read("age"),
);

function split(side: fc.Arbitrary<Json>, weights = weight): fc.Arbitrary<Json> {
  const bucket = fc.oneof({ weight: 6, arbitrary: fc.tuple(side, weights) }, fc.tuple(side));
  const bucketOn = fc.oneof(attribute, call(["cat"], read("$flagd.flagKey"), read("名前", "targetingKey")));
  return fc
    .tuple(fc.option(bucketOn, { freq: 2 }), fc.array(bucket, { minLength: 1, maxLength: 5 }))
    .map(([by, buckets]) => ({ fractional: by ? [by, ...buckets] : buckets }));
}

/** Rules as people write them, which return the given names. */
export function sensibleRule(
  name: fc.Arbitrary<Json>,
  extraCondition: fc.Arbitrary<Json> = attribute,
): fc.Arbitrary<Json> {
  return fc.letrec<Record<"amount" | "text" | "condition" | "result", Json>>((tie) => ({
    amount: fc.oneof(
      { maxDepth: 2 },
      number,
      read("age", "user.age", "absent"),
      call(["+", "-", "*", "/", "%", "min", "max"], tie("amount"), tie("amount")),
      call(["reduce"], read("tags"), call(["+", "max"], read("current"), read("accumulator")), number),
    ),
    text: fc.oneof(
      { maxDepth: 2 },
      read("plan", "名前"),
      word,
      call(["cat"], tie("text"), attribute),
      call(["substr"], tie("text"), number),
    ),
    condition: fc.oneof(
      { maxDepth: 3 },
      call(["==", "!=", "===", "!=="], attribute, scalar),
      call(["<", "<=", ">", ">="], tie("amount"), tie("amount")),
      call(["<", "<="], scalar, attribute, scalar),
      call([">", "<"], read("$flagd.timestamp"), fc.constantFrom(1e9, 4e9)),
      call(["in"], attribute, list),
      call(["in"], word, attribute),
      call(["starts_with", "ends_with"], tie("text"), word),
      call(["sem_ver"], read("version"), fc.constantFrom("=", "!=", "<", "<=", ">", ">=", "^", "~"), version),
      call(
        ["some", "all", "none", "filter"],
        read("tags", "user"),
        call(["==", ">", "in"], read("", "plan", "age"), fc.oneof(scalar, attribute)),
      ),
      call(["missing"], word, word),
      call(["and", "or"], tie("condition"), tie("condition")),
      call(["!", "!!"], tie("condition")),
      extraCondition,
    ),
    result: fc.oneof(
      { maxDepth: 2 },
      split(name),
      call(["if"], tie("condition"), name, name),
      call(["if"], tie("condition"), tie("result")),
      call(["if"], tie("condition"), name, tie("condition"), tie("result"), name),
    ),
  })).result;
}

/** Any operator on any operands. */
export const wildRule: fc.Arbitrary<Json> = fc.letrec<Record<"rule" | "operand", Json>>((tie) => ({
  operand: fc.oneof(
    { maxDepth: 3 },
    scalar,
    attribute,
    { weight: 2, arbitrary: tie("rule") },
    fc.oneof(fc.array(tie("operand"), { maxLength: 3 }), read("", "current", "accumulator"), version, record),
  ),
  rule: fc
    .tuple(
      fc.constantFrom(...OPERATORS),
      fc.oneof({ weight: 9, arbitrary: fc.array(tie("operand"), { maxLength: 4 }) }, tie("operand")),
    )
    // Without operands these two give a Go int, which no other operator takes for a number. The checks refuse both.
    .filter(
      ([operator, operands]) => !["-", "/"].includes(operator) || (Array.isArray(operands) && operands.length > 0),
    )
    .map(([operator, operands]) => ({ [operator]: operands })),
})).rule;

/** Mostly right, and now and then of any type. */
const mostly = (right: fc.Arbitrary<Json>) => fc.oneof({ weight: 25, arbitrary: right }, anything);

const flag = fc.record(
  {
    state: mostly(fc.constantFrom("ENABLED", "DISABLED")),
    variants: mostly(
      fc.oneof(
        fc.constant({ on: true, off: false }),
        fc.record({ on: word, off: word }),
        fc.record({ on: record, off: record }),
      ),
    ),
    defaultVariant: mostly(fc.constantFrom("on", "off", null, "")),
    targeting: mostly(sensibleRule(fc.constantFrom("on", "off", null), fc.constant({ $ref: "shared" }))),
    metadata: mostly(record),
    source: scalar,
    DefaultVariant: fc.oneof({ weight: 30, arbitrary: fc.constant(undefined) }, scalar),
  },
  { requiredKeys: ["variants"] },
);

/** Flag documents, many of them broken. */
export const document: fc.Arbitrary<string> = fc
  .record(
    {
      flags: fc.oneof(
        fc.dictionary(fc.constantFrom("a", "é", "__proto__", "constructor"), mostly(flag as fc.Arbitrary<Json>), {
          maxKeys: 2,
        }),
        fc
          .array(fc.tuple(mostly(word), flag), { maxLength: 2 })
          .map((all) => all.map(([key, rest]) => ({ key, ...rest }))),
      ),
      $evaluators: mostly(fc.record({ shared: mostly(call(["=="], attribute, word)) })),
      metadata: mostly(fc.record({ flagSetId: mostly(word) }, { requiredKeys: [] })),
    },
    { requiredKeys: ["flags", "$evaluators"] },
  )
  .map((value) => JSON.stringify(value));
