/** Bounds on the work. They count steps, not time, so that every machine gives the same verdict. */
import { showCount } from "./show";

/** The most steps for one flag. A step is one test of one value, or one edge of a diagram. */
const MAX_STEPS = 2_000_000;

/** The steps that each flag may take whatever the others took, so that plain flags are always decided. */
const OWN_STEPS = 5_000;

/** The most steps that all flags of a comparison take together, beyond their own. */
const POOL_STEPS = 20_000_000;

/** The comparison of a flag cannot go on. The message is the reason, and continues "undecided: ". */
export class Undecided extends Error {}

/** The steps that are left to the flags of one comparison. */
export class Pool {
  left = POOL_STEPS;
}

/** One flag's steps. Work that repeats what a pool has paid for needs no pool. */
export class Budget {
  spent = 0;
  private reused = 0;

  constructor(private readonly pool?: Pool) {}

  spend(steps: number): void {
    this.spent += steps;
    if (this.spent + this.reused > MAX_STEPS) {
      throw new Undecided(`its rules take over ${showCount(MAX_STEPS)} steps to compare`);
    }
    if (!this.pool || this.spent <= OWN_STEPS) return;
    this.pool.left -= Math.min(steps, this.spent - OWN_STEPS);
    if (this.pool.left < 0) {
      throw new Undecided(
        `the changed flags take over ${showCount(POOL_STEPS)} steps to compare; change fewer at once`,
      );
    }
  }

  /** Counts work that another flag did against this flag's limit, so that a verdict does not depend on who was first. */
  reuse(steps: number): void {
    this.reused += steps;
    this.spend(0);
  }
}

/** The result, or why there is none. */
export function orUndecided<T>(compute: () => T): T | Undecided {
  try {
    return compute();
  } catch (error) {
    if (error instanceof Undecided) return error;
    throw error;
  }
}

export function unlessUndecided<T>(compute: () => T): T | undefined {
  const result = orUndecided(compute);
  return result instanceof Undecided ? undefined : result;
}
