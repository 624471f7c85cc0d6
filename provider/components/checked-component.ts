import * as pulumi from "@pulumi/pulumi";
import type { Checked, Given } from "../args/check";
import { InvalidArguments } from "../args/invalid-arguments";
import { type ComponentName, outputNames } from "../args/schema";
import type { Value } from "../args/values";
import type { VeiledOutputs } from "../manifests/outputs";
import { FlagdError } from "./flagd-error";
import { Inputs } from "./inputs";
import { Registrar } from "./registrar";
import { readStackDefaults } from "./stack-defaults";
import { stopUpdate } from "./stop-update";
import { isError } from "../flags";

export interface Registration<O> {
  outputs: VeiledOutputs<O>;
  /** What a user of the outputs has to wait for. */
  ready: pulumi.Resource[];
}

export interface Blueprint<S, O> {
  component: ComponentName;
  /** For a component that is part of another: that one's inputs, whose dependencies and unknowns it shares. */
  ownerInputs?: Inputs<unknown>;
  check(given: Given): Checked<S>;
  /** Text to record as the component's `flags` input, so that a preview shows how it changes. */
  listing?(settings: S): Value<string> | undefined;
  register(settings: S, registrar: Registrar, given: Given): Promise<Registration<O>>;
}

/**
 * A component that registers no child until its arguments have passed the checks. Plain values are checked in the
 * constructor. Outputs are checked when they settle, known or not, so no child is made inside `apply`.
 */
export abstract class CheckedComponent<O> extends pulumi.ComponentResource {
  /** Rejects with a `FlagdError` if a fault shows only once an Output has resolved. */
  readonly registered: Promise<void>;

  protected constructor(
    blueprint: Blueprint<unknown, O>,
    name: string,
    args: unknown,
    opts: pulumi.ComponentResourceOptions | undefined,
  ) {
    const subject = `${blueprint.component} "${name}"`;
    const inputs = new Inputs<Given>({ resourceName: name, args: args ?? {}, defaults: readStackDefaults() });
    const check = (given: Given): Checked<unknown> => {
      const checked = blueprint.check(given);
      if (checked.findings.some(isError)) throw new FlagdError(subject, checked.findings);
      return checked;
    };
    const early = check(inputs.immediate);
    const settled = inputs.hasPending
      ? inputs.settle().then((given) => ({ given, ...check(given) }))
      : Promise.resolve({ given: inputs.immediate, ...early });
    // A fault is reported once, by the registration below.
    const listing = settled.then(({ value }) => inputs.toPulumi(blueprint.listing?.(value))).catch(() => undefined);
    // Not the arguments: Pulumi would store them in the state, credentials included.
    super(`flagd:index:${blueprint.component}`, name, blueprint.listing ? { flags: listing } : {}, opts);

    const registrar = new Registrar(this, name, blueprint.ownerInputs ?? inputs);
    const registration = (async (): Promise<Registration<O>> => {
      const { given, findings, value } = await settled;
      registrar.warn(findings);
      return blueprint.register(value, registrar, given);
    })().catch((error: unknown) => {
      const fault = error instanceof InvalidArguments ? new FlagdError(subject, error.findings) : error;
      stopUpdate(this, fault);
      throw fault;
    });
    this.registered = registration.then(() => undefined);

    const ready = pulumi.output(registration.then((result) => pulumi.all(result.ready.map(({ urn }) => urn))));
    const outputs = Object.fromEntries(
      outputNames(blueprint.component).map((key) => [
        key,
        ready
          .apply(async () => registrar.inputs.toPulumi((await registration).outputs[key as keyof O]))
          .apply(pulumi.output),
      ]),
    );
    Object.assign(this, outputs);
    this.registerOutputs(outputs);
  }

  /** Pulumi waits for this before it lists the children for a resource that depends on the component. */
  protected override async initialize(): Promise<void> {
    // It is called from inside `super()`, before `registered` is set.
    await Promise.resolve();
    await this.registered;
  }
}
