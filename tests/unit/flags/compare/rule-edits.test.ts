import assert from "node:assert/strict";
import { DEFAULT_FLAGD_VERSION, inspectFlags } from "../../../../provider/flags";
import { formatMarkdown, formatText, judgeSets } from "../../../../provider/flags/compare";
import { flagsOfSet } from "../../../../provider/flags/compare/flags-in";
import { NOW } from "./support";

const STAFF = 'staff: { attribute: email, endsWith: "@a.example" }';
const [staffOn, proOff, euOn] = [
  "{ when: { evaluator: staff }, serve: on }",
  "{ when: { attribute: plan, equals: pro }, serve: off }",
  "{ when: { attribute: country, oneOf: [DE, FR] }, serve: on }",
];

/** A file whose conditions are in line 1, and whose rules start in line 6. */
function file(rules: string[], { conditions = STAFF, more = "" } = {}): string {
  const listed = rules.map((rule) => `      - ${rule}\n`).join("");
  return `conditions: { ${conditions} }\nflags:\n  f:\n    value: false\n    rules:\n${listed}    ${more}\n`;
}

function review(before: string, after: string, name: string = "new.yaml") {
  const sideOf = (text: string, file: string) => {
    const { sets, findings } = inspectFlags({ text, file });
    assert.deepEqual(
      findings.filter(({ severity }) => severity === "error"),
      [],
    );
    return { flags: flagsOfSet(sets[0]!), flagdVersion: DEFAULT_FLAGD_VERSION };
  };
  const verdicts = judgeSets(sideOf(before, "old.yaml"), sideOf(after, name), { time: { from: NOW } });
  const lines = formatText(verdicts).split("\n").slice(1);
  return { ...verdicts[0]!.explain(), verdicts, lines: lines.map((line) => line.slice("  f   ".length)) };
}

describe("the review of rules as they were written", () => {
  it("tells of a new rule at its line, and not of those that it pushes down", () => {
    assert.deepEqual(review(file([euOn]), file([staffOn, euOn])).lines, [
      'all users where country is none of "DE", "FR" and email ends with "@a.example" (staff) go off -> on',
      "rule 1 (new.yaml:6) is new: when staff, serve on",
    ]);
  });

  it("tells of a removed rule at its old line", () => {
    const { lines } = review(file([staffOn, euOn]), file([staffOn]));
    assert.match(lines[0]!, /\(not staff\) go on -> off$/);
    assert.deepEqual(lines.slice(1), ['rule 2 (old.yaml:7) is removed: when country is one of "DE", "FR", serve on']);
  });

  it("pairs an edited rule by its condition, or else by its number", () => {
    const share = (percent: number) => `{ when: { evaluator: staff }, rollout: { variant: on, percent: ${percent} } }`;
    const { edits } = review(file([share(10)]), file([proOff, share(20)]));
    assert.deepEqual(edits![1], {
      rule: "rule 2",
      was: undefined,
      change: "changed",
      before: "when staff, roll out on to 10%",
      after: "when staff, roll out on to 20%",
      file: "new.yaml",
      line: 7,
    });
    assert.deepEqual(review(file([euOn]), file([euOn.replace("FR", "AT")])).lines.slice(2), [
      'rule 1 (new.yaml:6) is now: when country is one of "DE", "AT", serve on',
    ]);
  });

  it("names the one rule that passed the others, up or down", () => {
    const moved = (...rules: string[]) => review(file([proOff, staffOn, euOn]), file(rules)).lines.at(-1);
    assert.equal(moved(staffOn, euOn, proOff), 'rule 3 (new.yaml:8) was rule 1: when plan is "pro", serve off');
    assert.match(moved(euOn, proOff, staffOn)!, /^rule 1 \(new.yaml:6\) was rule 3: /);
  });

  it("tells of the flag's own split, and names the condition that keeps users out of it", () => {
    const split = (percent: number) => ({
      more: `split: { percent: ${percent}, variants: [{ variant: on, weight: 1 }] }`,
    });
    assert.deepEqual(review(file([staffOn], split(10)), file([staffOn], split(30))).lines, [
      '20% of users where email does not end with "@a.example" (not staff) go off -> on (10% -> 30%); nobody loses on',
      "the split (new.yaml:7) is now: split 30% among on (weight 1)",
    ]);
  });

  it("blames the shared condition that was edited, and not what names it", () => {
    for (const vip of ["{ any: [{ evaluator: staff }, { attribute: vip, equals: true }] }", "{ evaluator: staff }"]) {
      const [before, after] = [STAFF, STAFF.replace("@a", "@b")].map((staff) =>
        file(["{ when: { evaluator: vip }, serve: on }"], { conditions: `${staff}, vip: ${vip}` }),
      );
      const { lines, moves } = review(before!, after!);
      assert.deepEqual(lines.slice(2), ['the condition staff (new.yaml:1) is now: email ends with "@b.example"']);
      for (const { to, conditions } of moves) assert.deepEqual(conditions, [{ name: "vip", holds: to === "on" }]);
    }
  });

  it("leaves out a condition that follows from another", () => {
    const conditions = "pro: { attribute: plan, equals: pro }, team: { attribute: plan, equals: team }";
    const [before, after] = ["on", "off"].map((variant) =>
      file(["{ when: { evaluator: pro }, serve: on }", `{ when: { evaluator: team }, serve: ${variant} }`], {
        conditions,
      }),
    );
    assert.equal(review(before!, after!).lines[0], 'all users where plan is "team" (team) go on -> off');
  });

  it("does not speak of targeting where rules were edited", () => {
    const { lines } = review(file([staffOn]), file([staffOn, proOff]));
    assert.deepEqual(lines, ["no user changes", 'rule 2 (new.yaml:7) is new: when plan is "pro", serve off']);
  });

  it("names no case that the rest of the condition rules out", () => {
    const narrowed = "{ all: [{ attribute: age, atLeast: 21 }, { not: { attribute: plan, equals: free } }] }";
    const [before, after] = ["{ attribute: age, atLeast: 18, below: 65 }", narrowed].map((when) =>
      file([`{ when: ${when}, serve: on }`]),
    );
    const { when } = review(before!, after!).moves.find(({ to }) => to === "off")!;
    assert.match(when, /^age is at least 18 and is less than 65 and .*less than 21/);
    assert.doesNotMatch(when, /missing|at least 65/);
  });

  it("gives the value of an added flag that has only that", () => {
    assert.deepEqual(review("flags: {}", "flags: { f: { value: 5 } }").lines, ["added; all users get default = 5"]);
  });

  it("counts the edits that it does not show", () => {
    const rules = Array.from({ length: 9 }, (_, index) => `{ when: { attribute: id, equals: u${index} }, serve: on }`);
    const { lines, edits } = review("flags: {}", file(rules));
    assert.deepEqual([edits!.length, lines.filter((line) => / is new: /.test(line)).length], [9, 4]);
    assert.equal(lines.at(-1), "and 5 more edits");
  });

  it("keeps names and paths as text in Markdown, and secret rules to itself", () => {
    const [before, after] = [file([euOn]), file([euOn, staffOn])].map((text) => text.replaceAll("staff", '"@all"'));
    const { verdicts } = review(before!, after!, "*\u202e.yaml");
    const markdown = formatMarkdown(verdicts);
    assert.match(markdown, /\(`"@all"`\) go/);
    assert.ok(markdown.endsWith('rule 2 (`*\\u202e.yaml:7`) is new: `when "@all", serve on`'), markdown);
    assert.doesNotMatch(formatText(verdicts, { secret: ["f"] }), /@all/);
  });
});
