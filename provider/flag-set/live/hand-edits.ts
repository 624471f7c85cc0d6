/** Kills and hand edits, and the updates that would undo them. */
import type { ManagedFields } from "../../core/child";
import { peek, type Value } from "../../core/values";
import type { Finding } from "../../base/finding";
import { isObject, type JsonObject } from "../../base/json";
import { quote, quoteAll } from "../../base/wording";
import type { Delivery } from "../arguments";
import type { DeliveredSet } from "../plan/changes";
import type { CheckedFlagSet } from "../check";
import { CONFIG_MAP, deliveredFlags, documentFor, documentIn, FEATURE_FLAG } from "../delivered";
import { CHECKSUM, checksumOf, describeKill, type Kill, killRecordOf, killsOf } from "./kills";
import { fieldsAt, flagsPath, isKill, isPulumi, type LiveObject, ownedPart, ownersOf } from "./managed-fields";

export interface HandEdits {
  /** The field managers that own a part of the flags, other than Pulumi's and a kill's. */
  managers: string[];
  /** Whether a FeatureFlag has lost something that Pulumi delivered. A deletion leaves no field manager. */
  hasLoss: boolean;
}

/** `applied` is the manifest that Pulumi last applied, for a FeatureFlag of format version 1, which has no checksum. */
export function handEditsOf(object: LiveObject, applied?: Pick<LiveObject, "spec">): HandEdits {
  const path = flagsPath(object);
  const owners = ownersOf(object, path);
  const record = killRecordOf(object);
  const editors = [...owners, ...(record?.heir ? [record.heir] : [])].filter(
    (each) => !isPulumi(each) && !isKill(each),
  );
  const [flagSpec, appliedSpec] = [object.spec?.flagSpec, applied?.spec?.flagSpec];
  const checksum = object.metadata.annotations?.[CHECKSUM] ?? (appliedSpec ? checksumOf(appliedSpec) : undefined);
  const isIntact = (fields: JsonObject = {}): boolean => checksumOf(ownedPart(flagSpec ?? {}, fields)) === checksum;
  // A flag that was only added by hand is not among Pulumi's fields.
  const hasLoss =
    isObject(flagSpec) &&
    checksum !== undefined &&
    !isIntact() &&
    !owners.some((owner) => isPulumi(owner) && isIntact(fieldsAt(owner, path)));
  return { managers: [...new Set(editors.map(({ manager }) => manager))], hasLoss };
}

/** What stands against writing the set's flags into its object. `deployment` is for the command that is named. */
export function reviewEdits(
  set: CheckedFlagSet,
  object: LiveObject,
  deployment?: string,
  applied?: Pick<LiveObject, "spec">,
): Finding[] {
  const content = peek(set.content);
  if (!content || documentIn(object) === documentFor(content)) return [];
  const kills = refuseKills(set, object, deployment);
  const { managers, hasLoss } = handEditsOf(object, applied);
  if (kills.length > 0 || peek(set.overwriteManualEdits) || set.adopt || (managers.length === 0 && !hasLoss)) {
    return kills;
  }
  const message = `${describeEdit(object, managers)} ${hasLoss ? "This update would undo that edit." : "An update that changes the same fields fails."} ${OVERWRITE}`;
  // Where a field manager owns the edit, the API server has the last word, and the provider reports its conflict.
  const severity = hasLoss && object.metadata.managedFields?.some(isGranular) ? "error" : "warning";
  return [{ severity, code: "manual-edit-conflict", path: set.path, message }];
}

const OVERWRITE = "Put the edit into the program, and set overwriteManualEdits: true on the set for this update.";

function isGranular(entry: ManagedFields): boolean {
  return fieldsAt(entry, ["spec", "flagSpec", "flags"]) !== undefined;
}

