// As much of the API server as a set's object needs: server-side apply and plain writes, over atomic fields.
import { isDeepStrictEqual } from "node:util";
import {
  fieldsAt,
  fieldsFor,
  flagsPath,
  type LiveObject,
  union,
  without,
} from "../../provider/flag-set/live/managed-fields";
import type { Untyped } from "../support/run";

export class Conflict extends Error {}

const PULUMI = "pulumi-flagd-test";

const valueAt = (object: Untyped, path: string[]) => path.reduce((value, step) => value?.[step], object);

function pathsOf(...objects: LiveObject[]): string[][] {
  const inMap = (map: "labels" | "annotations") =>
    [...new Set(objects.flatMap(({ metadata }) => Object.keys(metadata[map] ?? {})))].map((key) => [
      "metadata",
      map,
      key,
    ]);
  return [flagsPath(objects[0]!), ...inMap("labels"), ...inMap("annotations")];
}

/** The writer gets each field that it changes, and the others lose it. */
export function put(live: LiveObject, given: LiveObject, manager: string, operation = "Update"): LiveObject {
  const object = structuredClone(given);
  const entries = object.metadata.managedFields ?? [];
  if (!entries.some((entry) => entry.manager === manager)) entries.push({ manager, operation, fieldsV1: {} });
  for (const path of pathsOf(live, object)) {
    if (isDeepStrictEqual(valueAt(live, path), valueAt(object, path))) continue;
    for (const entry of entries) {
      const gets = entry.manager === manager && valueAt(object, path) !== undefined;
      entry.fieldsV1 = gets ? union(entry.fieldsV1, fieldsFor(path)) : without(entry.fieldsV1, path);
    }
  }
  object.metadata.managedFields = entries.filter(({ fieldsV1 }) => Object.keys(fieldsV1!).length > 0);
  object.metadata.resourceVersion = String(Number(live.metadata.resourceVersion) + 1);
  return object;
}

/** A Patch's apply. An equal value is shared, another's field conflicts, and a field that nobody keeps is removed. */
export function apply(live: LiveObject, manifest: LiveObject): LiveObject {
  const { annotations = {} } = manifest.metadata;
  const object: Untyped = structuredClone(live);
  const entries = live.metadata.managedFields ?? [];
  const others = entries.filter(({ manager }) => manager !== PULUMI);
  let fieldsV1 = {};
  for (const path of pathsOf(live, manifest)) {
    const [value, owner] = [valueAt(manifest, path), others.find((entry) => fieldsAt(entry, path))];
    const parent = path.slice(0, -1).reduce((node, step) => (node[step] ??= {}), object);
    if (value === undefined) {
      if (!owner) delete parent[path.at(-1)!];
      continue;
    }
    const isChanged = !isDeepStrictEqual(value, valueAt(live, path));
    if (isChanged && owner && annotations["pulumi.com/patchForce"] !== "true") throw new Conflict(owner.manager);
    parent[path.at(-1)!] = value;
    fieldsV1 = union(fieldsV1, fieldsFor(path));
  }
  object.metadata.managedFields = [...others, { manager: PULUMI, operation: "Apply", fieldsV1 }];
  return put(live, object, PULUMI, "Apply");
}
