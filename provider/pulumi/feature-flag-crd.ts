import type * as pulumi from "@pulumi/pulumi";
import {
  checkFeatureFlagCrd,
  type CrdSettings,
  featureFlagCrd,
  type FeatureFlagCrdArgs,
  type FeatureFlagCrdOutputs,
} from "../flag-set/feature-flag-crd";
import type { Checked } from "../core/arguments";
import { Component, type Registration } from "./component";
import { Inputs } from "./inputs";
import { Registrar } from "./registrar";
import { currentRun } from "./sdk-workarounds";

const runsWithCrd = new WeakSet<object>();

/** Whether the program has made a FeatureFlagCrd. At its first preview, that CRD is not yet in the cluster. */
export function hasFeatureFlagCrd(): boolean {
  return runsWithCrd.has(currentRun());
}

/**
 * The FeatureFlag CRD, for `live` delivery on a cluster without the operator. A cluster needs it once. It stays when
 * the resource is deleted, because deleting a CRD deletes every flag in the cluster.
 *
 * @example
 * const crd = new FeatureFlagCrd("crd");
 * new FlagdDeployment("flags", { flagSets: [{ name: "app", file: "app.yaml", delivery: "live" }] }, { dependsOn: crd });
 */
export class FeatureFlagCrd extends Component<CrdSettings, FeatureFlagCrdOutputs> {
  /** The CRD's name. */
  declare readonly name: pulumi.Output<string>;

  constructor(name: string, args: FeatureFlagCrdArgs = {}, opts?: pulumi.ComponentResourceOptions) {
    super("FeatureFlagCrd", new Inputs(`FeatureFlagCrd "${name}"`, name, args, checkFeatureFlagCrd), opts);
    runsWithCrd.add(currentRun());
  }

  protected async registerChildren(
    { value }: Checked<CrdSettings>,
    registrar: Registrar,
  ): Promise<Registration<FeatureFlagCrdOutputs>> {
    const crd = await registrar.place(featureFlagCrd(value));
    return { outputs: { name: await crd.name() }, waitsFor: () => [crd] };
  }
}
