import MurmurHash3 from "imurmurhash";
import assert from "node:assert/strict";
import type { Json } from "../../../../provider/base/json";
import { booleanFlag, rollout as buildRollout, when } from "../../../../provider/flags/builders";
import { formatText, mayBreak } from "../../../../provider/flags/compare";
import type { FlagDefinition } from "../../../../provider/flags/model";
import { compare, flag, is, judge, onIf, read, rollout } from "./support";

const staff = { ends_with: [read("email"), "@example.com"] };
const ofCompany = { cat: [read("$flagd.flagKey"), read("companyId")] };
const ofUser = { cat: [read("$flagd.flagKey"), read("targetingKey")] };
const version = (operator: string, bound: string) => ({ sem_ver: [read("version"), operator, bound] });
const split = (...buckets: [Json, number][]) => ({ fractional: buckets });
const colours = { variants: { red: "#f00", green: "#0f0", blue: "#00f" }, defaultVariant: "red" };

describe("whom a change moves", () => {
  const RULES: [string, Json | undefined, Json | undefined, ...string[]][] = [
    ["a raised rollout", rollout(10), rollout(50), "40% of users go off -> on (10% -> 50%); nobody loses on"],
    ["a lowered rollout", rollout(50), rollout(10), "40% of users go on -> off (on: 50% -> 10%)"],
    ["a removed rule", rollout(30), undefined, "30% of users go on -> off (on: 30% -> 0%)"],
    [
      "another total",
      split(["on", 1], ["off", 2]),
      rollout(50),
      "16.667% of users go off -> on (33.333% -> 50%); nobody loses on",
    ],
    [
      "a rollout behind a condition",
      { if: [staff, "on", rollout(10)] },
      { if: [staff, "on", rollout(25)] },
      '15% of users where email does not end with "@example.com" go off -> on (10% -> 25%); nobody loses on',
    ],
    [
      "a rollout by company",
      rollout(0, ofCompany),
      rollout(20, ofCompany),
      "20% of users (by companyId) where companyId is present go off -> on (0% -> 20%)",
    ],
    [
      "a split inside a split",
      {
        fractional: [
          [rollout(20, ofUser), 50],
          ["off", 50],
        ],
      },
      {
        fractional: [
          [rollout(60, ofUser), 50],
          ["off", 50],
        ],
      },
      "20% of users go off -> on (10% -> 30%); nobody loses on",
    ],
    [
      "a split as a condition",
      onIf(split([true, 10], [false, 90])),
      onIf(split([true, 15], [false, 85])),
      "5% of users go off -> on (10% -> 15%); nobody loses on",
    ],
    [
      "named users, each of whom has one place in the split",
      rollout(50),
      { if: [{ in: [read("targetingKey"), ["ann", "bob", "cy", "di"]] }, "on", rollout(50)] },
      'all users where targetingKey is one of "bob", "cy" go off -> on',
    ],
    [
      "a longer list",
      onIf({ in: [read("country"), ["US"]] }),
      onIf({ in: [read("country"), ["US", "DE", "FR"]] }),
      'all users where country is one of "DE", "FR" go off -> on',
    ],
    [
      "a number bound",
      onIf({ ">=": [read("age"), 18] }),
      onIf({ ">=": [read("age"), 21] }),
      "all users where age is at least 18 and is less than 21 go on -> off",
    ],
    [
      "a bound that becomes strict",
      onIf({ ">=": [read("age"), 18] }),
      onIf({ ">": [read("age"), 18] }),
      "all users where age is 18 go on -> off",
    ],
    [
      "a missing number, which flagd takes for 0",
      undefined,
      onIf({ "<": [read("age"), 18] }),
      "all users where age is less than 18 or age is missing go off -> on",
    ],
    [
      "a number that may arrive as text",
      onIf(is("id", 7)),
      onIf({ "===": [read("id"), 7] }),
      'all users where id is "7" go on -> off',
    ],
    [
      "a version bound",
      onIf(version(">=", "2.0.0")),
      onIf(version(">=", "1.8.0")),
      "all users where version is at least 1.8.0 and is below 2.0.0 go off -> on",
    ],
    [
      "a substring that becomes a suffix",
      onIf({ in: ["@example.com", read("email")] }),
      onIf(staff),
      'all users where email contains "@example.com" and does not end with "@example.com" go on -> off',
    ],
    [
      '"and" that becomes "or"',
      onIf({ and: [is("plan", "pro"), read("beta")] }),
      onIf({ or: [is("plan", "pro"), read("beta")] }),
      'all users where (plan is "pro" and beta is not truthy) or (plan is not "pro" and beta is truthy) go off -> on',
    ],
    [
      "two rules that change places",
      { if: [staff, "on", is("user.country", "DE"), "off"] },
      { if: [is("user.country", "DE"), "off", staff, "on"] },
      'all users where email ends with "@example.com" and user.country is "DE" go on -> off',
    ],
    [
      "alternatives on two attributes",
      undefined,
      onIf({ or: [is("team", "core"), is("tier", 1)] }),
      'all users where team is "core" or tier is 1 go off -> on',
    ],
    [
      "a search of a text or a list that becomes one of a list",
      onIf({ in: ["ops", read("teams")] }),
      onIf({ contains_all: [read("teams"), ["ops"]] }),
      'all users where teams is text and contains "ops" go on -> off',
    ],
    [
      "any member that becomes all",
      onIf({ contains_any: [read("teams"), ["ops", "dev"]] }),
      onIf({ contains_all: [read("teams"), ["ops", "dev"]] }),
      'all users where teams contains some but not all of "ops", "dev" go on -> off',
    ],
    [
      "a list with a fallback",
      onIf({ in: ["ops", read("teams")] }),
      onIf({ in: ["ops", { var: ["teams", ["ops"]] }] }),
      "all users where teams is missing go off -> on",
    ],
    [
      "a range with the attribute at its end",
      onIf({ "<": [read("age"), 18, 99] }),
      onIf({ "<": [read("age"), 21] }),
      "all users where age is at least 18 and is less than 21 go off -> on",
    ],
    [
      "a prefix that was no text",
      onIf({ starts_with: [read("zip"), 10] }),
      onIf({ starts_with: [read("zip"), "10"] }),
      'all users where zip starts with "10" go off -> on',
    ],
    [
      "a version that was none",
      onIf(version(">=", "two")),
      onIf(version(">=", "2.0.0")),
      "all users where version is at least 2.0.0 go off -> on",
    ],
    [
      "a version bound that becomes strict",
      onIf(version(">=", "2.0.0")),
      onIf(version(">", "2.0.0")),
      "all users where version is a version equal to 2.0.0 go on -> off",
    ],
    [
      "equal text that becomes an equal version",
      onIf(is("version", "2.0.0")),
      onIf(version("=", "2.0.0")),
      'all users where version is a version equal to 2.0.0 and is not "2.0.0" go off -> on',
    ],
    [
      "a bound on a computed number",
      onIf({ ">=": [{ "/": [{ "+": [read("a"), read("b")] }, 4] }, 30] }),
      onIf({ ">=": [{ "/": [{ "+": [read("a"), read("b")] }, 4] }, 70] }),
      "all users where (a + b) / 4 is at least 30 and is less than 70 go on -> off",
    ],
    [
      "a part of a text",
      onIf({ "==": [{ substr: [read("locale"), 3, 2] }, "CH"] }),
      onIf({ in: [{ substr: [read("locale"), 3, 2] }, ["CH", "AT"]] }),
      'all users where substr(locale, 3, 2) is "AT" go off -> on',
    ],
    [
      "the time since a moment in the context",
      onIf({ ">": [{ "-": [read("$flagd.timestamp"), read("joined")] }, 60] }),
      onIf({ ">": [{ "-": [read("$flagd.timestamp"), read("joined")] }, 600] }),
      "all users where the time - joined is more than 60 and is at most 600 go on -> off",
    ],
    [
      "two sets of alternatives",
      undefined,
      onIf({ and: [{ or: [is("a", "x"), is("b", "x")] }, { or: [is("c", "x"), is("d", "x")] }] }),
      'all users where (a is "x" or b is "x") and (c is "x" or d is "x") go off -> on',
    ],
    [
      "a comparison of two attributes",
      undefined,
      onIf({ "==": [read("owner"), read("viewer")] }),
      "all users where owner is viewer go off -> on",
    ],
  ];
  for (const [title, before, after, ...lines] of RULES) {
    it(`says it for ${title}`, () => {
      const change = compare(flag(before), flag(after));
      assert.deepEqual(change.lines, lines);
      assert.ok(!change.breaking && change.moves.every(({ example }) => example));
    });
  }

  it("lists the widest moves first", () => {
    const names = [..."abcdefg"];
    const variants = Object.fromEntries([...names, "rest", "new"].map((name) => [name, name]));
    const ladder = { if: [...names.flatMap((name) => [is("org", name), name]), staff, "a"] };
    const { lines } = compare(
      flag(ladder, { variants, defaultVariant: "rest" }),
      flag(undefined, { variants, defaultVariant: "new" }),
    );
    assert.deepEqual(
      lines.map((line) => line.replace(/.* go /, "")),
      ["rest -> new", "a -> new", "b -> new", "c -> new", "d -> new", "and 3 more moves"],
    );
  });

  it("gives a move's fields", () => {
    const [{ example, ...move }] = JSON.parse(JSON.stringify(compare(flag(rollout(10)), flag(rollout(50))).moves));
    const shares = { from: [90, 50], to: [10, 50] };
    assert.deepEqual(move, {
      when: "always",
      from: "off",
      to: "on",
      percent: 40,
      fromValue: false,
      toValue: true,
      shares,
    });
    assert.deepEqual(Object.keys(example), ["targetingKey"]);
  });

  it("follows a changed default, value, name and state", () => {
    const before = flag(onIf({ and: [is("plan", "pro"), read("beta")] }, "blue"), colours);
    const others = 'all users where not (plan is "pro" and beta is truthy)';
    const linesFor = (fields: Partial<FlagDefinition>) => compare(before, { ...before, ...fields }).lines;
    assert.deepEqual(linesFor({ defaultVariant: "green" }), [`${others} go red -> green`]);
    assert.deepEqual(linesFor({ defaultVariant: null }), [`${others} go from red to the caller's default`]);
    assert.deepEqual(linesFor({ variants: { ...colours.variants, red: "#e00" } }), [
      `${others} keep red, whose value changes: "#f00" -> "#e00"`,
    ]);
    assert.deepEqual(linesFor({ variants: { rot: "#f00", blue: "#00f" }, defaultVariant: "rot" }), [
      `${others} go red -> rot, which has the same value`,
    ]);
    assert.deepEqual(linesFor({ variants: { ...colours.variants, green: "lime" } }), [
      "no user changes (edited: variants)",
    ]);
    assert.deepEqual(compare(flag(), flag(undefined, { state: "DISABLED" })).lines, [
      "is now DISABLED; all users go from off to the caller's default",
    ]);
    assert.deepEqual(compare(flag(undefined, { state: "DISABLED" }), flag()).lines, [
      "is now ENABLED; all users go from the caller's default to off",
    ]);
  });

  it("finds the user in a share of 0.001%, and keeps a smaller share without one", () => {
    const [before, after] = [10, 10.001].map((percent) =>
      booleanFlag(false, { rules: [{ serve: buildRollout("on", percent) }] }),
    );
    const [move] = compare(before as FlagDefinition, after as FlagDefinition).moves;
    assert.ok(move?.percent === 0.001 && move.example);
    const tiny = compare(flag(), flag(split(["on", 1], ["off", 999_999_999])));
    assert.deepEqual(
      [tiny.moves[0]?.example, tiny.lines],
      [null, ["under 0.001% of users go off -> on (0% -> under 0.001%)"]],
    );
  });

  describe("over time", () => {
    const from = (moment: string) => flag(onIf(when.after(moment) as Json));
    const [march, april] = [from("2027-03-01"), from("2027-04-01")];

    it("tells of a date that is still to come, and not of one that is past", () => {
      const { lines, moves } = compare(march, april);
      assert.deepEqual(lines, [
        "all users where the time is at or after 2027-03-01T00:00:00Z and is before 2027-04-01T00:00:00Z go on -> off",
      ]);
      assert.equal(moves[0]?.at, "2027-03-01T00:00:00Z");
      assert.deepEqual(compare(march, april, { time: { from: new Date("2027-04-01") } }).moves, []);
    });

    it("compares one moment alone", () => {
      assert.deepEqual(compare(march, april, { time: { at: new Date("2027-03-15") } }).lines, [
        "all users go on -> off",
      ]);
      assert.deepEqual(compare(march, april, { time: { at: new Date("2027-02-15") } }).lines, [
        "no user changes at 2027-02-15T00:00:00Z (edited: targeting)",
      ]);
    });

    it("follows weights that the clock gives at one moment, and is otherwise undecided", () => {
      const now = read("$flagd.timestamp");
      const ramp = flag({
        fractional: [
          ["on", { "-": [now, 2e9] }],
          ["off", { "-": [2e9 + 1000, now] }],
        ],
      });
      assert.match(compare(flag(), ramp).undecidedReason!, /changes with the clock/);
      assert.equal(compare(flag(), ramp, { time: { at: new Date((2e9 + 250) * 1000) } }).moves[0]?.percent, 25);
    });
  });

  describe("a rewritten rule", () => {
    const computed = { ">": [{ "*": [read("price"), read("count")] }, 100] };
    const REWRITES: [string, Json, Json][] = [
      ["scaled weights", rollout(10), split(["on", 1], ["off", 9])],
      ["a side that is left to the default", rollout(10), split(["on", 10], [null, 90])],
      ["an inverted condition", onIf(staff), { if: [{ "!": staff }, "off", "on"] }],
      [
        "a range",
        onIf({ "<=": [1, read("age"), 5] }),
        onIf({ and: [{ ">=": [read("age"), 1] }, { "<=": [read("age"), 5] }] }),
      ],
      [
        "a rule that an earlier one shadows",
        onIf(version(">=", "1.0.0")),
        { if: [version(">=", "1.0.0"), "on", version("^", "2.0.0"), "off"] },
      ],
      ["a move around a condition that is not looked into", onIf(computed), { if: [{ "!": [computed] }, "off", "on"] }],
    ];
    for (const [title, before, after] of REWRITES) {
      it(`is no change for ${title}`, () => {
        assert.deepEqual(compare(flag(before), flag(after)).lines, ["no user changes (edited: targeting)"]);
      });
    }

    it("is no change where constants keep every user from the edited part", () => {
      const [never, always] = [{ "==": ["production", "staging"] }, { in: ["production", ["production"]] }];
      const named = { cat: ["o", read("ending")] };
      const shapes = [
        (dead: Json): Json => ({ if: [never, dead, rollout(10)] }),
        (dead: Json): Json => ({ if: [always, named, dead] }),
        (dead: Json): Json => ({ if: [{ and: [{ "!": [always] }, dead] }, "on", computed, "on"] }),
        (dead: Json): Json => ({ if: [{ "==": [rollout(5, read("a")), read("b")] }, "on", never, dead, "off"] }),
      ];
      for (const shape of shapes) {
        const { lines } = compare(flag(shape(rollout(50))), flag(shape({ cat: [read("x"), "y"] })));
        assert.deepEqual(lines, ["no user changes (edited: targeting)"]);
      }
    });

    it("names a mistyped context that would move", () => {
      const { moves, undecided, mistypedExample } = compare(
        flag(onIf(is("plan", "pro"))),
        flag(onIf({ in: [read("plan"), ["pro"]] })),
      );
      assert.deepEqual([moves, undecided, mistypedExample?.plan], [[], false, 0]);
    });
  });

  describe("what is not decided", () => {
    it("is a result that is computed, unless nothing that bears on it changes", () => {
      const named = flag({ cat: ["o", read("ending")] });
      assert.match(
        compare(flag(), named).undecidedReason!,
        /^its result is computed from the context, by cat\("o", ending\)$/,
      );
      assert.ok(compare(named, { ...named, variants: { on: false, off: true } }).undecided);
      assert.deepEqual(compare(named, { ...named, metadata: { team: "a" } }).lines, [
        "no user changes (edited: metadata)",
      ]);
    });

    it("is a difference under conditions for which no context is found", () => {
      const [a, b] = [read("a"), read("b")];
      const { undecidedReason, moves } = compare(flag(onIf({ "<": [a, b] })), flag(onIf({ ">": [b, a] })));
      assert.match(undecidedReason!, /^users may move where .* but no such context was found$/);
      assert.deepEqual(moves, []);
    });

    it("is not a list of 20,000 users, nor 40 rules on 80 attributes", () => {
      const users = Array.from({ length: 20_000 }, (_, index) => `u${index}`);
      const [short, long] = [users, [...users, "new"]].map((list) =>
        flag({ if: [{ in: [read("targetingKey"), list] }, "on", rollout(0)] }),
      );
      assert.deepEqual(compare(short!, long!).lines, ['all users where targetingKey is "new" go off -> on']);
      const chain = (last: string) => ({
        if: [...users.slice(0, 40).flatMap((name) => [{ and: [is(`${name}a`, "x"), read(`${name}b`)] }, "on"]), last],
      });
      const { moves, undecided } = compare(flag(chain("off")), flag(chain("on")));
      assert.deepEqual([undecided, moves.length, moves[0]?.percent], [false, 1, 100]);
    });
  });
});

