/** Finds out that a program asks for in-process evaluation. */
import type { DaemonSettings } from "../daemon/arguments";
import { versionOf } from "../daemon/version";
import { warnOfInProcessSplits } from "../flag-set/in-process";
import type { Finding } from "../base/finding";
import { setsAmongSources } from "./known-sets";
import { isPlugin } from "./sdk-workarounds";

/** For a flagd whose flags go to in-process clients, as the argument or output at `path` asks. */
export function inProcessFindings(path: string, settings: DaemonSettings): Finding[] {
  const sets = [...setsAmongSources(settings), ...settings.sets];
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
