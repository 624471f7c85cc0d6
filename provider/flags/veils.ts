/** Which findings a secret or unknown argument has a part in. The others are told in full, and at once. */
import type { Problem } from "./finding";
import type { Path } from "./json";

/** An argument's name, with a key where only that member of the argument is meant: `["flags", "banner"]`. */
export type Veil = readonly [argument: string, key?: string];

const BY_FLAG: unknown[] = ["flags", "overrides"];
const FOR_TESTS = ["tests", "flagdVersion"];
const OF_THE_SET = ["metadata", "flagSetId"];

/** These come from the text alone, before any other argument is looked at. */
const OF_THE_TEXT = ["unreadable-file", "invalid-encoding", "syntax-error", "unrendered-template"];

/** The key of the flag that a path lies in, where it is plain to see. */
function flagAt([first, second]: Path): string | undefined {
  return BY_FLAG.includes(first) && typeof second === "string" ? second : undefined;
}

export class Veils {
  private readonly flags = new Set<string>();
  private readonly others = new Set<string>();
  /** A veil that may reach into any flag: a whole document or map, or an evaluator. */
  private readonly coversFlags: boolean;

  constructor(veils: readonly Veil[]) {
    for (const [argument, key] of veils) {
      if (key !== undefined && BY_FLAG.includes(argument)) this.flags.add(key);
      else this.others.add(argument);
    }
    this.coversFlags = [...this.others].some((name) => !FOR_TESTS.includes(name) && !OF_THE_SET.includes(name));
  }

  /** Whether the problem may quote what is veiled, or be caused by it. In doubt, it may. */
  touch({ code, path }: Problem): boolean {
    if (this.flags.size === 0 && [...this.others].every((name) => FOR_TESTS.includes(name))) {
      return this.others.size > 0 && path[0] === "tests";
    }
    if (OF_THE_TEXT.includes(code)) return this.others.has("document");
    const flag = flagAt(path);
    return this.coversFlags || flag === undefined || this.flags.has(flag);
  }

  /** How many steps at the start of a path are surely not veiled: a flag's key is not, unless its whole map is. */
  plainSteps(path: Path): number {
    return !this.coversFlags && flagAt(path) !== undefined ? 2 : 0;
  }
}
