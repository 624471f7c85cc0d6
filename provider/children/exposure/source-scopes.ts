/** The scope checks again, once the sets among a deployment's `sources` have been seen. */
import { type Finding, isError } from "../../base/finding";
import { Cursor } from "../../core/cursor";
import { parseRecord } from "../../core/values";
import { deliveredFlags } from "../../flag-set/delivered";
import { flagSetIdIn } from "../../flags/model";
import type { Json } from "../../base/json";
import { type ExposedSettings, exposureArguments } from "./list";
import { checkScope, type ScopedSet, type ScopeSettings } from "./scope";

export function checkScopesWith(settings: ExposedSettings & ScopeSettings, sources: ScopedSet[]): Finding[] {
  if (sources.length === 0) return [];
  const findings: Finding[] = [];
  const args = Cursor.root(settings, findings);
  const blocks = exposureArguments(args).flatMap((each) => [each.at("ingress"), each.at("gatewayApiRoutes")]);
  for (const block of blocks.filter(({ value }) => value?.enabled)) {
    checkScope(block, args, settings, [...sources, ...settings.sets]);
  }
  return findings.filter(isError);
}

/** Another component's set, from its object. Whether its flags are a secret cannot be told. */
export function scopedSetOf(name: string, document: string): ScopedSet {
  const flagSetId = flagSetIdIn(parseRecord(document)?.metadata as Json | undefined);
  return { name, content: { flagSetId, keys: deliveredFlags(document) }, secretFlags: "all" };
}
