/** Holds the text, the Markdown and the preview's summary to the JSON. */
import fc from "fast-check";
import assert from "node:assert/strict";
import { changesBetween } from "../../../../provider/flag-set/plan/changes";
import type { Next } from "../../../../provider/flag-set/plan/served";
import { DEFAULT_FLAGD_VERSION } from "../../../../provider/flags";
import { formatMarkdown, formatText, type FlagChange, type Move } from "../../../../provider/flags/compare";
import { createEvaluator } from "../../../../provider/flags/evaluate";
import type { FlagDefinition } from "../../../../provider/flags/model";
import { edit } from "./edits";
import { readWords } from "./read-words";
import { NOW, dated, flag, is, judge, onIf, read, rollout } from "./support";

const seed = Number(process.env.ORACLE_SEED ?? 20261230);
// A preview compares from the present on, so the later days are far off.
const DAYS = ["2026-01-01", "2091-03-01", "2091-06-01", "2092-01-01"];

const scheduled = fc
  .tuple(
    fc.dictionary(fc.constantFrom(...DAYS), fc.constantFrom(0, 5, 30, 100), { minKeys: 1 }),
    fc.constantFrom(null, null, onIf(is("plan", "pro")), onIf(is("plan", "free"), rollout(20))),
  )
  .map(([steps, rule]) => flag(dated(steps, rule)));

const change = fc.oneof(
  edit,
  fc.record({ before: scheduled, after: scheduled }),
  fc.record({
    before: fc.constant(undefined),
    after: fc.oneof(
      scheduled,
      edit.map(({ after }) => after),
    ),
  }),
);

/** A move as a line of text gives it. A line on an added flag does not say where users come from. */
interface Told {
  isNow: boolean;
  percent: number;
  when: string;
  from?: string;
  to: string;
}

const ANSWER = String.raw`(the caller's default|an error|\w+)(?: = \S+)?`;
const WHO = String.raw`^(now: )?(?:all users|([\d.]+)% of users(?: \(by [^)]*\))?)(?: where (.*))? `;

function movesIn(line: string): Told[] {
  const [, now, percent = 100, when = "always", verb, rest = ""] =
    new RegExp(`${WHO}(go|keep|get) (.*)`).exec(line) ?? [];
  const who = { isNow: now !== undefined, percent: Number(percent), when };
  if (verb === undefined) return [];
  if (verb === "get") {
    return rest.split(", ").map((each) => {
      const [, share = percent, to = ""] = /^(?:([\d.]+)% )?(.*)/.exec(each)!;
      return { ...who, percent: Number(share), to };
    });
  }
  const [, from = "", to = from] = new RegExp(`^(?:from )?${ANSWER}(?: (?:->|to) ${ANSWER})?`).exec(rest)!;
  return [{ ...who, from, to }];
}

function tells(told: Told, move: Move): boolean {
  const nameOf = (variant: string | null, isError?: true) => variant ?? (isError ? "an error" : "the caller's default");
  const isFrom = told.from === undefined || told.from === nameOf(move.from, move.fromError);
  const isShare = Math.abs(told.percent - move.percent) < 0.001;
  return told.when === move.when && isFrom && told.to === nameOf(move.to, move.toError) && isShare;
}

function checkMoves(lines: string[], { moves, schedule }: FlagChange): void {
  const told = lines.flatMap(movesIn);
  const counted = lines.reduce((sum, line) => sum + Number(/and (\d+) more moves?$/.exec(line)?.[1] ?? 0), 0);
  for (const each of told) {
    assert.ok(
      (each.isNow ? schedule!.now : moves).some((move) => tells(each, move)),
      "a line is not in the JSON",
    );
  }
  // A "now" line tells a move if no moment after the next step is part of it.
  const nextStep = Date.parse(schedule?.steps[0]?.at ?? "9999") / 1000;
  const isToldAsNow = (move: Move) =>
    told.some((each) => each.isNow && tells({ ...each, when: move.when }, move)) &&
    (!move.when.includes("the time") ||
      DAYS.map((day) => Date.parse(day) / 1000).every(
        (second) => readWords(move.when)(move.example!, Math.max(second, +NOW / 1000)) === second < nextStep,
      ));
  const untold = moves.filter((move) => !told.some((each) => !each.isNow && tells(each, move)) && !isToldAsNow(move));
  assert.ok(untold.length <= counted, "a move is neither told nor counted");
}

