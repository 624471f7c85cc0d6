/** What a kill and a release make of a set's object. */
import { deflateSync, inflateSync } from "node:zlib";
import { documentIn, FLAGS_KEY } from "../delivered";
import { CHECKSUM, checksumOf, guardPath, type Kill, type KillRecord, killRecordOf, KILLS } from "./kills";
import {
  documentOf,
  fieldsAt,
  fieldsFor,
  flagsPath,
  isKill,
  isPulumi,
  KILL_MANAGER,
  type LiveObject,
  ownersOf,
  union,
  without,
} from "./managed-fields";
import { editedText } from "../text";
import type { ManagedFields } from "../../core/child";
import { getOwn, isObject, type JsonObject } from "../../base/json";

/** What `forceVariant` changes. */
const FORCED_FIELDS = ["state", "defaultVariant", "targeting"];

/** All annotations of an object may hold 256 KiB, so a longer rule is deflated. */
const MOST_PLAIN_CHARACTERS = 16 * 1024;
const MOST_MANAGER_BYTES = 128;

export interface Write {
  object: LiveObject;
  manager: string;
}

/** A document that is a list may have several. */
export function entriesOf({ flags }: JsonObject, key: string): JsonObject[] {
  const found = Array.isArray(flags)
    ? flags.filter((flag) => isObject(flag) && flag.key === key)
    : [getOwn(flags as JsonObject, key)];
  return found.filter(isObject);
}

/** The flags become those that `forceVariant` would deliver. A second kill of a flag keeps the first's `earlier`. */
export function withKill(object: LiveObject, kill: Omit<Kill, "earlier">): Write {
  const document = documentOf(object)!;
  const entries = entriesOf(document, kill.flag);
  const record = recordFor(object, kill.flag);
  const earlier = record.kills.find(({ flag }) => flag === kill.flag)?.earlier ?? pack(entries.map(forcedFieldsOf));
  for (const entry of entries) replaceForced(entry, { state: "ENABLED", defaultVariant: kill.variant });
  const kills = [...record.kills.filter(({ flag }) => flag !== kill.flag), { ...kill, earlier }];
  return written(object, document, { ...record, kills });
}

/** After the last release the record stays, with no kills, until `restoreOwnership`. */
export function withoutKill(object: LiveObject, key: string): Write {
  const document = documentOf(object)!;
  const record = recordFor(object, key);
  const earlier = unpack(record.kills.find(({ flag }) => flag === key)?.earlier ?? []);
  entriesOf(document, key).forEach((entry, index) => replaceForced(entry, earlier[index] ?? forcedFieldsOf(entry)));
  return written(object, document, { ...record, kills: record.kills.filter(({ flag }) => flag !== key) });
}

/**
 * The object with no trace of kills that are over; undefined if it has none, or one still holds. This takes a write of
 * its own, since the API server gives every changed field to the writer, whatever `managedFields` says.
 */
export function restoreOwnership(object: LiveObject): Write | undefined {
  const record = killRecordOf(object);
  const { [KILLS]: text, ...annotations } = object.metadata.annotations ?? {};
  const isOver = record ? record.kills.length === 0 : ownersOf(object, guardPath(object)).some(isPulumi);
  if (text === undefined || !isOver) return undefined;

  const { ofKills, others } = split(object);
  const heir = record?.heir;
  const isHeir = ({ manager, operation }: ManagedFields): boolean =>
    manager === heir?.manager && operation === heir.operation;
  const inherited = [flagsPath(object), guardPath(object)].reduce<JsonObject>((all, path) => {
    const fields = fieldsAt({ manager: "", fieldsV1: ofKills }, path);
    return fields ? union(all, fieldsFor(path, fields)) : all;
  }, {});
  const entries =
    heir && !others.some(isHeir) ? [...others, { ...entryFor(object, heir.manager, {}), ...heir }] : others;
  const managedFields = entries.map((entry) =>
    isHeir(entry) ? { ...entry, fieldsV1: union(entry.fieldsV1, inherited) } : entry,
  );
  return { object: { ...object, metadata: { ...object.metadata, annotations, managedFields } }, manager: KILL_MANAGER };
}

/**
 * `restoreOwnership`, where the program now delivers what the kills wrote. After a refresh, Pulumi sees no change in that and
 * writes nothing. A kill that changed nothing matches any program, and holds.
 */
