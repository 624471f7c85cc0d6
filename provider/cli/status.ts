import { describeKill } from "../flag-set/live/kills";
import { type PodStatus, readStatus, type SetStatus, type Status } from "../cluster/status";
import { quoteAll } from "../base/wording";
import { CLUSTER_OPTIONS, onFlagd } from "./cluster-command";
import { EXIT_BAD_INPUT, EXIT_OK, oneOf, parseCall, print, UsageError } from "./command";

export function run(argv: string[]): Promise<number> {
  const { values, positionals } = parseCall(argv, { ...CLUSTER_OPTIONS, format: { type: "string", default: "text" } });
  const [name, surplus] = positionals;
  if (name === undefined || surplus !== undefined) throw new UsageError("Name one Deployment.");
  const format = oneOf("format", values.format, ["text", "json"]);

  return onFlagd(name, values, async (kubectl, flagd) => {
    const status = await readStatus(kubectl, flagd);
    print(`${format === "json" ? JSON.stringify(status, null, 2) : statusLines(status).join("\n")}\n`);
    return status.current ? EXIT_OK : EXIT_BAD_INPUT;
  });
}

function statusLines({ name, namespace, current, sets, outsideSources, missingObjects, pods }: Status): string[] {
  const hasReadyPod = pods.some(({ state }) => state !== "not-ready");
  const verdict = current
    ? "every ready pod serves the current flags"
    : hasReadyPod
      ? "NOT every ready pod serves the current flags"
      : "no ready pod";
  return [
    `${namespace}/${name}: ${verdict}`,
    ...sets.flatMap(setLines),
    ...outsideSources.map((uri) => `source ${uri}: outside, not compared`),
    ...missingObjects.map((object) => `source ${object}: does not exist`),
    ...pods.map((pod) => `pod ${pod.name}: ${podText(pod)}`),
  ];
}

const count = (flags: number = 0): string => `${flags} ${flags === 1 ? "flag" : "flags"}`;

function setLines({ name, delivery, object, flags, kills, handEdits }: SetStatus): string[] {
  const editors = handEdits?.managers.length ? `field manager ${quoteAll(handEdits.managers)}` : "a field was deleted";
  return [
    `set ${name}: ${flags === null ? "no valid JSON" : count(flags)}, ${delivery}, ${object}`,
    ...kills.map((kill) => `  ${describeKill(kill)}`),
    ...(handEdits ? [`  Edited by hand: ${editors}.`] : []),
  ];
}

function podText({ state, flags, stale = {}, error }: PodStatus): string {
  const behind = Object.entries(stale).map(([set, keys]) => `${quoteAll(keys)} of the set ${set}`);
  return {
    current: `current, ${count(flags)}`,
    stale: `stale: ${behind.join("; ")}`,
    "no-flags": "Ready, but has loaded no flags. Read its log",
    "not-ready": "not ready",
    unreachable: `cannot be asked: ${error}`,
  }[state];
}
