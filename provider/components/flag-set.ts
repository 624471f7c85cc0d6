import type * as pulumi from "@pulumi/pulumi";
import { checkStandaloneFlagSet, type StandaloneFlagSet } from "../args/check";
import type { CheckedFlagSet } from "../args/flag-sets";
import type { FlagSetArgs, FlagSetOutputs } from "../args/types";
import type { Child } from "../manifests/child";
import { flagListing, flagSetObject } from "../manifests/flag-set";
import { standaloneScope } from "../manifests/metadata";
import { flagSetOutputs } from "../manifests/outputs";
import { type Blueprint, CheckedComponent, type Registration } from "./checked-component";
import type { Registered, Registrar } from "./registrar";

/** The blueprints of deployments' own sets, by the empty arguments that stand for them. */
const ownSets = new WeakMap<FlagSetArgs, Blueprint<unknown, FlagSetOutputs>>();

const STANDALONE: Blueprint<StandaloneFlagSet, FlagSetOutputs> = {
  component: "FlagSet",
  check: checkStandaloneFlagSet,
  listing: ({ set }) => flagListing(set),
  register: async ({ set, defaults }, registrar) =>
    registration(set, await place(registrar, flagSetObject(set, set.name, standaloneScope(defaults)))),
};

/**
 * Checked flags in a ConfigMap or a FeatureFlag, for a deployment of this stack or another to list in `sources`.
 *
 * @example
 * const checkout = new FlagSet("checkout", { file: "flags/checkout.yaml" });
 * new FlagdDeployment("flags", { sources: [{ configMap: { name: checkout.name, key: checkout.key } }] });
 */
export class FlagSet extends CheckedComponent<FlagSetOutputs> {
  /** The name of the ConfigMap or FeatureFlag. */
  declare readonly name: pulumi.Output<string>;
  /** Its namespace. */
  declare readonly namespace: pulumi.Output<string>;
  /** The ConfigMap's key that holds the flags. */
  declare readonly key: pulumi.Output<string>;
  /** The selector for these flags, `flagSetId=<id>`, where the set has an id. */
  declare readonly selector: pulumi.Output<string | undefined>;

  constructor(name: string, args: FlagSetArgs, opts?: pulumi.ComponentResourceOptions) {
    super(ownSets.get(args) ?? STANDALONE, name, args, opts);
  }
}

/** A deployment's own set, which the deployment has checked together with its other arguments. */
export function placeOwnFlagSet(owner: Registrar, set: CheckedFlagSet, child: Child): Registered {
  const args: FlagSetArgs = {};
  const name = `${owner.resourceName}-${set.name}`;
  let resolve: (placed: Registered) => void;
  const placed = new Promise<Registered>((resolvePlaced) => (resolve = resolvePlaced));
  ownSets.set(args, {
    component: "FlagSet",
    check: () => ({ findings: [], value: undefined }),
    listing: () => flagListing(set),
    ownerInputs: owner.inputs,
    register: async (_nothing, registrar) => {
      const registered = await place(registrar, child);
      resolve(registered);
      return registration(set, registered);
    },
  });
  return {
    resource: new FlagSet(name, args, { parent: owner.parent }),
    name: async () => (await placed).name(),
    namespace: async () => (await placed).namespace(),
  };
}

async function place(registrar: Registrar, child: Child): Promise<Registered> {
  if (child.adopt) await registrar.findNamespace(child.manifest.metadata.namespace);
  return registrar.place(child);
}

async function registration(set: CheckedFlagSet, object: Registered): Promise<Registration<FlagSetOutputs>> {
  return { outputs: flagSetOutputs(set, await object.name(), await object.namespace()), ready: [object.resource] };
}
