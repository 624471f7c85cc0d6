/** What `status`, `kill` and `release` share. */
import { describeStragglers } from "../cluster/fleet";
import type { Outcome } from "../cluster/kill-switch";
import { ClusterError, Kubectl } from "../cluster/kubectl";
import { findFlagd, type RunningFlagd } from "../cluster/running-flagd";
import { isDnsSubdomain } from "../core/names";
import { quote } from "../base/wording";
import { EXIT_OK, print, refuse, UsageError } from "./command";

export const CLUSTER_OPTIONS = {
  namespace: { type: "string", short: "n" },
  "kube-context": { type: "string" },
  kubeconfig: { type: "string" },
} as const;

export const EDIT_OPTIONS = {
  ...CLUSTER_OPTIONS,
  set: { type: "string" },
  timeout: { type: "string", default: "15" },
} as const;

type ClusterValues = Partial<Record<keyof typeof CLUSTER_OPTIONS, string>>;

/** Finds the Deployment, and prints a fault of the cluster's as an error. */
export async function onFlagd(
  name: string,
  values: ClusterValues,
  work: (kubectl: Kubectl, flagd: RunningFlagd) => Promise<number>,
): Promise<number> {
  if (!isDnsSubdomain(name)) throw new UsageError(`${quote(name)} is no name of a Deployment.`);
  const options = Object.entries({ context: values["kube-context"], kubeconfig: values.kubeconfig });
  const kubectl = new Kubectl(
    options.flatMap(([option, value]) => (value === undefined ? [] : `--${option}=${value}`)),
  );
  try {
    return await work(kubectl, await findFlagd(kubectl, name, values.namespace));
  } catch (error) {
    if (!(error instanceof ClusterError)) throw error;
    return refuse(error.message);
  }
}

export function readSeconds(text: string): number {
  const seconds = Number(text.replace(/s$/, ""));
  if (seconds > 0 && Number.isFinite(seconds)) return seconds;
  throw new UsageError(`--timeout takes a number of seconds, not ${quote(text)}.`);
}

/** `done` is a sentence without its full stop. */
export function printOutcome(done: string, { set, current, stragglers }: Outcome): number {
  const inSet = `${done} in the set ${quote(set.name)}`;
  const readyPods = current.length + stragglers.length;
  if (readyPods === 0) {
    return refuse(`${inSet}, but every ready pod stopped before it answered. A new pod starts with the change.`);
  }
  if (stragglers.length > 0) {
    return refuse(
      `${inSet}, but ${stragglers.length} of ${readyPods} ready pods do not serve that.${describeStragglers(stragglers)}\n` +
        "A later source may hold the same flag. If none does, read those pods' logs, or delete them: a new pod starts with the change.",
    );
  }
  const pods = readyPods === 1 ? "The ready pod serves" : `All ${readyPods} ready pods serve`;
  print(`${inSet}. ${pods} that.\n`);
  return EXIT_OK;
}
