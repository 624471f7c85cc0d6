/** Finds who gets another answer from one flag. */
import { CLOCK } from "../calls";
import { groupBy } from "../../base/group-by";
import type { JsonObject } from "../../base/json";
import { TARGETING_KEY } from "./attribute-test";
import { Undecided, unlessUndecided } from "./budget";
import type { Move, Reshuffle } from "./change";
import type { Diagram, Leaf } from "./diagram";
import { ExampleFinder, toContext, type Values } from "./example";
import type { HashLine } from "./hash-line";
import type { Outcome } from "./evaluator";
import { isMove, type Transition } from "./outcome";
import { describeRegion } from "./region-words";
import { reshuffleIn, shareOf, toPercent, type Draw, type Shares } from "./shares";
import { formatMoment } from "./show";
import { buildTransitions, isDraw, type FlagPair, type Transitions } from "./transitions";

const TOO_LONG = "a condition holds that is too long to put in words";

export interface Moves {
  moves: Move[];
  reshuffles: Reshuffle[];
  undecided?: string | undefined;
}

/** What `findMoves` would find, without the words and examples. */
export function judgeMoves(pair: FlagPair): Record<"movesUsers" | "reshuffles" | "undecided", boolean> {
  const transitions = unlessUndecided(() => buildTransitions(pair));
  if (!transitions) return { movesUsers: false, reshuffles: false, undecided: true };
  if (!transitions.space.isExact) {
    const { moves, reshuffles, undecided } = new Explainer(pair, transitions).moves(false);
    return { movesUsers: moves.length > 0, reshuffles: reshuffles.length > 0, undecided: undecided !== undefined };
  }
  const verdict = { movesUsers: false, reshuffles: false, undecided: false };
  for (const { shares } of transitions.draws) {
    shares.forEach((_, { value }) => {
      verdict.movesUsers ||= value.isMove;
      verdict.undecided ||= value.undecided !== undefined;
    });
    verdict.reshuffles ||= shares.size > 1 && reshuffleIn(shares) !== undefined;
  }
  return verdict;
}

export function findMoves(pair: FlagPair, withExamples: boolean): Moves {
  try {
    return new Explainer(pair, buildTransitions(pair)).moves(withExamples);
  } catch (error) {
    if (error instanceof Undecided) return { moves: [], reshuffles: [], undecided: error.message };
    throw error;
  }
}

/** A context that gets another answer because an attribute has a type that the rules do not expect. */
export function findMistypedExample(pair: FlagPair): JsonObject | undefined {
  return unlessUndecided(() => new Explainer(pair, buildTransitions(pair, true)).firstExample());
}

class Explainer {
  private readonly finder: ExampleFinder;

  constructor(
    private readonly pair: FlagPair,
    private readonly transitions: Transitions,
  ) {
    this.finder = new ExampleFinder(transitions.space, pair.key, pair.now);
    transitions.diagrams.budget.renew();
  }

  moves(withExamples: boolean): Moves {
    const { draws, diagrams, space } = this.transitions;
    const found: Moves = { moves: [], reshuffles: [] };
    // A region is all the contexts whose draws give equal shares.
    for (const region of groupBy(draws, signatureOf).values()) {
      const draw = region[0] as Draw;
      const leaves = [...draw.shares.keys()];
      found.undecided ??= leaves.find(({ value }) => value.undecided)?.value.undecided;
      const moved = leaves.filter(({ value }) => value.isMove);
      if (moved.length === 0) continue;

      const examples = withExamples || !space.isExact ? unlessUndecided(() => this.examplesIn(draw, moved)) : undefined;
      const when = unlessUndecided(() => describeRegion(this.contextsOf(region), diagrams)) ?? TOO_LONG;
      // Only an example shows that anyone is in a region of a space that is not exact.
      if (!space.isExact && !examples?.size) {
        found.undecided ??= `users may move where ${when}, but no such context was found`;
        continue;
      }
      for (const leaf of moved) found.moves.push(toMove(when, leaf, draw.shares, draw.lines, examples?.get(leaf)));
      const reshuffle = region.map(({ shares }) => reshuffleIn(shares)).find(Boolean);
      if (!reshuffle) continue;
      const [percent, needed] = [toPercent(reshuffle.moved), toPercent(reshuffle.needed)];
      found.reshuffles.push({ kind: "reshuffle", when, percent, needed, cause: this.causeOfReshuffle(draw.lines) });
    }
    return found;
  }

