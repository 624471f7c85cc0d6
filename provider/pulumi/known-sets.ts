/** The FlagSets that this run of the program has made. */
import { peek } from "../core/values";
import type { DaemonSettings } from "../daemon/arguments";
import type { CheckedFlagSet } from "../flag-set/check";
import { currentRun } from "./sdk-workarounds";

/** A source names a FlagSet only by its object, so each run remembers its FlagSets. */
const setsOfRun = new WeakMap<object, CheckedFlagSet[]>();

export function rememberSet(set: CheckedFlagSet): void {
  setsOfRun.set(currentRun(), [...(setsOfRun.get(currentRun()) ?? []), set]);
}

/** The FlagSets of this program that are among `sources`. */
export function setsAmongSources(settings: DaemonSettings): CheckedFlagSet[] {
  const isSource = ({ delivery, objectName }: CheckedFlagSet): boolean =>
    (settings.sources ?? []).some(
      (source) => peek((delivery === "live" ? source.featureFlag : source.configMap)?.name) === objectName,
    );
  return setsOfRun.get(currentRun())?.filter(isSource) ?? [];
}
