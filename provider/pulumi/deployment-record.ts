/** What a FlagdDeployment knows of its last update, and what it leaves for the next. */
import type * as pulumi from "@pulumi/pulumi";
import { imageOf, versionOf } from "../daemon/version";
import { fieldHashesOf } from "../children/dry-run";
import type { Delivered } from "../flag-set/plan/changes";
import type { Settings } from "../children/settings";
import { shortHash } from "../core/names";
import { peek, type Value } from "../core/values";
import { canonicalJson, type Json } from "../base/json";
import { type LastUpdate, storedOutputs, veiledLike } from "./last-update";
import { settleOutput } from "./sdk-workarounds";
import { storedDeployment } from "./stored-children";

export async function lastUpdateOf(
  component: pulumi.Resource,
  settings: Settings,
): Promise<Value<LastUpdate> | undefined> {
  const { record, wasDeployed } = await storedOutputs(component);
  return record ?? (wasDeployed ? storedDeployment(component, settings) : undefined);
}

/** The record of this update, once the Deployment is done. It stays as it was if `--target` left the Deployment out. */
export async function recordOf(
  settings: Settings,
  delivered: Delivered,
  deployment: pulumi.Resource,
  last: Value<LastUpdate> | undefined,
): Promise<Value<LastUpdate> | undefined> {
  const spec = peek(await settleOutput(Reflect.get(deployment, "spec") as pulumi.Output<{ template: Json }>));
  if (!spec?.template) return last;
  const image = imageOf(settings);
  const mounted = settings.sets.map(({ name, delivery, content }) => [
    name,
    delivery,
    delivery === "rollout" && peek(content)?.text,
  ]);
  const pods = {
    asked: shortHash(JSON.stringify([peek(image), mounted])),
    applied: shortHash(canonicalJson(spec.template)),
  };
  const earlier = peek(last)?.pods;
  if (earlier && earlier.asked !== pods.asked && earlier.applied === pods.applied) return last;

  const record = { ...delivered, pods, fieldHashes: await fieldHashesOf(settings) };
  return veiledLike(record, image, versionOf(settings), ...settings.sets.map(({ content }) => content));
}
