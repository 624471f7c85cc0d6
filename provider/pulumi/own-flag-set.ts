import * as pulumi from "@pulumi/pulumi";
import { flagListing, type FlagSetObject, flagSetOutputs } from "../flag-set";
import { toPulumi } from "./inputs";
import { type Registered, Registrar } from "./registrar";
import { settleOutput } from "./sdk-workarounds";

/** A deployment's own set: to Pulumi a FlagSet like any other, but the deployment has checked it and built its object. */
export class OwnFlagSet extends pulumi.ComponentResource {
  /** Its object. A child of the deployment waits for it by asking for its name, then depending on this component. */
  readonly placed: Registered;

  constructor(object: FlagSetObject, owner: Registrar, dependencies: Registrar["dependencies"]) {
    const { set } = object;
    const name = `${owner.resourceName}-${set.name}`;
    // Format version 2 stores the input `location`, whose removal would be an update.
    const options = { parent: owner.parent, ignoreChanges: ["location"] };
    super("flagd:index:FlagSet", name, { flags: toPulumi<unknown>(flagListing(set)) }, options);

    const placed = new Registrar(this, name, dependencies).place(object);
    this.placed = {
      resource: this,
      creator: this,
      name: async () => (await placed).name(),
      namespace: async () => (await placed).namespace(),
      stored: async () => (await placed).stored(),
    };
    const outputs = placed.then(async (registered) => {
      await settleOutput(registered.creator.urn);
      return toPulumi<pulumi.Inputs>(await flagSetOutputs(set, registered));
    });
    this.registerOutputs(outputs);
  }
}
