/**
 * An object that is registered as an empty shell and a Patch with its content. The provider replaces a changed
 * ConfigMap, and an ordinary update takes fields from kubectl's field manager. A Patch does neither.
 */
import * as pulumi from "@pulumi/pulumi";
import type { ChildObject } from "../core/child";
import { FIELD_MANAGER, withAnnotations } from "../core/metadata";
import { shortHash } from "../core/names";
import { peek, Veiled } from "../core/values";
import { isPulumi, type LiveObject } from "../flag-set/live/managed-fields";
import { createResource, type KubernetesResource } from "./kubernetes";
import { PROVIDER_INPUTS, settleOutput } from "./sdk-workarounds";

/** The provider tries for a minute to create an object of a kind that the cluster lacks. */
const SLOW_SECONDS = 10;

/** On the shell, the field manager of its Patch. */
const PATCH_MANAGER = "pulumi-flagd/field-manager";

/** What an import records of an object, and its shell would otherwise give up by being updated or replaced. */
const IMPORTED = [
  "binaryData",
  "immutable",
  ...["labels", "annotations", "ownerReferences", "finalizers"].map((field) => `metadata.${field}`),
];

export interface Position extends pulumi.CustomResourceOptions {
  parent: pulumi.Resource;
}

/** Returns the shell, the Patch, and the last of the resources. */
export async function registerPatched(
  object: ChildObject,
  name: string,
  { hooks, ...position }: Position,
  reachesCluster: boolean,
): Promise<Record<"shell" | "patch" | "last", KubernetesResource>> {
  const { manifest, options, adviceIfSlow } = object;
  const { apiVersion, kind } = manifest;
  const { parent } = position;
  const empty = {
    apiVersion,
    kind,
    metadata: { name: manifest.metadata.name, namespace: manifest.metadata.namespace },
  };
  // A refresh or an import puts the whole object into the outputs, where only a resource's own inputs count as secret.
  // Keys show in `managedFields`, and kubectl keeps a copy of everything in an annotation.
  const secretMetadata = object.secret ? ["metadata"] : [];
  const additionalSecretOutputs = ["data", "spec", ...secretMetadata, ...(object.secret ? [PROVIDER_INPUTS] : [])];

  // An adopted shell has `data` as an input, which a refresh keeps up to date. Merged into a secret, it becomes one.
  // On any other shell, the provider drops the empty map.
  const hidesData = object.secret && kind === "ConfigMap";
  const shellBody = {
    ...(reachesCluster ? withAnnotations(empty, { [PATCH_MANAGER]: stackManager() }) : empty),
    ...(hidesData && { data: Veiled.secret({}) }),
  };
  const ignoreChanges = [hidesData ? "data.*" : "data", ...IMPORTED];
  const shellOptions = { ...options, ...position, ignoreChanges, additionalSecretOutputs };
  const shell = createResource(kind, `${name}.shell`, shellBody, shellOptions);
  if (adviceIfSlow) void adviseIfSlow(shell, parent, `The ${kind} has not been created yet. ${adviceIfSlow}`);

  const stored = peek(await settleOutput(shell.metadata.apply((metadata) => metadata?.annotations))) ?? {};
  const planned = object.asStored?.(stored) ?? object;
  // A shell gets its annotation only when it is created, so a Patch that already has a random field manager keeps it.
  // With another, it would conflict with itself.
  const manager = stored[PATCH_MANAGER];
  const added = { ...(reachesCluster && object.clusterAnnotations), ...(manager && { [FIELD_MANAGER]: manager }) };
  const patchBody = Object.keys(added).length > 0 ? withAnnotations(planned.manifest, added) : planned.manifest;
  // Without `deletedWith`, giving up the fields of an object that was edited by hand fails a destroy.
  const relations = { parent, dependsOn: shell, deletedWith: shell };
  const patchOptions = { ...planned.options, ...relations, hooks, additionalSecretOutputs: secretMetadata };
  const patch = createResource(`${kind}Patch`, name, patchBody, patchOptions);
  if (position.import === undefined || kind === "ConfigMap") return { shell, patch, last: patch };

  // kubectl's field manager still co-owns what it applied, so a flag could be neither changed nor removed. One
  // ordinary update takes those fields from it and drops them, which leaves the Patch as their only field manager.
  const marked = withAnnotations(empty, { "pulumi-flagd/adopted": "true" });
  const takeover = { parent, dependsOn: patch, import: position.import, retainOnDelete: true, additionalSecretOutputs };
  return { shell, patch, last: createResource(kind, `${name}.takeover`, marked, takeover) };
}

/**
 * The provider names a Patch's field manager at random. If the CLI is killed during the create, that one stays on the
 * object and conflicts with the next. A stack's own name is the same at every try, and no other stack's.
 */
function stackManager(): string {
  return `pulumi-flagd-${shortHash(JSON.stringify([pulumi.getProject(), pulumi.getStack()]))}`;
}

/** An object of format version 1 names no stack. If it is another's, the write's conflicts still guard ours. */
export function isOfThisStack({ metadata }: LiveObject): boolean {
  const manager = metadata.annotations?.[PATCH_MANAGER];
  return manager === undefined ? (metadata.managedFields?.some(isPulumi) ?? false) : manager === stackManager();
}

async function adviseIfSlow(resource: pulumi.Resource, parent: pulumi.Resource, advice: string): Promise<void> {
  const settled = (of: pulumi.Resource): Promise<unknown> => settleOutput(of.urn).catch(() => undefined);
  if (pulumi.runtime.isDryRun()) return;
  await settled(parent);
  const timer = setTimeout(() => void pulumi.log.warn(advice, parent), SLOW_SECONDS * 1000).unref();
  await settled(resource);
  clearTimeout(timer);
}
