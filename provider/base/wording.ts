import type { Json } from "./json";
import { closest } from "./suggest";

const MAX_QUOTED = 80;
const MAX_LISTED = 8;

/** A value as JSON on one line, cut short when it is long. */
export function quote(value: Json | undefined): string {
  const text = JSON.stringify(value) ?? "nothing";
  return text.length > MAX_QUOTED ? `${text.slice(0, MAX_QUOTED)}…` : text;
}

export function quoteAll(names: readonly string[]): string {
  const shown = names.slice(0, MAX_LISTED).map(quote).join(", ");
  return names.length > MAX_LISTED ? `${shown} and ${names.length - MAX_LISTED} more` : shown;
}

/** The mend for a name that is not among `names`: the near one, or else the choice. */
export function chooseFrom(word: string, names: readonly string[]): string {
  if (names.length === 0) return "There are none yet: add it.";
  // Thousands of wrong names, each searched for among thousands, would take quadratic time.
  const near = names.length > 1000 ? undefined : closest(word, names);
  return near === undefined ? `Use one of ${quoteAll(names)}.` : `Did you mean ${quote(near)}?`;
}
