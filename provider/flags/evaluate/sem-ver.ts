/** flagd's `sem_ver`, which follows Go's x/mod/semver: "1" and "1.2" are versions, and there are no ranges. */
import type { Json } from "../../base/json";

export interface Version {
  /** Major, minor and patch, as digits: they may be of any length. */
  release: [string, string, string];
  prerelease: string[];
}

const NUMBER = "(0|[1-9]\\d*)";
const IDENTIFIERS = "[\\da-z-]+(?:\\.[\\da-z-]+)*";
const VERSION = new RegExp(
  `^v?${NUMBER}(?:\\.${NUMBER}(?:\\.${NUMBER}(?:-(${IDENTIFIERS}))?(?:\\+${IDENTIFIERS})?)?)?$`,
  "i",
);

export function parseVersion(value: Json): Version | undefined {
  if (typeof value !== "string" && typeof value !== "number") return undefined;
  // Go prints these numbers with a sign or an exponent, which no version has.
  if (typeof value === "number" && (Object.is(value, -0) || value >= 1e6)) return undefined;
  const match = VERSION.exec(String(value));
  if (!match) return undefined;
  const [, major = "0", minor = "0", patch = "0", suffix] = match;
  const prerelease = suffix?.split(".") ?? [];
  return prerelease.some((part) => /^0\d+$/.test(part)) ? undefined : { release: [major, minor, patch], prerelease };
}

const COMPARISONS = new Map<Json, (a: Version, b: Version) => boolean>([
  ["=", (a, b) => compare(a, b) === 0],
  ["!=", (a, b) => compare(a, b) !== 0],
  ["<", (a, b) => compare(a, b) < 0],
  ["<=", (a, b) => compare(a, b) <= 0],
  [">", (a, b) => compare(a, b) > 0],
  [">=", (a, b) => compare(a, b) >= 0],
  ["^", (a, b) => a.release[0] === b.release[0]],
  ["~", (a, b) => a.release[0] === b.release[0] && a.release[1] === b.release[1]],
]);

export const VERSION_OPERATORS = [...COMPARISONS.keys()] as string[];

/** Null where an operand is not what it should be. */
export function semVer(operands: Json): boolean | null {
  if (!Array.isArray(operands) || operands.length !== 3) return null;
  const [left = null, operator = null, right = null] = operands;
  const [a, b, comparison] = [parseVersion(left), parseVersion(right), COMPARISONS.get(operator)];
  return a && b && comparison ? comparison(a, b) : null;
}

function compare(a: Version, b: Version): number {
  const isReleased = (version: Version): number => Number(version.prerelease.length === 0);
  return (
    compareParts(a.release, b.release) || isReleased(a) - isReleased(b) || compareParts(a.prerelease, b.prerelease)
  );
}

function compareParts(a: string[], b: string[]): number {
  for (const [index, left] of a.entries()) {
    const right = b[index];
    if (right === undefined) break;
    if (left === right) continue;
    const [leftIsNumber, rightIsNumber] = [/^\d+$/.test(left), /^\d+$/.test(right)];
    if (leftIsNumber !== rightIsNumber) return leftIsNumber ? -1 : 1;
    if (leftIsNumber && left.length !== right.length) return left.length - right.length;
    return left < right ? -1 : 1;
  }
  return a.length - b.length;
}
