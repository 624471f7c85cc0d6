import assert from "node:assert/strict";
import { formatMarkdown, formatText, judgeSets } from "../../../../provider/flags/compare";
import { flagsIn } from "../../../../provider/flags/compare/flags-in";
import { flag, is, judge, onIf, rollout } from "./support";

const delivered = (flags: object, metadata?: object) => ({
  flags: flagsIn(JSON.parse(JSON.stringify({ flags, metadata }))),
  flagdVersion: "v0.19.0",
});
type Delivered = ReturnType<typeof delivered>;

function summarizeChange(before: Delivered, after: Delivered, options?: Parameters<typeof formatText>[1]) {
  const changes = judgeSets(before, after, { time: { from: new Date() } });
  const breaking = changes.filter((change) => change.breaking).map((change) => change.flag);
  return { text: formatText(changes, options), breaking };
}
const limit = (value: string | number) => flag(undefined, { variants: { usual: value }, defaultVariant: "usual" });

describe("the summary of two deliveries", () => {
  const before = delivered({
    "new-checkout": flag(rollout(10)),
    shipping: flag(),
    "max-items": limit(20),
    same: flag(),
  });
  const after = delivered({
    "new-checkout": flag(rollout(50)),
    shipping: flag(onIf(is("country", "DE"))),
    "max-items": limit("20"),
    same: flag(),
  });

  it("is a few lines, with what breaks first", () => {
    assert.deepEqual(summarizeChange(before, after, { name: "checkout" }), {
      text: [
        "checkout: 3 flags change, 1 breaking",
        "  max-items      BREAKING: was a number, is now a string; callers get TYPE_MISMATCH",
        "  new-checkout   40% of users go off -> on (10% -> 50%); nobody loses on",
        '  shipping       all users where country is "DE" go off -> on',
      ].join("\n"),
      breaking: ["max-items"],
    });
  });

  it("is empty for the same flags", () => {
    assert.deepEqual(summarizeChange(before, before), { text: "", breaking: [] });
  });

  it("hides a secret's values, or its keys too", () => {
    assert.deepEqual(
      summarizeChange(before, after, { secret: ["max-items", "new-checkout"] })
        .text.split("\n")
        .slice(1),
      [
        "  max-items      BREAKING: its type changes",
        "  new-checkout   some users get another answer",
        '  shipping       all users where country is "DE" go off -> on',
      ],
    );
    assert.deepEqual(summarizeChange(before, after, { secret: "all" }), {
      text: "3 flags change, 1 breaking\n  1 breaking, 2 moving users; the flags are a secret",
      breaking: ["max-items"],
    });
  });

  it("tells apart one key in two flag sets", () => {
    const inSets = (percent: number) =>
      delivered([
        { key: "f", ...flag(rollout(percent), { metadata: { flagSetId: "web" } }) },
        { key: "f", ...flag(rollout(90), { metadata: { flagSetId: "app" } }) },
      ]);
    assert.match(
      summarizeChange(inSets(10), inSets(20)).text,
      /^1 flag changes\n {2}f \(web\) +10% of users go off -> on/,
    );
  });

  it("breaks when a flag leaves its flag set, and not when it joins one", () => {
    const [none, web, app] = [undefined, "web", "app"].map((flagSetId) => delivered({ f: flag() }, { flagSetId }));
    assert.match(summarizeChange(web!, app!).text, /BREAKING: leaves the flag set web/);
    assert.deepEqual(summarizeChange(none!, web!).breaking, []);
  });

  it("is capped for a thousand flags, and still names every breaking key", () => {
    const many = (count: number, percent: number) =>
      delivered(
        Object.fromEntries(Array.from({ length: count }, (_, index) => [`flag-${index}`, flag(rollout(percent))])),
      );
    const { text, breaking } = summarizeChange(many(1030, 10), many(1000, 20));
    const lines = text.split("\n");
    assert.deepEqual(
      [lines.length, lines[0], lines.at(-1), breaking.length],
      [27, "1,030 flags change, 30 breaking", "  and 1,005 more (5 breaking, 1,000 moving users)", 30],
    );
  });
});

describe("users' text in a summary", () => {
  const hostile = "`a`` | <img src=x> @team [x](http://x) **b**\n# c\u001b[2J\u202e\u009b\u3164<{%fg 1%}>";
  const variants = { [hostile]: hostile, off: "" };
  const verdicts = judge(
    { [hostile]: flag(undefined, { variants }) },
    { [hostile]: flag(onIf(is(hostile, hostile)), { variants, defaultVariant: hostile }), "@team": flag(rollout(5)) },
  );

  it("stays on its line, with no control characters", () => {
    const text = formatText(verdicts, { name: hostile });
    assert.doesNotMatch(text, /[^\P{C}\n]/u);
    assert.doesNotMatch(text, /^# c|\u3164|<\{%/m);
  });

  it("is as safe in a computed condition, and in the reason why a flag is undecided", () => {
    const value = { var: hostile };
    const rules = [{ cat: [hostile, value] }, onIf({ sem_ver: [value, hostile, value] }), onIf({ [hostile]: [value] })];
    for (const rule of [...rules, onIf({ ">": [{ "*": [value, 2] }, 5] })]) {
      assert.doesNotMatch(formatText(judge({ f: flag() }, { f: flag(rule) })), /[^\P{C}\n]|^# c|<\{%/mu);
    }
  });

  it("stays inside code spans in Markdown", () => {
    const markdown = formatMarkdown(verdicts, { name: hostile });
    // CommonMark: a span runs from a string of backticks to the next of the same length.
    const outside = markdown.replace(/(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)/g, "X");
    assert.deepEqual(outside.split("\n"), [
      "### X: 2 flags change, 1 breaking",
      "",
      "- X",
      "  - **BREAKING**: some users now get an error",
      "  - all users where X go from X to an error",
      "  - all users where X go X -> X",
      "- X: added; 5% of users get X, 95% X",
    ]);
  });
});
