/** Reads and writes the objects of flag sets. */
import { CONFIG_MAP, documentIn, FEATURE_FLAG, FLAGS_KEY } from "../children/flag-set/delivered";
import type { LiveObject } from "../children/flag-set/managed-fields";
import { isObject, type JsonObject } from "../base/json";
import { hasReason, type Kubectl } from "./kubectl";
import type { ObjectReference } from "./pod-spec";

export function referenceTo({ kind, metadata: { namespace, name } }: LiveObject): ObjectReference {
  return { kind: kind as ObjectReference["kind"], namespace, name };
}

export function describeObject({ kind, namespace, name }: ObjectReference): string {
  return `${kind} ${namespace}/${name}`;
}

/** By its path, which spares kubectl the discovery of APIs, and keeps `managedFields`. */
export async function getObject(kubectl: Kubectl, reference: ObjectReference): Promise<LiveObject | undefined> {
  try {
    return JSON.parse(await kubectl.run(["get", `--raw=${pathOf(reference)}`])) as LiveObject;
  } catch (error) {
    if (hasReason(error, "NotFound")) return undefined;
    throw error;
  }
}

/** Fails with the reason `Conflict` if the object's `resourceVersion` is no longer the current one. */
export async function putObject(kubectl: Kubectl, object: LiveObject, manager: string): Promise<LiveObject> {
  const path = `${pathOf(referenceTo(object))}?fieldManager=${encodeURIComponent(manager)}`;
  const args = ["replace", `--raw=${path}`, "--filename=-", "--validate=false"];
  return JSON.parse(await kubectl.run(args, JSON.stringify(object))) as LiveObject;
}

/** Undefined where a hand edit has left no flag document. */
export function documentOf(object: LiveObject): JsonObject | undefined {
  if (object.kind === "ConfigMap" && object.data?.[FLAGS_KEY] === undefined) return undefined;
  try {
    const document: unknown = JSON.parse(documentIn(object));
    return isObject(document) && typeof document.flags === "object" && document.flags !== null ? document : undefined;
  } catch {
    return undefined;
  }
}

function pathOf({ kind, namespace, name }: ObjectReference): string {
  const [root, plural] =
    kind === "ConfigMap"
      ? [`api/${CONFIG_MAP.apiVersion}`, "configmaps"]
      : [`apis/${FEATURE_FLAG.apiVersion}`, "featureflags"];
  return `/${root}/namespaces/${encodeURIComponent(namespace)}/${plural}/${encodeURIComponent(name)}`;
}