  firstExample(): JsonObject | undefined {
    for (const draw of this.transitions.draws) {
      const moved = [...draw.shares.keys()].find(({ value }) => value.isMove);
      const example = moved && this.examplesIn(draw, [moved]).get(moved);
      if (example) return toContext(example);
    }
    return undefined;
  }

  private contextsOf(draws: Draw[]): Diagram<boolean> {
    const { diagrams, root } = this.transitions;
    const wanted = new Set(draws.map(({ splits }) => splits));
    return diagrams.where(root, (node) => (isDraw(node) ? wanted.has(node) : undefined));
  }

  private examplesIn(draw: Draw, moved: Leaf<Transition>[]): Map<Leaf<Transition>, Values> {
    const examples = new Map<Leaf<Transition>, Values>();
    const contexts = this.contextsOf([draw]);
    const like = this.finder.contextIn(contexts);
    if (!like) return examples;
    this.finder.findUsers(draw.splits, draw.lines, like, new Set(moved), (leaf, user) => {
      if (this.finder.isIn(contexts, user) && this.movesAsStated(user, leaf.value)) examples.set(leaf, user);
      return examples.has(leaf);
    });
    return examples;
  }

  /** Every example is put to the evaluator, which shares nothing with the diagrams but the operators. */
  private movesAsStated(user: Values, { before, after }: Transition): boolean {
    const { key, sides, now } = this.pair;
    const [context, time] = [toContext(user), new Date(((user.get(CLOCK) as number | undefined) ?? now) * 1000)];
    return sides.every(({ flag, flagd }, index) => {
      const outcome = flagd.outcomeFor(key, flag, context, time);
      return outcome === undefined || !isMove(index === 0 ? before : after, outcome);
    });
  }

  private causeOfReshuffle(lines: HashLine[]): Reshuffle["cause"] {
    const [before, after] = this.pair.sides;
    if (before.flagd.hashing !== after.flagd.hashing) return "flagd";
    const [olds, news] = this.transitions.lines;
    return lines.some((line) => !news.has(line)) && lines.some((line) => !olds.has(line)) ? "input" : "sides";
  }
}

function signatureOf({ shares, lines }: Draw): string {
  const parts = [...shares].map(([{ id }, share]) => `${id}:${toPercent(share)}`).sort();
  return JSON.stringify([parts, splitAttributes(lines)]);
}

function splitAttributes(lines: HashLine[]): string[] {
  return [...new Set(lines.flatMap((line) => line.attributes))].sort();
}

function toMove(when: string, leaf: Leaf<Transition>, shares: Shares, lines: HashLine[], example?: Values): Move {
  const { before, after } = leaf.value;
  const percents = ({ variant }: Outcome): [number, number] => [
    toPercent(shareOf(shares, "before", variant)),
    toPercent(shareOf(shares, "after", variant)),
  ];
  const by = splitAttributes(lines);
  const second = example?.get(CLOCK);
  return {
    when,
    from: before.variant,
    to: after.variant,
    percent: toPercent(shares.get(leaf) as number),
    example: example ? toContext(example) : null,
    at: typeof second === "number" ? formatMoment(second) : undefined,
    by: by.some((name) => name !== TARGETING_KEY) ? by : undefined,
    fromValue: before.value,
    toValue: after.value,
    fromError: before.isError,
    toError: after.isError,
    shares: { from: percents(before), to: percents(after) },
  };
}
