import type * as pulumi from "@pulumi/pulumi";
import { flagListing, flagSetObject, flagSetOutputs } from "../flag-set";
import type { FlagSetArgs, FlagSetOutputs } from "../flag-set/arguments";
import { type CheckedFlagSet, checkStandaloneFlagSet, type StandaloneFlagSet } from "../flag-set/check";
import { locationOf } from "../flag-set/live/hand-edits";
import { type Checked, InvalidArguments } from "../core/arguments";
import { peek } from "../core/values";
import { DEFAULT_FLAGD_VERSION } from "../flags/flagd-version";
import { ChangeReview } from "./change-review";
import { Component, type Registration } from "./component";
import { guardSize, HandEditGuard } from "./flag-set-guards";
import { beforeUpdate, throwErrors } from "./hooks";
import { Inputs, toPulumi } from "./inputs";
import { rememberSet } from "./in-process";
import { LAST_UPDATE, type LastUpdate, storedOutputs, veiledLike } from "./last-update";
import { checkKubectl, LiveSet } from "./live-set";
import type { Registrar } from "./registrar";
import { storedFlagSet } from "./stored-children";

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

  private readonly guard: HandEditGuard;
  private readonly review: (set: CheckedFlagSet) => Promise<ChangeReview>;

  constructor(name: string, args: FlagSetArgs, opts?: pulumi.ComponentResourceOptions) {
    const inputs = new Inputs(`FlagSet "${name}"`, name, args, checkStandaloneFlagSet);
    // A fault is reported once, by the registration.
    const set = inputs.settled.then(({ value }) => value.set).catch(() => undefined);
    const guard = new HandEditGuard(name, opts?.parent);
    // An update of the component drops its outputs, so the review then runs in the hook, which can still prevent that.
    let review: ChangeReview | undefined;
    const { options, ready } = beforeUpdate(opts ?? {}, `FlagSet ${name}`, async (stored) => {
      const settled = await set;
      if (!settled) return;
      await guard.inspect(this, settled, locationOf(settled), stored);
      review = reviewOf(settled, stored.outputs[LAST_UPDATE] as LastUpdate | undefined);
      // A message about this component would wait for its registration, and so for this hook.
      if (review.refusals.length > 0) await review.announce();
      throwErrors(review.refusals);
    });
    super("FlagSet", inputs, options, {
      flags: set.then((settled) => settled && toPulumi(flagListing(settled))),
      location: Promise.all([set, ready]).then(([settled]) => toPulumi(locationOf(settled ?? inputs.early.set))),
    });
    this.guard = guard;
    this.review = async (settled) => {
      if (review) return review;
      const { record } = await storedOutputs(this);
      // Where hooks work, the Patch's own makes up for a missing record.
      return reviewOf(settled, peek(record ?? ((await ready) ? undefined : await storedFlagSet(this, settled))));
    };
  }

  protected async registerChildren(
    { value }: Checked<StandaloneFlagSet>,
    registrar: Registrar,
  ): Promise<Registration<FlagSetOutputs>> {
    const { set } = value;
    rememberSet(set);
    await guardSize(set, registrar);
    await this.guard.passed(this);
    const review = await this.review(set);
    await review.announce(this);
    if (review.refusals.length > 0) throw new InvalidArguments(review.refusals);
    const live = new LiveSet(review.watch(flagSetObject(set, value), this), this);
    await checkKubectl([set], this);
    const object = await registrar.place(live.object);
    await live.finish(object);
    const record = veiledLike(review.next, set.content, set.flagdVersion);
    return { outputs: await flagSetOutputs(set, object), waitsFor: () => [object], record: () => record };
  }
}

/** A standalone set is compared with its earlier self, also when it is renamed. */
function reviewOf(set: CheckedFlagSet, last: LastUpdate | undefined): ChangeReview {
  const renamed = last && { ...last, sets: last.sets.map((earlier) => ({ ...earlier, name: set.name })) };
  return new ChangeReview(renamed, [set], set.flagdVersion ?? DEFAULT_FLAGD_VERSION);
}
