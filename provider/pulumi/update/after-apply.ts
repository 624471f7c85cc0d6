/** What follows once the children of an update are applied. */
import * as pulumi from "@pulumi/pulumi";
import { settleKills } from "../../cluster/kill-switch";
import { referenceTo } from "../../cluster/objects";
import { layoutOf, type PodSpec } from "../../cluster/pod-spec";
import { InvalidArguments } from "../../core/arguments";
import { peek, type Value, Veiled } from "../../core/values";
import { KILLS } from "../../flag-set/live/kills";
import type { LiveObject } from "../../flag-set/live/managed-fields";
import { planUpdate } from "../../flag-set/plan";
import { servedAfter } from "../../flag-set/plan/applied";
import { inNamespace, isAsRecorded, isInPlace, setIn } from "../../flag-set/plan/served";
import type { FieldHashes } from "../../children/dry-run";
import type { Registered } from "../registrar";
import { hasEngine } from "../sdk-workarounds";
import { holdsSecret, type Planned } from "./planned";
import { clusterFault, withKubectl, withLiveObject } from "./provider-kubectl";
import { readObjects } from "./read-live";
import type { UpdateRecord } from "./record";
import { waitUntilServed } from "./wait-until-served";

export interface Placed {
  /** In the order of the request's. */
  sets: Registered[];
  /** The object that tells which namespace the provider chose. */
  home: Registered;
  deployment?: Registered;
  fieldHashes?: () => Promise<FieldHashes>;
}

/** Gives kills their field manager back, waits for the pods, and returns the record of this update. */
export async function afterApply(update: Planned, placed: Placed): Promise<Value<UpdateRecord> | undefined> {
  if (pulumi.runtime.isDryRun() || !hasEngine()) return undefined;
  const { request, settings } = update;
  const objects = await Promise.all(
    placed.sets.map(async (set, index) => {
      const object = await set.stored();
      await settle(update, index, object);
      return object;
    }),
  );
  const deployment = await placed.deployment?.stored();
  await refuseLateKills(update);
  await Promise.all(request.sets.map((set, index) => waitUntilServed(set, objects[index], deployment, settings)));

  const record = recordOf(
    update,
    objects,
    deployment,
    peek(await placed.home.namespace()) ?? "",
    await placed.fieldHashes?.(),
  );
  const isSecret = holdsSecret(request) || (update.stored.isSecret && record?.serial !== update.serial);
  return record && isSecret ? Veiled.secret(record) : record;
}

/** Where this fails, the kills still hold, and the next update or `pulumi-flagd release` does it. */
async function settle({ next, live, settings }: Planned, index: number, stored: LiveObject | undefined): Promise<void> {
  const seen = live.objects.get(next.sets[index]!.object);
  const uid = stored?.metadata.uid;
  if (!seen?.metadata.annotations?.[KILLS] || uid === undefined || live.kubectlFault !== undefined) return;
  await withLiveObject(settings, { ...referenceTo(seen), uid }, settleKills).catch(clusterFault);
}

/** A kill that came after the plan, to an object that the update leaves. Failing keeps Pulumi from deleting that. */
async function refuseLateKills({ previous, next, live, settings }: Planned): Promise<void> {
  const left = previous.sets.filter(
    (set) => isInPlace(set) && !setIn(next, set.object) && live.objects.has(set.object),
  );
  if (left.length === 0 || live.kubectlFault !== undefined) return;
  const ids = left.map(({ object }) => object);
  const fresh = await withKubectl(settings, (kubectl) => readObjects(kubectl, ids)).catch((error: unknown) => {
    clusterFault(error);
    return [];
  });
  const { findings } = planUpdate(previous, next, { ...live, objects: new Map([...live.objects, ...fresh]) });
  const refusals = findings.filter(({ code }) => code === "flag-killed");
  if (refusals.length > 0) throw new InvalidArguments(refusals);
}

function recordOf(
  { request, stored, previous, plan, serial, ...update }: Planned,
  objects: (LiveObject | undefined)[],
  deployment: LiveObject | undefined,
  namespace: string,
  fieldHashes: FieldHashes | undefined,
): UpdateRecord | undefined {
  const next = inNamespace(update.next, namespace);
  const podSpec = (deployment?.spec as { template?: { spec: PodSpec } } | undefined)?.template?.spec;
  if (request.deployment !== undefined && !podSpec) return stored.record;
  const layout = podSpec && layoutOf(podSpec, namespace);
  const applied = next.sets.map((set, index) => ({
    set,
    write: plan.writes.get(set.object),
    isAsRecorded: isAsRecorded(previous, set),
    stored: objects[index],
  }));
  const { served, isWhole } = servedAfter(previous, next, applied, layout);
  // Either `--target` left the Deployment out, or a transform pins its image. If it happens twice, it is the latter.
  const hasOtherImage = layout !== undefined && layout.image !== peek(request.image);
  const isImageLeftOut = hasOtherImage && previous.isRecorded && !stored.record?.hasOtherImage;
  return {
    ...served,
    flagdVersion: isImageLeftOut ? previous.flagdVersion : served.flagdVersion,
    serial: isWhole ? serial : stored.record?.serial,
    isNamespaceGiven: request.namespace !== undefined,
    hasOtherImage,
    fieldHashes: isWhole ? fieldHashes : (stored.record?.fieldHashes ?? fieldHashes),
  };
}