describe("what breaks", () => {
  it("is a reshuffle, by swapped sides or by another input", () => {
    const swapped = compare(flag(rollout(50)), flag(split(["off", 50], ["on", 50])));
    assert.deepEqual(swapped.breakingReasons, [
      { kind: "reshuffle", when: "always", percent: 100, needed: 0, cause: "sides" },
    ]);
    const rehashed = compare(flag(rollout(10)), flag(rollout(20, ofUser)));
    assert.deepEqual(rehashed.breakingReasons, [
      { kind: "reshuffle", when: "always", percent: 26, needed: 10, cause: "input" },
    ]);
    assert.deepEqual(
      rehashed.moves.map(({ percent }) => percent),
      [8, 18],
    );
  });

  it("is a side that is pushed along the line by the one before it", () => {
    const [before, after] = [10, 20].map((first) =>
      flag(split(["green", first], ["blue", 10], ["red", 90 - first]), colours),
    );
    assert.equal(
      compare(before!, after!).lines[0],
      "BREAKING: reshuffled as the split's sides shift: 20% of users change variant, though the new shares need only 10%",
    );
  });

  it("is not a swap of conditions, nor a forced variant", () => {
    assert.ok(!compare(flag(onIf(is("country", "DE"))), flag(onIf(is("country", "FR")))).breaking);
    assert.ok(!compare(flag(split(["green", 1], ["blue", 1], ["red", 1]), colours), flag(undefined, colours)).breaking);
  });

  it("is another type, and a fraction after whole numbers", () => {
    const of = (value: Json) => flag(undefined, { variants: { only: value }, defaultVariant: "only" });
    assert.deepEqual(compare(of(5), of("5")).lines, [
      "BREAKING: was a number, is now a string; callers get TYPE_MISMATCH",
    ]);
    assert.match(compare(of(5), { ...of("5"), state: "DISABLED" }).lines[0]!, /TYPE_MISMATCH once it is enabled$/);
    assert.deepEqual(compare(of(5), of(5.5)).lines, [
      "BREAKING: was an integer, is now a float; callers that read an integer get a truncated value or TYPE_MISMATCH",
      "all users keep only, whose value changes: 5 -> 5.5",
    ]);
    assert.ok(!compare(of(5.5), of(5)).breaking && !compare(of(5.5), of(6.5)).breaking);
  });

  it("is an error that users did not get before, whatever they got", () => {
    const [misspelt, broken] = [onIf(staff, "onn"), "BREAKING: some users now get an error"];
    const who = 'all users where email ends with "@example.com"';
    assert.deepEqual(compare(flag(onIf(staff)), flag(misspelt)).lines, [broken, `${who} go from on to an error`]);
    const noDefault = { defaultVariant: null };
    assert.deepEqual(compare(flag(undefined, noDefault), flag(misspelt, noDefault)).lines, [
      broken,
      `${who} go from the caller's default to an error`,
    ]);
    assert.match(formatText(judge({}, { f: flag(misspelt) })), new RegExp(`${broken}\n +added\n +${who} get an error`));
    assert.deepEqual(compare(flag(), flag(read("choice"))).lines, [
      broken,
      'all users where choice is present and is none of "on", "off" go from off to an error',
      'all users where choice is "on" go off -> on',
    ]);
    assert.ok(!compare(flag(misspelt), flag(misspelt, { defaultVariant: "on" })).breaking);
    assert.ok(!compare(flag(), flag(undefined, { state: "DISABLED" }), { versions: ["v0.15.0", "v0.15.0"] }).breaking);
  });

  it("is a reshuffle of values, under new names or the old ones, but not a new value", () => {
    const of = (variants: Record<string, Json>) => {
      const names = Object.keys(variants);
      return flag(split(...names.map((name): [Json, number] => [name, 1])), { variants, defaultVariant: names[0] });
    };
    const causesOf = (variants: Record<string, Json>) =>
      compare(of({ a: 1, b: 2 }), of(variants)).breakingReasons.map((each) => each.kind === "reshuffle" && each.cause);
    const edits: Record<string, Json>[] = [
      { y: 2, x: 1 },
      { a: 2, b: 1 },
      { x: 1, y: 2 },
      { a: 2, b: 3 },
    ];
    assert.deepEqual(edits.map(causesOf), [["sides"], ["values"], [], []]);
  });

  it("is a reshuffle of numeric ids, which flagd hashes otherwise than their text", () => {
    const [asIs, asText] = [read("org"), { cat: [read("org")] }].map((input) => flag(rollout(10, input)));
    const { breakingReasons, moves } = compare(asText!, asIs!);
    assert.deepEqual(breakingReasons, [
      { kind: "reshuffle", when: "org is a number", percent: 18, needed: 0, cause: "input" },
    ]);
    assert.equal(typeof moves[0]?.example?.org, "number");
    // These releases do not split by a number at all.
    const { lines } = compare(asIs!, asText!, { versions: ["v0.16.1", "v0.16.1"] });
    assert.match(lines.join("\n"), /^10% of users \(by org\) where org is a number go off -> on/m);
  });

  it("is put down to the input where only some users' input changes", () => {
    const [before, after] = [rollout(20), { if: [staff, rollout(20, ofUser), rollout(20)] }];
    assert.match(compare(flag(before), flag(after)).lines[0]!, /^BREAKING: reshuffled by the split's new input/);
  });

  it("names the attributes of the old and the new input", () => {
    const { lines } = compare(flag(rollout(20, read("org"))), flag(rollout(20)));
    assert.match(lines[0]!, /^BREAKING: reshuffled by the split's new input \(org -> targetingKey\): 32% of users/);
  });

  it("may be an undecided flag, if that has a split", () => {
    const named = { cat: ["o", read("ending")] };
    const verdicts = judge({ a: flag(), b: flag(rollout(5)) }, { a: flag(named), b: flag(named) });
    assert.deepEqual(
      verdicts.map((verdict) => [verdict.undecided, verdict.breaking, mayBreak(verdict)]),
      [
        [true, false, false],
        [true, false, true],
      ],
    );
  });

  it("is called a rename only for a like key, or a rule that no other flag has", () => {
    const guessFor = (key: string, definition: FlagDefinition, others = {}) =>
      formatText(judge({ "dark-mode": definition, ...others }, { [key]: definition, ...others })).includes("renamed");
    assert.deepEqual(
      [guessFor("darkMode", flag()), guessFor("dark-mode-v2", flag()), guessFor("night", flag(onIf(staff)))],
      [true, true, true],
    );
    assert.deepEqual(
      [guessFor("safe-mode", flag()), guessFor("night", flag(onIf(staff)), { third: flag(onIf(staff)) })],
      [false, false],
    );
  });

  it("is a removal, and so a rename", () => {
    const [added, removed] = judge({ old: flag(rollout(10)) }, { new: flag(rollout(10)) }).map((each) =>
      each.explain(),
    );
    assert.deepEqual([added?.change, added?.breaking, removed?.change], ["added", false, "removed"]);
    assert.deepEqual(removed?.breakingReasons, [{ kind: "removed", renamedTo: "new", reshuffles: true }]);
    assert.deepEqual(
      removed?.moves.map(({ from, to, percent }) => [from, to, percent]),
      [
        ["on", null, 10],
        ["off", null, 90],
      ],
    );
  });
});

describe("a change of flagd alone", () => {
  const flags = { plain: flag(onIf(staff)), split: flag(rollout(10)), whole: flag(rollout(100)) };
  const between = (...versions: [string, string]) => judge(flags, flags, { versions }).map((each) => each.explain());

  it("is none within one way of hashing", () => {
    assert.deepEqual(
      [between("v0.18.0", "v0.19.0"), between("v0.15.0", "v0.17.2"), between("latest", "latest")],
      [[], [], []],
    );
  });

  it("reshuffles each split across v0.18.0", () => {
    const [change, ...others] = between("v0.16.1", "v0.19.0");
    assert.deepEqual([change?.flag, others], ["split", []]);
    assert.deepEqual(change?.breakingReasons, [
      { kind: "reshuffle", when: "always", percent: 18, needed: 0, cause: "flagd" },
    ]);
  });

  it("reshuffles across v0.15.0, where the same hash is read in another way", () => {
    const { moves, breaking } = between("v0.14.5", "v0.15.0")[0]!;
    assert.deepEqual([breaking, ...moves.map(({ percent }) => percent)], [true, 5, 5]);
    for (const { from, example } of moves) {
      const hash = new MurmurHash3(`split${example!.targetingKey}`).result() | 0;
      assert.equal((Math.abs(hash) / (2 ** 31 - 1)) * 100 < 10 ? "on" : "off", from);
    }
  });

  it("is undecided for a tag that is no release", () => {
    const reasons = between("v0.19.0", "latest").map(({ undecidedReason }) => undecidedReason);
    assert.deepEqual(reasons, Array(2).fill('how flagd "latest" splits users is not known'));
  });

  it("knows that the input was the flag's key and the targetingKey, as text, until v0.18.0", () => {
    const [implicit, explicit] = [flag(rollout(10)), flag(rollout(10, ofUser))];
    assert.deepEqual(compare(implicit, explicit, { versions: ["v0.16.1", "v0.16.1"] }).moves, []);
    assert.ok(compare(implicit, explicit).breaking);
  });
});
