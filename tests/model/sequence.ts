// Runs a sequence of steps in a world, simulated or real, and holds it to the promises after each.
import assert from "node:assert/strict";
import { isDeepStrictEqual } from "node:util";
import { type Answers, answersOfProgram } from "./answers";
import { colors, edited, firstProgram, keys, type Mode, pick, type Program, type Step } from "./steps";

export interface Outcome {
  /** `refused` is by the component, `conflict` by the API server, and `failed` for the step's own reason. */
  result: "done" | "refused" | "conflict" | "failed";
  /** The warnings and other messages, each whole. */
  messages: string[];
  error?: string;
}

export interface World {
  /** Without kubectl, an update cannot carry a kill, or see one in its summary. */
  hasKubectl: boolean;
  update(program: Program, mode: Mode): Promise<Outcome>;
  /** False where the command refuses, as for a flag of a `rollout` set. */
  kill(key: string, variant: string): Promise<boolean>;
  release(key: string): Promise<void>;
  /** Gives the flag another default, in the object from which it is served. False if it has none that can be edited. */
  editByHand(key: string, variant: string): Promise<boolean>;
  /** The keys that any object's record of kills lists. */
  killedKeys(): Promise<string[]>;
  answers(): Promise<Answers>;
  /** Equal for as long as no object changes. */
  snapshot(): Promise<unknown>;
}

/** How often each thing happened, so that a test can tell that its sequences reach the hard cases. */
export type Tally = Record<string, number>;

export async function runSequence(world: World, seed: number, steps: Step[], tally: Tally): Promise<void> {
  const count = (what: string) => (tally[what] = (tally[what] ?? 0) + 1);
  const kills = new Map<string, { variant: string; forcedThen?: string }>();
  let [program, whole] = [firstProgram(seed), firstProgram(seed)];
  let [isWhole, isEdited] = [true, false];
  const log = [`first: ${JSON.stringify(program)}`];

  async function update(step: Step, before: Answers): Promise<void> {
    const next = step.kind === "revert" ? whole : edited(program, step);
    const snapshot = await world.snapshot();
    const { result, messages, error } = await world.update(next, step.mode);
    log.push(`  ${JSON.stringify(next)}\n  ${result} ${[...messages, error ?? ""].join("\n  ")}`);
    count(`${result}${kills.size > 0 ? " under a kill" : ""}`);
    if (result === "conflict") assert.ok(isEdited || !world.hasKubectl, "Only a hand edit may conflict.");
    if (result === "refused") {
      assert.deepEqual(await world.snapshot(), snapshot, "A refused update has changed something.");
      const isInPlace = ["edit", "label", "contextValues", "retry"].includes(step.kind);
      assert.ok(!(isInPlace && isWhole && !isEdited && world.hasKubectl), "A kill has frozen its set.");
      return;
    }

    for (const [key, { variant, forcedThen }] of kills) {
      const forced = forcedIn(next, key);
      if (forced !== undefined && (forced !== forcedThen || forced === variant)) kills.delete(key);
    }
    program = next;
    isWhole = result === "done" && !step.mode.target;
    if (!isWhole) return;
    whole = next;
    const after = await world.answers();
    const moved = keys.filter((key) => !isDeepStrictEqual(before[key], after[key]));
    if (moved.length > 0) count("summaries");
    // A refresh lets `overwriteManualEdits` undo a hand edit though the program is unchanged, which no plan can know.
    if (world.hasKubectl && !(isEdited && next.sets.some(({ overwrites }) => overwrites))) {
      assert.deepEqual(keysIn(messages), moved, "The summary is not what changed.");
    }
  }

  async function act(step: Step, before: Answers): Promise<void> {
    const [key, variant] = [pick(keys, step.picks[0]), pick(colors, step.picks[1])];
    if (step.kind === "kill") {
      if (!(await world.kill(key, variant))) return;
      kills.set(key, { variant, forcedThen: forcedIn(whole, key) });
      count("kills");
    } else if (step.kind === "release") {
      const killed = pick([...kills.keys()], step.picks[0]) ?? key;
      await world.release(killed);
      if (kills.delete(killed)) count("releases");
    } else if (step.kind === "editByHand") {
      if (!(await world.killedKeys()).includes(key)) isEdited = (await world.editByHand(key, variant)) || isEdited;
    } else await update(step, before);
  }

  try {
    assert.equal((await world.update(program, {})).result, "done");
    let answers = await world.answers();
    for (const step of steps) {
      log.push(JSON.stringify(step));
      await act(step, answers);
      answers = await world.answers();
      for (const [key, { variant }] of kills) {
        assert.deepEqual(answers[key]!.slice(0, 3), [variant, variant, variant], `The kill of ${key} is lost.`);
      }
      if (!isWhole || isEdited) continue;
      const [meant, killed] = [answersOfProgram(program), await world.killedKeys()];
      for (const key of keys.filter((each) => !killed.includes(each))) {
        assert.deepEqual(answers[key], meant[key], `${key} is not served as the program has it.`);
      }
    }
  } catch (error) {
    throw new Error(`Seed ${seed}: ${(error as Error).message}\n${log.join("\n")}`, { cause: error });
  }
}

/** The `forceVariant` of the flag that callers with no selector get. */
function forcedIn({ sets }: Program, key: string): string | undefined {
  return sets.findLast(({ flags }) => flags[key])?.flags[key]!.forced;
}

/** The flags of which a summary says that some caller gets another answer. */
function keysIn(messages: string[]): string[] {
  const summaries = messages.filter((text) => /^.*: \d+ flags? changes?/.test(text)).join("\n");
  return keys.filter((key) => new RegExp(`^  ${key} +(?! |no user changes)`, "m").test(summaries));
}
