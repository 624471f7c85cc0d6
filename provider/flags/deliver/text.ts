import { canonicalJson } from "../json";
import type { CheckedFlag, CheckedSet } from "../model";
import { escapeGarbled } from "./provider-faults";

/**
 * What flagd reads: compact JSON with sorted keys and one flag on each line, so that equal flags give equal bytes
 * and a diff shows the flags that changed.
 */
export function deliveredText({ flags, metadata }: CheckedSet): string {
  const sorted = flags.toSorted(byIdentity);
  // Only the list form can hold one key in several flag sets.
  const isList = sorted.some((flag, index) => flag.key === sorted[index - 1]?.key);
  const lines = sorted.map(({ key, definition }) =>
    isList ? canonicalJson({ ...definition, key }) : `${JSON.stringify(key)}:${canonicalJson(definition)}`,
  );
  const body = lines.length === 0 ? "" : `\n${lines.join(",\n")}\n`;
  const rest = Object.keys(metadata).length === 0 ? "" : `,"metadata":${canonicalJson(metadata)}`;
  return escapeGarbled(`{"flags":${isList ? `[${body}]` : `{${body}}`}${rest}}\n`);
}

function byIdentity(a: CheckedFlag, b: CheckedFlag): number {
  if (a.key !== b.key) return a.key < b.key ? -1 : 1;
  return (a.flagSetId ?? "") < (b.flagSetId ?? "") ? -1 : 1;
}
