import * as pulumi from "@pulumi/pulumi";
import type { Checked } from "../core/arguments";
import { flagListing, flagSetObject, flagSetOutputs } from "../flag-set";
import type { FlagSetArgs, FlagSetOutputs } from "../flag-set/arguments";
import type { StandaloneFlagSet } from "../flag-set/check";
import { DEFAULT_FLAGD_VERSION } from "../flags/flagd-version";
import { checkFlagSetArguments } from "../project/program";
import { Component, type Registration } from "./component";
import { guardSize } from "./guard-size";
import { rememberSet } from "./known-sets";
import { Inputs, toPulumi } from "./inputs";
import type { Registrar } from "./registrar";
import { beginUpdate } from "./update";
import { afterApply } from "./update/after-apply";

/**
 * Checked flags in a ConfigMap or a FeatureFlag, for a deployment of this stack or another to list in `sources`.
 *
 * @example
 * const checkout = new FlagSet("checkout", { file: "flags/checkout.yaml" });
 * new FlagdDeployment("flags", { sources: [{ configMap: { name: checkout.name, key: checkout.key } }] });
 */
export class FlagSet extends Component<StandaloneFlagSet, FlagSetOutputs> {
  /** The name of the ConfigMap or FeatureFlag. */
  declare readonly name: pulumi.Output<string>;
  /** Its namespace. */
  declare readonly namespace: pulumi.Output<string>;
  /** The ConfigMap's key that holds the flags. */
  declare readonly key: pulumi.Output<string>;
  /** The selector for these flags, `flagSetId=<id>`, where the set has an id. */
  declare readonly selector: pulumi.Output<string | undefined>;

  constructor(name: string, args: FlagSetArgs, opts?: pulumi.ComponentResourceOptions) {
    const inputs = new Inputs(`FlagSet "${name}"`, name, args, checkFlagSetArguments);
    // Earlier format versions store these inputs. Their removal would be an update, which drops the record.
    const ignoreChanges = [...(opts?.ignoreChanges ?? []), "flags", "location"];
    super("FlagSet", inputs, { ...opts, ignoreChanges });
  }

  protected async registerChildren(
    { value: owner }: Checked<StandaloneFlagSet>,
    registrar: Registrar,
  ): Promise<Registration<FlagSetOutputs>> {
    const { set } = owner;
    rememberSet(set);
    await guardSize(set, registrar);
    const { namespace, contextValues, flagdVersion = DEFAULT_FLAGD_VERSION } = set;
    const update = await beginUpdate({ owner, sets: [set], namespace, contextValues, flagdVersion }, registrar);

    const flags = toPulumi<unknown>(flagListing(set));
    if (flags) new pulumi.ComponentResource("flagd:index:Listing", registrar.resourceName, { flags }, { parent: this });
    const object = await registrar.place(update.prepare(flagSetObject(set, owner)));
    const record = await afterApply(update, { sets: [object], home: object });
    return { outputs: await flagSetOutputs(set, object), waitsFor: () => [object], record };
  }
}
