/** The checks of a flag set that need a look at the cluster. */
import { setTimeout as sleep } from "node:timers/promises";
import type * as pulumi from "@pulumi/pulumi";
import { FEATURE_FLAG_CRD } from "../flag-set/feature-flag-crd";
import type { DeliveredSet } from "../flag-set/plan/changes";
import type { CheckedFlagSet } from "../flag-set/check";
import { type Location, locationOf, objectLeft, refuseToLeave, renamedSets } from "../flag-set/live/hand-edits";
import type { LiveObject } from "../flag-set/live/managed-fields";
import { checkStoredSize, isAtomic } from "../flag-set/operator-crd";
import { InvalidArguments } from "../core/arguments";
import { peek } from "../core/values";
import { hasFeatureFlagCrd } from "./feature-flag-crd";
import { type Stored, throwErrors } from "./hooks";
import { readObject, rendersToFiles } from "./kubernetes";
import { readOutputs } from "./last-update";
import type { Registrar } from "./registrar";
import { settleOutput } from "./sdk-workarounds";

/** A hook takes up one of the engine's workers, and so does a read. With `--parallel 1` the read has to come after. */
const READ_IN_HOOK_SECONDS = 10;

/** Refuses a `live` set that etcd would refuse. The CRD is read only for a set that is large enough for it to matter. */
export async function guardSize(set: CheckedFlagSet, registrar: Registrar): Promise<void> {
  const findings = checkStoredSize(set);
  if (findings.length === 0 || hasFeatureFlagCrd() || !(await registrar.reachesCluster())) return;
  const options = { parent: registrar.parent, dependsOn: registrar.dependencies };
  const { name, ...type } = FEATURE_FLAG_CRD;
  const { spec } = await readObject(type, `${set.objectName}.crd`, name, options);
  if (peek(spec) !== undefined && !isAtomic(peek(spec))) throw new InvalidArguments(findings);
}

/** An own set's name is in its URN, so to Pulumi a rename is a create and a delete, and no hook sees it. */
export async function guardRenames(
  earlier: DeliveredSet[],
  sets: CheckedFlagSet[],
  registrar: Registrar,
): Promise<void> {
  const { parent, resourceName } = registrar;
  for (const { name, from, heir } of renamedSets(earlier, sets)) {
    const type = objectLeft(heir, from, locationOf(heir));
    if (!type || !(await registrar.reachesCluster())) continue;
    const namespace = peek(from.namespace ?? (await readOutputs(parent, ["namespace"]))[0]) as string;
    const reference = { ...type, metadata: { name: from.name, namespace } };
    const findings = refuseToLeave(heir, await readEarlier(reference, `${resourceName}-${name}`, { parent }));
    if (findings.length > 0) throw new InvalidArguments(findings);
  }
}

/**
 * Refuses to move a set away from an object that was edited by hand. It runs in the component's own `beforeUpdate`
 * hook, so that a refusal leaves the old location in the state, and the next update is refused too.
 */
export class HandEditGuard {
  private verdict: Promise<void> | undefined;

  constructor(
    private readonly resourceName: string,
    /** The set's own parent: a child of the set would wait for the hook. */
    private readonly parent: pulumi.Resource | undefined,
  ) {}

  async inspect(component: pulumi.Resource, set: CheckedFlagSet, location: Location, stored: Stored): Promise<void> {
    const type = objectLeft(set, (stored.inputs.location ?? {}) as Partial<Location>, location);
    // A set has outputs only once its object exists.
    const { name, namespace } = stored.outputs as Record<string, string | undefined>;
    if (!type || name === undefined || (await rendersToFiles(component))) return;

    const options = { parent: this.parent, provider: component.getProvider("kubernetes:core/v1:ConfigMap") };
    const earlier = readEarlier({ ...type, metadata: { name, namespace: namespace! } }, this.resourceName, options);
    this.verdict = earlier.then((object) => throwErrors(refuseToLeave(set, object)));
    await Promise.race([this.verdict, sleep(READ_IN_HOOK_SECONDS * 1000, undefined, { ref: false })]);
  }

  /** No child may be registered before this, in case the hook gave up waiting. */
  async passed(component: pulumi.Resource): Promise<void> {
    await settleOutput(component.urn);
    await this.verdict;
  }
}

/** The object that a set is leaving, as the cluster has it. */
async function readEarlier(
  { metadata: { name, namespace }, ...type }: LiveObject,
  resourceName: string,
  options: pulumi.CustomResourceOptions,
): Promise<LiveObject> {
  const { metadata, spec } = await readObject(type, `${resourceName}.earlier`, `${namespace}/${name}`, options);
  return { ...type, metadata: { name, namespace, ...(peek(metadata) as object) }, spec: peek(spec) } as LiveObject;
}