function describeEdit({ kind, metadata }: LiveObject, managers: string[]): string {
  const conflict =
    managers.length > 0
      ? `a conflict with the field manager ${quoteAll(managers)}`
      : "a conflict, as a field was deleted";
  return `The flags in ${kind} ${metadata.namespace}/${metadata.name} were edited by hand: ${conflict}.`;
}

function refuseKills(set: CheckedFlagSet, object: LiveObject, deployment: string = "DEPLOYMENT"): Finding[] {
  return killsOf(object).map((kill) => {
    const isSecret = set.secretFlags === "all";
    const flag = !isSecret && /^\w[\w.-]*$/.test(kill.flag) ? kill.flag : "FLAG";
    const [key, variant] = isSecret ? ["FLAG", "VARIANT"] : [quote(kill.flag), quote(kill.variant)];
    const message =
      `${describeKillIn(set, kill)} This update conflicts with that kill. Either end it: pulumi-flagd release ${deployment} ${flag}. ` +
      `Or keep it, in an update that changes no other flag of the set: overrides: { ${key}: { forceVariant: ${variant} } }.`;
    return { severity: "error", code: "flag-killed", path: set.path, message };
  });
}

/** In a secret document, keys and variants are secret too, and a reason may name them. */
function describeKillIn({ secretFlags }: CheckedFlagSet, kill: Kill): string {
  if (secretFlags !== "all") return describeKill(kill);
  return `A secret flag was killed by ${kill.by} at ${kill.at}; pulumi-flagd status names it.`;
}

/** What decides a set's object. Its component records it. */
export interface Location {
  delivery: Delivery;
  name: string;
  /** Absent where it is left to the provider. */
  namespace?: Value<string>;
}

export function locationOf({ delivery, objectName, namespace }: CheckedFlagSet): Location {
  return { delivery, name: objectName, namespace };
}

/** The type of the object that the set is leaving, if that can hold a hand edit which is not to be overwritten. */
export function objectLeft(
  set: CheckedFlagSet,
  from: Partial<Location>,
  to: Location,
): typeof CONFIG_MAP | typeof FEATURE_FLAG | undefined {
  const stays = from.delivery === to.delivery && from.name === to.name && from.namespace === peek(to.namespace);
  if (stays || peek(set.overwriteManualEdits) || set.adopt) return undefined;
  return from.delivery === "reload" ? CONFIG_MAP : from.delivery === "live" ? FEATURE_FLAG : undefined;
}

/** The sets that the program no longer has, each with the `heir` that has its flags now, as after a rename. */
export function renamedSets(
  earlier: DeliveredSet[],
  sets: CheckedFlagSet[],
): { name: string; from: Location; heir: CheckedFlagSet }[] {
  return earlier.flatMap(({ name, object, document }) => {
    if (object === undefined || sets.some((set) => set.name === name)) return [];
    const keys = new Set(deliveredFlags(document).map(({ key }) => key));
    const heir = sets.findLast(({ content }) => peek(content)?.keys.some(({ key }) => keys.has(key)));
    const [delivery, namespace, objectName] = object.split("/") as [Delivery, string, string];
    return heir ? { name, from: { delivery, name: objectName, namespace: namespace || undefined }, heir } : [];
  });
}

/** A set that moves to another object leaves its kills and hand edits behind, with no field conflict to stop it. */
export function refuseToLeave(set: CheckedFlagSet, object: LiveObject): Finding[] {
  const kills = killsOf(object).map((kill): Finding => {
    const message = `${describeKillIn(set, kill)} This update moves the set to another object, which would undo that. First end the kill with pulumi-flagd release, or keep it with forceVariant.`;
    return { severity: "error", code: "flag-killed", path: set.path, message };
  });
  const { managers, hasLoss } = handEditsOf(object);
  if (kills.length > 0 || (managers.length === 0 && !hasLoss)) return kills;
  const message = `${describeEdit(object, managers)} This update moves the set to another object, which would undo that edit. ${OVERWRITE}`;
  return [{ severity: "error", code: "manual-edit-conflict", path: set.path, message }];
}
