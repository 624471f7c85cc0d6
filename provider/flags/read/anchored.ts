import type { Json } from "../json";

const anchored = new WeakSet<object>();

export function markAnchored(value: object): void {
  anchored.add(value);
}

/** Whether the value had a YAML anchor, and so is a template for others rather than something misplaced. */
export function isAnchored(value: Json): boolean {
  return typeof value === "object" && value !== null && anchored.has(value);
}
