/** Finds a Deployment of flagd, its pods and its sets. */
import type { Delivery } from "../flag-set/arguments";
import type { ObjectReference } from "../flag-set/delivered";
import type { LiveObject } from "../flag-set/live/managed-fields";
import { MANAGED_BY, selectorLabels } from "../core/metadata";
import { closest } from "../base/suggest";
import { quote } from "../base/wording";
import { ClusterError, hasReason, type Kubectl } from "./kubectl";
import { getObject } from "./objects";
import { isLiveFlagd, type Pod, type PodSource, type PodSpec, sourcesOf } from "./pod-spec";

export interface RunningFlagd {
  name: string;
  namespace: string;
  pods: Pod[];
  sources: PodSource[];
}

export interface RunningSet {
  name: string;
  delivery: Delivery;
  uri: string;
  object: LiveObject;
}

export interface Sources {
  /** A later one wins. */
  sets: RunningSet[];
  /** The URIs of what is no set of this package's. */
  outside: string[];
  /** What flagd is told to read, and the cluster lacks. */
  missing: ObjectReference[];
}

interface Deployment {
  metadata: { name: string; namespace: string };
  spec: { template: { spec: PodSpec } };
}

export function labelSelector(labels: Record<string, string>): string {
  return `--selector=${Object.entries(labels)
    .map((label) => label.join("="))
    .join(",")}`;
}

export async function listPods(kubectl: Kubectl, filters: string[]): Promise<Pod[]> {
  return (await kubectl.get<{ items: Pod[] }>(["pods", ...filters])).items.filter(isLiveFlagd);
}

export function podsOf(kubectl: Kubectl, { name, namespace }: { name: string; namespace?: string }): Promise<Pod[]> {
  return listPods(kubectl, [...inNamespace(namespace), labelSelector(selectorLabels(name))]);
}

function inNamespace(namespace: string | undefined): string[] {
  return namespace === undefined ? [] : [`--namespace=${namespace}`];
}

export async function findFlagd(kubectl: Kubectl, name: string, given: string | undefined): Promise<RunningFlagd> {
  const scope = inNamespace(given);
  const pods = podsOf(kubectl, { name, namespace: given });
  // The Deployment's own fault says more.
  pods.catch(() => undefined);
  const { metadata, spec } = await kubectl
    .get<Deployment>([`deployments.apps/${name}`, ...scope])
    .catch(async (error: unknown) => {
      throw hasReason(error, "NotFound") ? await noSuchDeployment(kubectl, name, scope, given) : error;
    });
  const sources = sourcesOf(spec.template.spec, metadata.namespace);
  if (!sources) {
    throw new ClusterError(
      `The Deployment ${quote(name)} runs no flagd that pulumi-flagd made. Name a FlagdDeployment's.`,
    );
  }
  return { name, namespace: metadata.namespace, pods: await pods, sources };
}

async function noSuchDeployment(kubectl: Kubectl, name: string, scope: string[], given?: string): Promise<Error> {
  const { items } = await kubectl
    .get<{ items: Deployment[] }>(["deployments.apps", ...scope])
    .catch(() => ({ items: [] }));
  const meant = closest(
    name,
    items.map(({ metadata }) => metadata.name),
  );
  const place = given === undefined ? "the kubeconfig's namespace" : `the namespace ${quote(given)}`;
  const remedy = meant ? `Did you mean ${quote(meant)}?` : "Check the name, --namespace and --kube-context.";
  return new ClusterError(`There is no Deployment ${quote(name)} in ${place}. ${remedy}`);
}

export async function readSources(kubectl: Kubectl, flagd: RunningFlagd): Promise<Sources> {
  const found: Sources = { sets: [], outside: [], missing: [] };
  const objects = await Promise.all(flagd.sources.map(async ({ object }) => object && getObject(kubectl, object)));
  for (const [index, { uri, object: reference, setName }] of flagd.sources.entries()) {
    const object = objects[index];
    if (reference && !object) found.missing.push(reference);
    else if (!object || !hasLabels(object, MANAGED_BY)) found.outside.push(uri);
    else {
      const isOwn = hasLabels(object, selectorLabels(flagd.name)) && object.metadata.name.startsWith(`${flagd.name}-`);
      const name = setName ?? object.metadata.name.slice(isOwn ? flagd.name.length + 1 : 0);
      const delivery = object.kind === "FeatureFlag" ? "live" : object.immutable ? "rollout" : "reload";
      found.sets.push({ name, delivery, uri, object });
    }
  }
  return found;
}

function hasLabels({ metadata }: LiveObject, labels: Record<string, string>): boolean {
  return Object.entries(labels).every(([key, value]) => metadata.labels?.[key] === value);
}