export function takenOver(object: LiveObject, delivered: string): Write | undefined {
  const record = killRecordOf(object);
  const madeAChange = ({ flag }: Kill): boolean => documentIn(withoutKill(object, flag).object) !== delivered;
  if (documentIn(object) !== delivered || !record?.kills.some(madeAChange)) return restoreOwnership(object);
  const annotations = { ...object.metadata.annotations, [KILLS]: JSON.stringify({ ...record, kills: [] }) };
  return restoreOwnership({ ...object, metadata: { ...object.metadata, annotations } });
}

/** A hand edit of the same fields, before or after a kill, must still conflict with Pulumi after the release. */
function recordFor(object: LiveObject, key: string): KillRecord {
  const record = killRecordOf(object) ?? {
    kills: [],
    checksum: object.kind === "FeatureFlag" ? object.metadata.annotations?.[CHECKSUM] : undefined,
  };
  const owners = ownersOf(object, flagsPath(object)).filter((owner) => {
    const ofEach = fieldsAt(owner, [...flagsPath(object), "flags"]);
    return !isKill(owner) && (!ofEach || `f:${key}` in ofEach);
  });
  const heir = owners.find((owner) => !isPulumi(owner)) ?? record.heir ?? owners[0];
  return { ...record, heir: heir && { manager: heir.manager, operation: heir.operation } };
}

function written(object: LiveObject, document: JsonObject, record: KillRecord): Write {
  const annotations: Record<string, string> = { ...object.metadata.annotations, [KILLS]: JSON.stringify(record) };
  if (object.kind === "FeatureFlag") {
    const checksum = record.kills.length > 0 ? checksumOf(document) : record.checksum;
    if (checksum === undefined) delete annotations[CHECKSUM];
    else annotations[CHECKSUM] = checksum;
  }
  // The guard is taken even where its value stays, as when the flag gave that variant already.
  const [guard, manager] = [guardPath(object), managerFor(record.kills)];
  const { ofKills, others } = split(object);
  const managedFields = [
    ...others.map((entry) => ({ ...entry, fieldsV1: without(entry.fieldsV1, guard) })),
    entryFor(object, manager, union(ofKills, fieldsFor(guard))),
  ];
  const content =
    object.kind === "ConfigMap"
      ? { data: { ...object.data, [FLAGS_KEY]: editedText(document) } }
      : { spec: { ...object.spec, flagSpec: document } };
  return { object: { ...object, ...content, metadata: { ...object.metadata, annotations, managedFields } }, manager };
}

function split({ metadata: { managedFields = [] } }: LiveObject): { ofKills: JsonObject; others: ManagedFields[] } {
  const ofKills = managedFields.filter(isKill).reduce<JsonObject>((all, { fieldsV1 }) => union(all, fieldsV1), {});
  return { ofKills, others: managedFields.filter((entry) => !isKill(entry)) };
}

function entryFor({ apiVersion }: LiveObject, manager: string, fieldsV1: JsonObject): ManagedFields {
  return { manager, operation: "Update", apiVersion, fieldsType: "FieldsV1", fieldsV1 };
}

/** A field conflict quotes this name, so it explains itself where an update has no kubectl to read the record with. */
function managerFor(kills: Kill[]): string {
  const [first, ...rest] = kills;
  if (!first) return KILL_MANAGER;
  const [start, end] = [`${KILL_MANAGER}: `, "; pulumi-flagd release or forceVariant"];
  const about = `${first.flag}${rest.length > 0 ? ` (+${rest.length})` : ""} by ${first.by}${first.reason ? `, ${first.reason}` : ""}`;
  return start + about.replace(/[^ -~]/g, "?").slice(0, MOST_MANAGER_BYTES - start.length - end.length) + end;
}

function forcedFieldsOf(entry: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(entry).filter(([field]) => FORCED_FIELDS.includes(field)));
}

function replaceForced(entry: JsonObject, fields: JsonObject): void {
  for (const field of FORCED_FIELDS) delete entry[field];
  Object.assign(entry, fields);
}

function pack(earlier: JsonObject[]): Kill["earlier"] {
  const text = JSON.stringify(earlier);
  return text.length > MOST_PLAIN_CHARACTERS ? deflateSync(text).toString("base64") : earlier;
}

function unpack(earlier: Kill["earlier"]): JsonObject[] {
  return typeof earlier === "string"
    ? (JSON.parse(String(inflateSync(Buffer.from(earlier, "base64")))) as [])
    : earlier;
}
