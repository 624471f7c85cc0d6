/** Finds out that a program asks for in-process evaluation, and of which sets. */
import type { DaemonSettings } from "../daemon/arguments";
import { versionOf } from "../daemon/version";
import type { CheckedFlagSet } from "../flag-set/check";
import { warnOfInProcessSplits } from "../flag-set/in-process";
import { peek } from "../core/values";
import type { Finding } from "../base/finding";
import { currentRun, isPlugin } from "./sdk-workarounds";

/** A source names a FlagSet only by its object, so each run remembers its FlagSets. */
const setsOfRun = new WeakMap<object, CheckedFlagSet[]>();

export function rememberSet(set: CheckedFlagSet): void {
  setsOfRun.set(currentRun(), [...(setsOfRun.get(currentRun()) ?? []), set]);
}

/** For a flagd whose flags go to in-process clients, as the argument or output at `path` asks. */
export function inProcessFindings(path: string, settings: DaemonSettings): Finding[] {
  const isSource = ({ delivery, objectName }: CheckedFlagSet): boolean =>
    (settings.sources ?? []).some(
      (source) => peek((delivery === "live" ? source.featureFlag : source.configMap)?.name) === objectName,
    );
  const sets = [...(setsOfRun.get(currentRun())?.filter(isSource) ?? []), ...settings.sets];
  return warnOfInProcessSplits({ ...settings, path, sets, flagdVersion: versionOf(settings) });
}

/** Calls `notice` when the program first reads an output. The plugin reads them all, so there it never does. */
export function onFirstRead<T extends object>(component: T, output: keyof T, notice: () => void): void {
  if (isPlugin()) return;
  const value = component[output];
  const get = (): unknown => {
    Object.defineProperty(component, output, { value });
    notice();
    return value;
  };
  Object.defineProperty(component, output, { get });
}
