import type * as pulumi from "@pulumi/pulumi";
import { checkFeatureFlagCrd, type CrdSettings } from "../args/check";
import type { FeatureFlagCrdArgs, FeatureFlagCrdOutputs } from "../args/types";
import { featureFlagCrd } from "../manifests/feature-flag-crd";
import { type Blueprint, CheckedComponent } from "./checked-component";

const BLUEPRINT: Blueprint<CrdSettings, FeatureFlagCrdOutputs> = {
  component: "FeatureFlagCrd",
  check: checkFeatureFlagCrd,
  async register(settings, registrar) {
    const crd = registrar.place(featureFlagCrd(settings));
    return { outputs: { name: await crd.name() }, ready: [crd.resource] };
  },
};

/**
 * The FeatureFlag CRD, for `live` delivery on a cluster without the operator. A cluster needs it once. It stays when
 * the resource is deleted, because deleting a CRD deletes every flag in the cluster.
 *
 * @example
 * const crd = new FeatureFlagCrd("crd");
 * new FlagdDeployment("flags", { flagSets: [{ name: "app", file: "app.yaml", delivery: "live" }] }, { dependsOn: crd });
 */
export class FeatureFlagCrd extends CheckedComponent<FeatureFlagCrdOutputs> {
  /** The CRD's name. */
  declare readonly name: pulumi.Output<string>;

  constructor(name: string, args: FeatureFlagCrdArgs = {}, opts?: pulumi.ComponentResourceOptions) {
    super(BLUEPRINT, name, args, opts);
  }
}
