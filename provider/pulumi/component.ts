import * as pulumi from "@pulumi/pulumi";
import { type Checked, InvalidArguments } from "../core/arguments";
import { type ComponentName, outputNames } from "../core/schema";
import type { Value } from "../core/values";
import { FlagdError } from "./flagd-error";
import { Inputs, toPulumi } from "./inputs";
import { type Registered, Registrar } from "./registrar";
import { isolateConnections, LAST_UPDATE, stopUpdate, UNRECORDED } from "./sdk-workarounds";
import { toOutput, type UpdateRecord } from "./update/record";

// At import, as an inline program connects to its engine before any constructor runs.
isolateConnections();

export interface Registration<O> {
  /** Any part of an output may be veiled. One that has to wait for a child is a function. */
  outputs: Record<keyof O, unknown>;
  /** The children that a user of this output has to wait for. */
  waitsFor(output: keyof O): Registered[];
  /** For the next update to compare with. It is stored with the outputs. */
  record?: Value<UpdateRecord>;
}

/** A component that registers no child until its arguments have passed the checks, and none inside `apply`. */
export abstract class Component<S, O> extends pulumi.ComponentResource<Registration<O>> {
  /** Rejects with a `FlagdError` if a fault shows only once an Output has resolved. */
  readonly registered: Promise<void>;

  /** It has no inputs: Pulumi would store credentials as plain text, and an update of it would drop its record. */
  protected constructor(type: ComponentName, inputs: Inputs<S>, opts?: pulumi.ComponentResourceOptions) {
    super(`flagd:index:${type}`, inputs.resourceName, { [UNRECORDED]: inputs }, opts);
    const registration = this.getData();
    this.registered = registration.then(() => undefined);
    const outputs = Object.fromEntries(outputNames(type).map((key) => [key, outputOf(registration, key as keyof O)]));
    Object.assign(this, outputs);
    this.registerOutputs({ ...outputs, [LAST_UPDATE]: registration.then(({ record }) => toOutput(record)) });
  }

  protected abstract registerChildren(
    checked: Checked<S>,
    registrar: Registrar,
    inputs: Inputs<S>,
  ): Promise<Registration<O>>;

  /** Pulumi waits for this before it lists the children for a resource that depends on the component. */
  protected override async initialize({
    [UNRECORDED]: inputs,
  }: pulumi.Inputs & { [UNRECORDED]: Inputs<S> }): Promise<Registration<O>> {
    try {
      const checked = await inputs.settled;
      const registrar = new Registrar(this, inputs.resourceName, inputs.dependencies());
      registrar.warn(checked.findings);
      return await this.registerChildren(checked, registrar, inputs);
    } catch (error) {
      const fault = error instanceof InvalidArguments ? new FlagdError(inputs.subject, error.findings) : error;
      stopUpdate();
      throw fault;
    }
  }
}

function outputOf<O>(registration: Promise<Registration<O>>, key: keyof O): pulumi.Output<unknown> {
  const urns = registration.then((done) => done.waitsFor(key).map(({ resource }) => resource.urn));
  return pulumi.output(urns).apply(async () => {
    const output = (await registration).outputs[key];
    return pulumi.output(toPulumi<unknown>(typeof output === "function" ? await (output as () => unknown)() : output));
  });
}
