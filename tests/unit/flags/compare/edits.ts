/** Random flags, edits of them as people make them, and contexts around every constant that the rules use. */
import fc from "fast-check";
import type { Json, JsonObject } from "../../../../provider/base/json";
import type { FlagDefinition } from "../../../../provider/flags/model";

const read = (name: string) => ({ var: name });
const pick = <const T extends Json>(...values: T[]) => fc.constantFrom<Json>(...values);
const call = (operators: string[], ...operands: (fc.Arbitrary<Json> | JsonObject)[]): fc.Arbitrary<Json> =>
  fc
    .tuple(
      fc.constantFrom(...operators),
      ...operands.map((each) => (each instanceof fc.Arbitrary ? each : fc.constant(each))),
    )
    .map(([operator, ...given]) => ({ [operator]: given }));

const PLANS = ["free", "pro", "team"];
const ROLES = ["admin", "admin-eu", "beta"];
const ORDER = ["<", "<=", ">", ">="];
export const NAMED_USERS = ["alice", "bob"];
export const MOMENTS = [1e9, 4e9, 4.1e9];

const anyOf = (tests: Json[]) => fc.subarray(tests, { minLength: 2 }).map((or): Json => ({ or }));
const age = pick(0, 13, 18, 21, 64.5);
const test = fc.oneof(
  call(["==", "!=", "===", "!=="], read("plan"), pick(...PLANS)),
  call(["=="], pick("DE", "FR"), read("user.country")),
  call(["in"], read("plan"), fc.subarray(PLANS, { minLength: 1 })),
  call(["in"], read("targetingKey"), fc.subarray(NAMED_USERS, { minLength: 1 })),
  call(["==", "!="], read("companyId"), pick("acme")),
  call(["ends_with"], read("email"), pick("@example.com", ".com", "@example.org")),
  call(["starts_with"], read("email"), pick("qa", "qa-eu")),
  call(["in"], pick("@example", "+test"), read("email")),
  call(["in"], pick(...ROLES), read("roles")),
  call(["contains_any", "contains_all", "contains_none"], read("roles"), fc.subarray(ROLES, { minLength: 1 })),
  anyOf(ROLES.map((role) => ({ in: [role, read("roles")] }))),
  anyOf(["@example", "@example.com", "+test", "qa"].map((part) => ({ in: [part, read("email")] }))),
  anyOf([".com", "@example.com", "@example.org", ".de"].map((end) => ({ ends_with: [read("email"), end] }))),
  anyOf(PLANS.map((plan) => ({ "==": [read("plan"), plan] }))),
  call(ORDER, { "*": [read("qty"), read("price")] }, pick(50, 300)),
  call(["<", "<="], read("age"), age, age),
  call([...ORDER, "=="], read("age"), age),
  call(ORDER, age, read("age")),
  call(["<", "<="], age, read("age"), age),
  call(ORDER, read("joined"), pick("2026-01-01", "2026-06-01")),
  call(
    ["sem_ver"],
    read("version"),
    pick(...ORDER, "=", "!=", "^", "~"),
    pick("1.2.3", "1.4.0", "2.0.0", "2.0.0-rc.1"),
  ),
  call(ORDER, read("$flagd.timestamp"), pick(...MOMENTS)),
  call(["missing"], pick("plan", "email")),
  fc.constant<Json>(read("beta")),
  call(["=="], read("trial"), pick(true, false)),
);

const variant = pick("a", "b", "c");

const { result } = fc.letrec<Record<"condition" | "split" | "result", Json>>((tie) => ({
  condition: fc.oneof(
    { maxDepth: 2 },
    { weight: 6, arbitrary: test },
    { weight: 2, arbitrary: call(["and", "or"], tie("condition"), tie("condition")) },
    call(["!"], tie("condition")),
  ),
  split: fc
    .tuple(
      fc.constantFrom<Json[]>(
        [],
        [],
        [],
        [read("companyId")],
        [{ cat: [read("$flagd.flagKey"), read("companyId")] }],
        [read("targetingKey")],
      ),
      fc.array(
        fc.tuple(
          fc.oneof(
            { maxDepth: 1, depthIdentifier: "side" },
            { weight: 8, arbitrary: variant },
            fc.constant(null),
            tie("split"),
          ),
          pick(0, 10, 25, 50, 90),
        ),
        { minLength: 2, maxLength: 3 },
      ),
    )
    .map(([by, buckets]) => ({ fractional: [...by, ...buckets] })),
  result: fc.oneof(
    { maxDepth: 2, depthIdentifier: "result" },
    fc.oneof(variant, tie("split")),
    tie("split"),
    call(["if"], tie("condition"), tie("result")),
    call(["if"], tie("condition"), tie("result"), tie("result")),
    call(["if"], tie("condition"), variant, tie("condition"), tie("result"), variant),
  ),
}));

const INVERSE: Record<string, string> = { "==": "!=", "!=": "==", "===": "!==", "!==": "===" };

