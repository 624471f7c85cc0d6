/**
 * A component keeps a record of its last successful update among its outputs. The engine keeps the outputs of a
 * component whose inputs are unchanged until it registers new ones, which it does once its children are done. Inputs
 * would not do: they are stored even when a child then fails.
 */
import * as pulumi from "@pulumi/pulumi";
import type { FieldHashes } from "../children/dry-run";
import type { Delivered } from "../flag-set/plan/changes";
import { peek, type Value, Veiled } from "../core/values";
import { hasEngine, settleOutput } from "./sdk-workarounds";

/** Pulumi leaves a key that starts with two underscores out of its diffs. */
export const LAST_UPDATE = "__lastUpdate";

export interface LastUpdate extends Delivered {
  fieldHashes?: FieldHashes;
  /** Hashes of the pods that the program asked for, and of those that the Deployment then had. */
  pods?: { asked: string; applied: string };
}

/** What the state holds of a component's outputs. Each has `namespace`, once an update of any release has succeeded. */
export async function storedOutputs(
  component: pulumi.Resource,
): Promise<{ record: Value<LastUpdate> | undefined; wasDeployed: boolean }> {
  const [record, namespace] = await readOutputs(component, [LAST_UPDATE, "namespace"]);
  return {
    record: peek(record) ? (record as Value<LastUpdate>) : undefined,
    wasDeployed: peek(namespace) !== undefined,
  };
}

/** Outputs of a registered resource, as the engine has them now. */
export async function readOutputs(resource: pulumi.Resource, keys: readonly string[]): Promise<unknown[]> {
  const urn = hasEngine() ? peek(await settleOutput(resource.urn)) : undefined;
  if (!urn) return [];
  const wanted = Object.fromEntries(keys.map((key) => [key, undefined]));
  const stored = new pulumi.ComponentResource("flagd:index:Stored", "stored", wanted, { urn });
  return Promise.all(keys.map((key) => settleOutput(Reflect.get(stored, key) as pulumi.Output<unknown>)));
}

/** `sources` are the values that the record was made from. */
export function veiledLike(record: LastUpdate, ...sources: unknown[]): Value<LastUpdate> {
  return sources.some((source) => source instanceof Veiled && source.secret) ? Veiled.secret(record) : record;
}
