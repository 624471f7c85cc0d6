/** Whether a flagd's pods serve what its sets hold. */
import type { Delivery } from "../flag-set/arguments";
import { handEditsOf } from "../flag-set/live/hand-edits";
import { type Kill, killsOf } from "../flag-set/live/kills";
import { describeObject } from "../flag-set/delivered";
import { documentOf } from "../flag-set/live/managed-fields";
import { flagsOf } from "./choose-set";
import { Fleet } from "./fleet";
import { hasReason, type Kubectl } from "./kubectl";
import { referenceTo } from "./objects";
import { isReady, type Pod } from "./pod-spec";
import { readSources, type RunningFlagd, type RunningSet } from "./running-flagd";

/** `status --format json` prints this. */
export interface Status {
  name: string;
  namespace: string;
  /** Whether there is a ready pod, and each serves what the sets hold. */
  current: boolean;
  sets: SetStatus[];
  outsideSources: string[];
  missingObjects: string[];
  pods: PodStatus[];
}

export interface SetStatus {
  name: string;
  delivery: Delivery;
  object: string;
  /** Null where a hand edit has left no JSON document. */
  flags: number | null;
  kills: Omit<Kill, "earlier">[];
  /** Null without any. A field that was only deleted has no manager. */
  handEdits: { managers: string[] } | null;
}

export interface PodStatus {
  name: string;
  state: "current" | "stale" | "no-flags" | "not-ready" | "unreachable";
  /** How many flags it serves, from all its sources. */
  flags?: number;
  /** By set, the flags that it does not serve as the set holds them. */
  stale?: Record<string, string[]>;
  error?: string;
}

export async function readStatus(kubectl: Kubectl, flagd: RunningFlagd): Promise<Status> {
  const fleet = new Fleet(kubectl, flagd.pods);
  try {
    const { sets, outside, missing } = await readSources(kubectl, flagd);
    const statuses = sets.map(setStatus);
    const mayBeEmpty = outside.length + missing.length === 0 && statuses.every(({ flags }) => flags === 0);
    const pods = await Promise.all(flagd.pods.map((pod) => podStatus(fleet, pod, sets, mayBeEmpty)));
    const isWhole = missing.length === 0 && statuses.every(({ flags }) => flags !== null);
    return {
      name: flagd.name,
      namespace: flagd.namespace,
      current:
        isWhole && fleet.ready.length > 0 && pods.every(({ state }) => state === "current" || state === "not-ready"),
      sets: statuses,
      outsideSources: outside,
      missingObjects: missing.map(describeObject),
      pods,
    };
  } finally {
    fleet.close();
  }
}

function setStatus({ name, delivery, object }: RunningSet): SetStatus {
  const { managers, hasLoss } = handEditsOf(object);
  return {
    name,
    delivery,
    object: describeObject(referenceTo(object)),
    flags: documentOf(object) ? flagsOf(object).length : null,
    kills: killsOf(object).map(({ earlier, ...kill }) => kill),
    handEdits: managers.length > 0 || hasLoss ? { managers } : null,
  };
}

async function podStatus(fleet: Fleet, pod: Pod, sets: RunningSet[], mayBeEmpty: boolean): Promise<PodStatus> {
  const { name } = pod.metadata;
  if (!isReady(pod)) return { name, state: "not-ready" };
  try {
    const flags = Object.keys(await fleet.fetchFlags(pod)).length;
    if (flags === 0 && !mayBeEmpty) return { name, state: "no-flags", flags };
    const compared = sets.map(async ({ name, uri, object }): Promise<[string, string[]]> => {
      const document = documentOf(object);
      return [name, document ? await fleet.staleIn(pod, { uriIn: () => uri, document, isMounted: false }) : []];
    });
    const stale = (await Promise.all(compared)).filter(([, keys]) => keys.length > 0);
    return stale.length > 0
      ? { name, state: "stale", flags, stale: Object.fromEntries(stale) }
      : { name, state: "current", flags };
  } catch (error) {
    if (hasReason(error, "Forbidden")) throw error;
    return { name, state: "unreachable", error: (error as Error).message };
  }
}
