import { distance } from "fastest-levenshtein";

/** The candidate that `word` is most likely a typo for, or undefined when none is near. Case is ignored. */
export function closest(word: string, candidates: Iterable<string>): string | undefined {
  const lower = word.toLowerCase();
  const allowed = Math.max(1, Math.floor(lower.length / 3));
  let best: string | undefined;
  let bestScore = Infinity;
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - word.length) > allowed) continue;
    const other = candidate.toLowerCase();
    const edits = editsBetween(lower, other);
    // Among equals, prefer the one that was cut short or run on: "of" is "off" rather than "on".
    const score = edits + (other.startsWith(lower) || lower.startsWith(other) ? 0 : 0.5);
    if (edits <= allowed && score < bestScore) [best, bestScore] = [candidate, score];
  }
  return best;
}

/** `Did you mean "name"?`, or else `otherwise`, which by default lists the names. */
export function suggest(word: string, names: string[], otherwise: string = `Use one of: ${names.join(", ")}.`): string {
  const meant = closest(word, names);
  return meant ? `Did you mean "${meant}"?` : otherwise;
}

/** Levenshtein distance, but two swapped neighbours ("stael") count as the single typo that they are. */
export function editsBetween(a: string, b: string): number {
  const edits = distance(a, b);
  if (edits !== 2 || a.length !== b.length) return edits;
  let at = 0;
  while (a[at] === b[at]) at++;
  return a[at] === b[at + 1] && a[at + 1] === b[at] && a.slice(at + 2) === b.slice(at + 2) ? 1 : 2;
}

/** A name in lower case, and without the punctuation that people vary. */
export function bare(name: string): string {
  return name.toLowerCase().replace(/[$_\s-]/g, "");
}