/** Ways to write a rule differently that give every context the same answer. */
function rewritten(operator: string, operands: Json[]): Json | undefined {
  const [first = null, second = null, third = null] = operands;
  if (operator === "if" && operands.length <= 3) return { if: [{ "!": [first] }, third, second] };
  if (operator === "if") return { if: [first, second, { if: operands.slice(2) }] };
  // A product fails without its factors, so the order of conditions counts.
  if (operator === "and" && !JSON.stringify(operands).includes("qty"))
    return { "!": { or: operands.toReversed().map((each) => ({ "!": [each] })) } };
  if (INVERSE[operator]) return { "!": [{ [INVERSE[operator]]: [second, first] }] };
  if (operator === "in" && Array.isArray(second)) return { or: second.map((each) => ({ "==": [first, each] })) };
  if (operator !== "fractional") return undefined;
  return { fractional: operands.map((each) => (Array.isArray(each) ? [each[0]!, (each[1] as number) * 3] : each)) };
}

/** Replaces the call at a place that `choice` picks, by what `edit` makes of it. */
function edited(rule: Json, choice: number, edit: (operator: string, operands: Json[]) => Json | undefined): Json {
  const copy = { rule: structuredClone(rule) };
  const places: (() => void)[] = [];
  const visit = (holder: Record<string, Json>, key: string): void => {
    const value = holder[key];
    if (typeof value !== "object" || value === null) return;
    const [operator, operands] = Object.entries(value)[0] ?? [];
    const replacement = !Array.isArray(value) && Array.isArray(operands) ? edit(operator!, operands) : undefined;
    if (replacement !== undefined) places.push(() => (holder[key] = replacement));
    for (const inner of Object.keys(value)) visit(value as JsonObject, inner);
  };
  visit(copy, "rule");
  places[choice % places.length]?.();
  return copy.rule;
}

const flagOf = (targeting: Json): FlagDefinition => ({
  state: "ENABLED",
  variants: { a: 1, b: 2, c: 3 },
  defaultVariant: "a",
  // flagd takes only an object as a rule.
  targeting: { if: [true, targeting] },
});

export interface Edit {
  before: FlagDefinition;
  after: FlagDefinition;
  isRewrite: boolean;
}

const isBranching = (operator: string) => ["if", "and", "or", "!", "fractional", "cat"].includes(operator);

export const edit: fc.Arbitrary<Edit> = fc
  .tuple(result, result, test, fc.nat(1000), fc.nat(9))
  .map(([rule, other, condition, choice, kind]) => {
    const before = flagOf(rule);
    const reweigh = (each: Json, index: number) =>
      Array.isArray(each) && index === choice % 3 ? [each[0]!, 40] : each;
    const edits: (() => Partial<FlagDefinition>)[] = [
      () => flagOf(edited(edited(rule, choice, rewritten), choice >> 3, rewritten)),
      () => flagOf(edited(rule, choice, rewritten)),
      () => flagOf(other),
      () => flagOf({ if: [condition, other, rule] }),
      () => flagOf(edited(rule, choice, (operator) => (isBranching(operator) ? undefined : condition))),
      () =>
        flagOf(
          edited(rule, choice, (operator, operands) =>
            operator === "fractional" ? { fractional: operands.map(reweigh) } : undefined,
          ),
        ),
      () =>
        flagOf(
          edited(rule, choice, (operator, operands) =>
            operator === "and"
              ? { or: operands }
              : ORDER.includes(operator)
                ? { [ORDER[choice % 4]!]: operands }
                : undefined,
          ),
        ),
      () => ({ defaultVariant: choice % 2 ? "b" : null }),
      () => ({ variants: { a: 1, b: 20, c: 3 } }),
      () =>
        choice % 3
          ? flagOf(edited(rule, choice, (operator) => (operator === "if" ? other : undefined)))
          : { state: "DISABLED" },
    ];
    return { before, after: { ...before, ...edits[kind]!() }, isRewrite: kind < 2 };
  });

/** Each attribute is of the type that the rules expect, or missing. */
export const context: fc.Arbitrary<JsonObject> = fc.record(
  {
    targetingKey: fc.oneof(pick(...NAMED_USERS), { weight: 3, arbitrary: fc.uuid() }),
    companyId: fc.oneof(pick("acme"), { weight: 2, arbitrary: fc.uuid() }),
    plan: pick(...PLANS, "other", ""),
    user: fc.record({ country: pick("DE", "FR", "US") }),
    email: fc
      .tuple(
        pick("qa", "qa-eu", "ann", "ann+test", ""),
        pick("@example.com", "@example.org", "@example.net", "@b.com", "@b.de"),
      )
      .map((parts) => parts.join("")),
    roles: fc.oneof(
      fc.subarray([...ROLES, "guest"]),
      fc.subarray(ROLES).map((roles) => roles.join(" ")),
    ),
    qty: pick(0, 1, 10),
    price: pick(5, 30, 50, 400),
    age: pick(-1, 0, 5, 13, 17.5, 18, 19, 21, 40, 64.5, 65),
    joined: pick("2025-12-31", "2026-01-01", "2026-03-01", "2026-06-01", "2027-01-01"),
    version: pick(
      "0.9",
      "1.2.2",
      "1.2.3",
      "v1.2.4",
      "1.3.0",
      "1.4.0-rc",
      "1.4.0",
      "1.9.0",
      "2.0.0-rc.1",
      "2.0.0-rc.2",
      "2.0.0",
      "2.0.1",
      "3",
      "dev",
    ),
    beta: fc.boolean(),
    trial: fc.boolean(),
  },
  { requiredKeys: ["targetingKey"] },
);