function checkVerdict(text: string, { breaking, undecided, moves, schedule, state }: FlagChange): void {
  assert.deepEqual(
    [/, 1 breaking/, /BREAKING/, /undecided/, /DISABLED|ENABLED/].map((pattern) => pattern.test(text)),
    [breaking, breaking, undecided, state !== undefined],
  );
  if (/no user changes(?! now)/.test(text)) assert.ok(moves.length === 0 && !undecided);
  if (/no user changes now/.test(text)) assert.deepEqual(schedule?.now, []);
  for (const [, variant] of text.matchAll(/nobody loses (\w+)/g))
    assert.ok(!moves.some(({ from }) => from === variant));
}

/** The lines under a summary's heading, for the one flag `f`. */
function linesOf(text: string): string[] {
  return text
    .split("\n")
    .slice(1)
    .map((line) => line.slice("  f   ".length));
}

function checkText(text: string, json: FlagChange): void {
  checkMoves(
    linesOf(text).map((line) => line.replace(/^(?:added|is now \w+); /, "")),
    json,
  );
  checkVerdict(text, json);
}

/** One guarded set, as a plan describes it. */
function served(f: FlagDefinition | undefined): Next {
  const document = JSON.stringify({ flags: f ? { f } : {} });
  const guard = { isGuarded: true, allowBreaking: [], secretFlags: [] };
  const rest = { object: "reload/shop/a", path: "", isKnown: true, overwrites: false, metadata: {} };
  return { flagdVersion: DEFAULT_FLAGD_VERSION, sets: [{ name: "a", document, ...guard, ...rest }] };
}

describe("a summary, against the JSON", () => {
  it("tells or counts every move, claims nothing else, and is the same in Markdown", () => {
    const counts = { schedules: 0, cut: 0, added: 0 };
    for (const { before, after } of fc.sample(change, { seed, numRuns: 240 })) {
      const verdicts = judge(before ? { f: before } : {}, { f: after });
      if (!verdicts[0]) continue;
      const [json, text] = [verdicts[0].explain(), formatText(verdicts)];
      try {
        checkText(text, json);
        const items = formatMarkdown(verdicts)
          .replace(/`|\*\*/g, "")
          .split("\n")
          .slice(2);
        assert.deepEqual(
          items.filter((item) => item !== "- f").map((item) => item.replace(/^(?:- f: | {2}- )/, "")),
          linesOf(text),
        );
      } catch (error) {
        assert.fail(`${(error as Error).message}\n${text}\n${JSON.stringify({ before, after, json })}`);
      }
      if (json.schedule?.later.length) counts.schedules++;
      if (/more move/.test(text)) counts.cut++;
      if (!before) counts.added++;
    }
    assert.ok(counts.schedules > 40 && counts.cut > 0 && counts.added > 40, JSON.stringify(counts));
  });

  it("does so in a preview too, which refuses what the JSON calls breaking or a possible reshuffle", () => {
    const counts = { schedules: 0, refused: 0 };
    const refused = [rollout(10, read("company")), { cat: ["o", read("ending")] }].map((rule) => ({
      before: flag(rollout(10)),
      after: flag(rule),
    }));
    for (const { before, after } of [...refused, ...fc.sample(change, { seed: seed + 1, numRuns: 100 })]) {
      const json = judge(before ? { f: before } : {}, { f: after }, { time: { from: new Date() } })[0]?.explain();
      const [planned] = changesBetween(served(before), served(after));
      assert.equal(planned === undefined, json === undefined);
      if (!planned || !json) continue;
      assert.doesNotThrow(() => checkText(planned.summary, json), `${planned.summary}\n${JSON.stringify(json)}`);
      assert.equal(planned.refusals.length > 0, json.breaking || json.mayReshuffle === true);
      if (json.schedule) counts.schedules++;
      counts.refused += planned.refusals.length;
    }
    assert.ok(counts.schedules > 15 && counts.refused >= refused.length, JSON.stringify(counts));
  });

  it("gives for each step a share that the evaluator reaches", () => {
    const evaluate = createEvaluator("v0.19.0");
    const holdout = {
      fractional: [
        ["off", 10],
        [null, 60],
        ["off", 30],
      ],
    };
    const after: FlagDefinition = flag(dated({ "2027-03-01": 5, "2027-06-01": 30, "2028-01-01": 100 }, holdout));
    const { steps } = judge({ f: flag() }, { f: after })[0]!.explain().schedule!;
    assert.equal(steps.length, 3);
    for (const { at, percent } of steps) {
      const users = Array.from({ length: 1000 }, (_, index) => ({ targetingKey: `user ${index}` }));
      const reached = users.filter((user) => evaluate("f", after, user, new Date(at)).value).length;
      assert.ok(Math.abs(reached / 10 - percent) < 5, `${reached} users at ${at}, for ${percent}%`);
    }
  });
});
