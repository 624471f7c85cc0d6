import { DEFAULT_FLAGD_VERSION } from "../../../../provider/flags";
import type { Json, JsonObject } from "../../../../provider/base/json";
import { formatText, judgeSets, type Time } from "../../../../provider/flags/compare";
import type { FlagDefinition } from "../../../../provider/flags/model";
import { rolloutRule, withFallback } from "../../../../provider/flags/rollout";

export const NOW = new Date("2027-01-01T00:00:00Z");

export const read = (name: string) => ({ var: name });
export const is = (name: string, value: Json) => ({ "==": [read(name), value] });
export const onIf = (condition: Json, then: Json = "on") => ({ if: [condition, then, null] });
export const rollout = (percent: number, ...by: Json[]) => ({
  fractional: [...by, ["on", percent], ["off", 100 - percent]],
});

export function flag(targeting?: Json, fields: Partial<FlagDefinition> = {}): FlagDefinition {
  return { state: "ENABLED", variants: { on: true, off: false }, defaultVariant: "off", targeting, ...fields };
}

export interface Options {
  versions?: [string, string];
  time?: Time;
  contexts?: JsonObject[];
}

export function judge(
  before: Record<string, FlagDefinition>,
  after: Record<string, FlagDefinition>,
  options: Options = {},
) {
  const { versions = [DEFAULT_FLAGD_VERSION, DEFAULT_FLAGD_VERSION], time = { from: NOW }, contexts } = options;
  const [oldSet, newSet] = [before, after].map((flags, index) => ({
    flags: Object.entries(flags).map(([key, definition]) => ({ key, definition })),
    flagdVersion: versions[index]!,
  }));
  return judgeSets(oldSet!, newSet!, { time, contexts });
}

/** The change of one flag, and the lines that are printed for it. */
export function compare(before: FlagDefinition, after: FlagDefinition, options?: Options) {
  const verdicts = judge({ f: before }, { f: after }, options);
  const lines = formatText(verdicts).split("\n").slice(1);
  return { ...verdicts[0]!.explain(), lines: lines.map((line) => line.slice("  f   ".length)) };
}

/** The rule of a rollout of "on", with a percentage from each moment on, for users to whom `rule` gives nothing. */
export function dated(steps: Record<string, number>, rule: Json = null): Json {
  const share = Object.entries(steps).map(([at, percent]) => ({ at: Date.parse(at) / 1000, percent }));
  return withFallback(rule, rolloutRule({ variant: "on", share: share.sort((a, b) => a.at - b.at) }, "off"));
}
