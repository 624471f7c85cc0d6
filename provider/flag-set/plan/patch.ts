/** Turns a planned write into the Patch that makes it. */
import type { JsonObject } from "../../base/json";
import type { Manifest } from "../../core/child";
import { PATCH_FORCE, type TextMap } from "../../core/metadata";
import { type Value, Veiled, within } from "../../core/values";
import { FLAGS_KEY } from "../delivered";
import type { FlagSetObject } from "../index";
import type { Carried } from "../live/kill-edits";
import { KILLS } from "../live/kills";
import type { NextSet } from "./served";
import type { Write } from "./writes";

/** `write` is absent where the object was not read. `isAsRecorded` then tells that the program has not changed it. */
export function asPlanned(
  object: FlagSetObject,
  set: NextSet,
  write: Write | undefined,
  isAsRecorded: boolean,
): FlagSetObject {
  const asStored = (annotations: Record<string, string>): FlagSetObject => {
    // A refresh has put the killed flags into the state, so Pulumi's own diff is not to be trusted.
    const hasStoredKills = Object.hasOwn(annotations, KILLS);
    const planned = write?.carried ? carrying(object, write.carried) : object;
    if (write ? write.isHeldBack : isAsRecorded && hasStoredKills) {
      return { ...planned, options: { ...planned.options, ignoreChanges: ["metadata", "data", "spec"] } };
    }
    if (!write?.isNeeded || !(write.carried || set.overwrites || hasStoredKills)) return planned;
    const metadata = { ...planned.manifest.metadata, resourceVersion: write.resourceVersion };
    return { ...planned, manifest: { ...planned.manifest, metadata } };
  };
  return object.style === "patched" ? { ...object, asStored } : object;
}

function carrying(object: FlagSetObject, { document, annotations }: Carried): FlagSetObject {
  const veil = <T>(value: T): Value<T> => (object.set.content instanceof Veiled ? Veiled.secret(value) : value);
  const added = Object.fromEntries(Object.entries(annotations).map(([key, text]) => [key, veil(text)]));
  const { metadata, ...rest } = object.manifest as Manifest;
  const content =
    object.set.delivery === "live"
      ? { spec: { flagSpec: veil(JSON.parse(document) as JsonObject) } }
      : { data: { [FLAGS_KEY]: veil(document) } };
  const all = within(metadata.annotations, (own): TextMap => ({ ...own, ...added, ...PATCH_FORCE }));
  const manifest = { ...rest, ...content, metadata: { ...metadata, annotations: all } };
  return { ...object, manifest: manifest as FlagSetObject["manifest"] };
}
