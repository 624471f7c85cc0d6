/** The change of a flag with dated steps: what moves now, what moves later, and the share that each step reaches. */
import { readsClock } from "../calls";
import { isObject, type Json } from "../../base/json";
import type { FlagDefinition } from "../model";
import { stepsIn } from "../rollout";
import { Budget, unlessUndecided } from "./budget";
import type { Schedule } from "./change";
import { judgeMoves, type Moves } from "./moves";
import { shareOf, toPercent } from "./shares";
import { formatMoment } from "./show";
import { buildTransitions, ruleOf, type FlagPair } from "./transitions";

type Step = ReturnType<typeof stepsIn>[number];

/** Undefined unless the flag has, or had, steps to come, and it is known who moves now. */
export function scheduleOf(pair: FlagPair, found: Moves, withExamples: boolean): Schedule | undefined {
  const [earlier = [], steps = []] = pair.sides.map(({ flag }) =>
    stepsIn(ruleOf(flag)).filter(({ at }) => at > pair.now),
  );
  if (!pair.sides[1].flag || earlier.length + steps.length === 0) return undefined;
  const present = pair.isOneMoment
    ? found
    : judgeMoves({ ...pair, isOneMoment: true }, pair.shared.pools.words).explain(withExamples);
  if (present.undecided !== undefined) return undefined;
  const budget = new Budget(pair.shared.pools.words);
  return {
    now: present.moves,
    later: pair.isOneMoment ? [] : found.moves.filter((move) => !found.isSteadyUntil(move, steps[0]?.at)),
    steps: steps.map((step) => {
      const reached = unlessUndecided(() => percentsReached(step, pair, budget)) ?? [0, step.percent];
      const [least, percent] = [Math.min(...reached), Math.max(...reached)];
      const at = formatMoment(step.at) ?? `${step.at}`;
      return { at, variant: step.variant, percent, leastPercent: least < percent ? least : undefined };
    }),
  };
}

/** A name that no variant is likely to have. */
const REACHED = "reached the steps";

/**
 * The variant's percentage at a step, for each kind of context that gets as far as the steps. An earlier split takes
 * its users from the same line, so that is not always the step's own.
 */
function percentsReached({ at, variant, percent }: Step, pair: FlagPair, budget: Budget): number[] {
  const side = pair.sides[1];
  const flag = side.flag as FlagDefinition;
  const marked = { ...flag, variants: { ...flag.variants, [REACHED]: true }, targeting: markSteps(ruleOf(flag)) };
  const sides: FlagPair["sides"] = [{ ...side, flag: marked }, side];
  const { draws } = buildTransitions({ ...pair, sides, now: at, isOneMoment: true }, budget);
  const isUnknown = draws.some(({ shares }) => [...shares.keys()].some(({ value }) => value.undecided));
  const reaching = draws.filter(({ shares }) => shareOf(shares, "before", REACHED) > 0);
  // A user whom a rule names, or who has nothing to be split by, is on one side and has no share.
  const divided = reaching.filter(({ lines }) => lines.length > 0 || percent === 0 || percent === 100);
  const percents = (divided.length > 0 ? divided : reaching).map(({ shares }) =>
    toPercent(shareOf(shares, "after", variant)),
  );
  if (isUnknown) return [...percents, percent];
  return percents.length > 0 ? [...new Set(percents)] : [0];
}

/** The rule with `REACHED` in the place of its steps. */
function markSteps(rule: Json): Json {
  if (!isObject(rule) || !Array.isArray(rule.if) || stepsIn(rule).length === 0) return rule;
  const isSteps = readsClock(rule.if[0] ?? null) && rule.if.every((branch) => stepsIn(branch).length === 0);
  return isSteps ? REACHED : { if: rule.if.map(markSteps) };
}
