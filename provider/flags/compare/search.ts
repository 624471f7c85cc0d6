/**
 * Conditions that look for parts in a text or a list. A rule may name hundreds, so parts that the same conditions name
 * form one group, and each group is one variable of the diagrams.
 */
import { toNumber } from "../evaluate/values";
import type { Json } from "../../base/json";

export type Part = string | number;

export interface Search {
  attribute: string;
  rule: Json;
  /** `in` looks `inside` a text or a list; `contains_any` and its kin look only in a `list`. */
  place: "start" | "end" | "inside" | "list";
  parts: readonly Part[];
  needs: "any" | "all" | "none";
}

/** A part that a value may contain. `in` takes any spelling of a number for that number, which `isLoose` marks. */
export interface Member {
  part: Part;
  isLoose: boolean;
}

/** Members that no search tells apart. */
export interface MemberGroup {
  attribute: string;
  members: Member[];
  /** Whether a search tells a value with all of them from one with only some. */
  countsAll: boolean;
}

/** How many of a group's members a value contains. Unless the group `countsAll`, all of them are `SOME` too. */
export const [NONE, SOME, ALL] = [0, 1, 2];

export function recogniseSearch(
  operator: string,
  constant: Json,
  position: number,
): Omit<Search, "attribute" | "rule"> | undefined {
  if (operator === "in") {
    return position === 1 && isPart(constant) ? { place: "inside", parts: [constant], needs: "any" } : undefined;
  }
  if (position !== 0) return undefined;
  if ((operator === "starts_with" || operator === "ends_with") && typeof constant === "string") {
    return { place: operator === "starts_with" ? "start" : "end", parts: [constant], needs: "any" };
  }
  if (!operator.startsWith("contains_") || !Array.isArray(constant) || !constant.every(isPart)) return undefined;
  return { place: "list", parts: constant, needs: operator.slice("contains_".length) as Search["needs"] };
}

export function isPart(value: Json): value is Part {
  return typeof value === "string" || typeof value === "number";
}

export function contains(value: Json, { part, isLoose }: Member): boolean {
  if (typeof value === "string") return typeof part === "string" && value.includes(part);
  if (!Array.isArray(value)) return false;
  return isLoose ? value.some((item) => isPart(item) && toNumber(item) === part) : value.includes(part);
}
