import * as pulumi from "@pulumi/pulumi";
import { flagListing, type FlagSetObject, flagSetOutputs } from "../flag-set";
import { locationOf } from "../flag-set/live/hand-edits";
import { HandEditGuard } from "./flag-set-guards";
import { beforeUpdate, type Stored } from "./hooks";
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
    const location = locationOf({ ...set, namespace: object.manifest.metadata.namespace });
    const guard = new HandEditGuard(name, owner.parent);
    const inspect = (stored: Stored): Promise<void> => guard.inspect(this, set, location, stored);
    const { options, ready } = beforeUpdate({ parent: owner.parent }, `FlagSet ${name}`, inspect);
    const recorded = { flags: toPulumi<unknown>(flagListing(set)), location: ready.then(() => toPulumi(location)) };
    super("flagd:index:FlagSet", name, recorded, options);

    const placed = guard.passed(this).then(() => new Registrar(this, name, dependencies).place(object));
    this.placed = {
      resource: this,
      creator: this,
      name: async () => (await placed).name(),
      namespace: async () => (await placed).namespace(),
      identity: async () => (await placed).identity(),
    };
    const outputs = placed.then(async (registered) => {
      await settleOutput(registered.creator.urn);
      return toPulumi<pulumi.Inputs>(await flagSetOutputs(set, registered));
    });
    this.registerOutputs(outputs);
  }
}
