/** Reads and writes the objects of flag sets. */
import { CONFIG_MAP, FEATURE_FLAG, type ObjectReference } from "../flag-set/delivered";
import type { LiveObject } from "../flag-set/live/managed-fields";
import { hasReason, type Kubectl } from "./kubectl";

export function referenceTo({ kind, metadata: { namespace, name } }: LiveObject): ObjectReference {
  return { kind: kind as ObjectReference["kind"], namespace, name };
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

function pathOf({ kind, namespace, name }: ObjectReference): string {
  const [root, plural] =
    kind === "ConfigMap"
      ? [`api/${CONFIG_MAP.apiVersion}`, "configmaps"]
      : [`apis/${FEATURE_FLAG.apiVersion}`, "featureflags"];
  return `/${root}/namespaces/${encodeURIComponent(namespace)}/${plural}/${encodeURIComponent(name)}`;
}
