/** Waits until the pods that read a set's object serve it. */
import type { ObjectReference } from "../flag-set/delivered";
import { documentOf, type LiveObject } from "../flag-set/live/managed-fields";
import { MANAGED_BY } from "../core/metadata";
import { isSameJson } from "../base/json";
import { Fleet, type Straggler } from "./fleet";
import { hasReason, type Kubectl } from "./kubectl";
import { referenceTo } from "./objects";
import { type Pod, sourcesOf } from "./pod-spec";
import { labelSelector, listPods, podsOf } from "./running-flagd";

export interface Readers {
  /** For a deployment's own set. */
  deployment?: { name: string; namespace: string };
  seconds: number;
}

/** Returns the pods that still do not when the time is up. */
export async function waitForServed(kubectl: Kubectl, object: LiveObject, readers: Readers): Promise<Straggler[]> {
  const uriIn = ({ spec, metadata }: Pod): string =>
    sourcesOf(spec, metadata.namespace)?.find((source) => isSameJson({ ...source.object }, { ...referenceTo(object) }))
      ?.uri ?? "";
  const list = async (): Promise<Pod[]> =>
    (
      await (readers.deployment ? podsOf(kubectl, readers.deployment) : podsThatMayRead(kubectl, referenceTo(object)))
    ).filter(uriIn);
  const fleet = new Fleet(kubectl, await list());
  try {
    const isMounted = object.kind === "ConfigMap" && !object.immutable;
    const expectation = { uriIn, document: documentOf(object) ?? {}, isMounted };
    return (await fleet.waitUntilServed(expectation, readers.seconds, list)).stragglers;
  } finally {
    fleet.close();
  }
}

/** A standalone set may be read by any pod of its namespace, sidecars included, and a FeatureFlag from others too. */
export async function podsThatMayRead(kubectl: Kubectl, { kind, namespace }: ObjectReference): Promise<Pod[]> {
  const unlessForbidden = (error: unknown): Pod[] => {
    if (hasReason(error, "Forbidden")) return [];
    throw error;
  };
  const [near, far] = await Promise.all([
    listPods(kubectl, [`--namespace=${namespace}`]),
    kind === "FeatureFlag"
      ? listPods(kubectl, ["--all-namespaces", labelSelector(MANAGED_BY)]).catch(unlessForbidden)
      : [],
  ]);
  return [...near, ...far.filter((pod) => pod.metadata.namespace !== namespace)];
}
