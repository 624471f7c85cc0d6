/** What an update does with a set's live object: it respects kills, and can wait for the pods. */
import * as pulumi from "@pulumi/pulumi";
import type { FlagSetObject } from "../flag-set";
import type { CheckedFlagSet } from "../flag-set/check";
import { documentFor } from "../flag-set/delivered";
import { reviewEdits } from "../flag-set/live/hand-edits";
import { KILLS } from "../flag-set/live/kills";
import type { LiveObject } from "../flag-set/live/managed-fields";
import { describeStragglers } from "../cluster/fleet";
import { clearTakenOverKills } from "../cluster/kill-switch";
import { ClusterError, Kubectl } from "../cluster/kubectl";
import type { ObjectReference } from "../cluster/pod-spec";
import { waitForServed } from "../cluster/wait-for-served";
import { InvalidArguments } from "../core/arguments";
import type { Earlier } from "../core/child";
import { peek, Veiled } from "../core/values";
import type { Finding } from "../base/finding";
import { providerSettings, withLiveObject } from "./provider-kubectl";
import type { Identity, Registered } from "./registrar";
import { hasEngine } from "./sdk-workarounds";

const DEFAULT_SERVED_SECONDS = 60;

export class LiveSet {
  /** The set's object, with the review of its kills and hand edits. */
  readonly object: FlagSetObject;

  /** `deployment` is the name of the Deployment whose own set it is. */
  constructor(
    object: FlagSetObject,
    private readonly component: pulumi.Resource,
    private readonly deployment?: string,
  ) {
    const beforeUpdate = [...(object.beforeUpdate ?? []), (earlier: Earlier) => this.review(earlier)];
    this.object = object.style === "patched" ? { ...object, beforeUpdate } : object;
  }

  /** To be awaited once the object is placed. `pods` is the Deployment of an own set. */
  async finish(placed: Registered, pods?: Registered): Promise<void> {
    if (pulumi.runtime.isDryRun()) return;
    await this.clearKills(placed);
    if (peek(this.object.set.waitForServed)) await this.waitUntilServed(placed, pods);
  }

  /** A kill's field manager would conflict with the next change. Where this fails, `pulumi-flagd release` does it. */
  private async clearKills(placed: Registered): Promise<void> {
    const [identity, content] = [await placed.identity(), peek(this.object.set.content)];
    if (!identity?.annotations?.[KILLS] || !content) return;
    await this.withObject(identity, (kubectl, object) =>
      clearTakenOverKills(kubectl, object, documentFor(content)),
    ).catch(unlessClusterError);
  }

  private async waitUntilServed(placed: Registered, pods?: Registered): Promise<void> {
    const { set } = this.object;
    const [identity, deployment] = await Promise.all([placed.identity(), pods?.identity()]);
    if (!identity) return;
    const seconds = peek(set.servedTimeoutSeconds) ?? DEFAULT_SERVED_SECONDS;
    const stragglers = await this.withObject(identity, (kubectl, object) =>
      waitForServed(kubectl, object, { deployment, seconds }),
    ).catch((error: unknown) => {
      unlessClusterError(error);
      return refuse(set, `The flags are written, but the pods cannot be asked. ${(error as Error).message}`);
    });
    if (stragglers.length === 0) return;
    // A flag's key may be a secret.
    const shown =
      set.content instanceof Veiled ? stragglers.map(({ pod }) => ({ pod, fault: "does not" })) : stragglers;
    refuse(
      set,
      `The flags are written, but not every ready pod serves them after ${seconds} s. Read these pods' logs, or raise servedTimeoutSeconds.${describeStragglers(shown)}`,
    );
  }

  /** Without kubectl, the API server's field conflict still stops the update. This adds the words. */
  private async review({ manifest, metadata: { name, namespace, uid } }: Earlier): Promise<Finding[]> {
    if (uid === undefined || namespace === undefined) return [];
    const review = (_: Kubectl, object: LiveObject): Finding[] =>
      reviewEdits(this.object.set, object, this.deployment, manifest);
    return (await this.withObject({ name, namespace, uid }, review).catch(unlessClusterError)) ?? [];
  }

  private withObject<T>(
    { name, namespace, uid }: Identity,
    work: (kubectl: Kubectl, object: LiveObject) => T | Promise<T>,
  ): Promise<T> {
    return withLiveObject(
      this.component,
      { name, namespace, uid, kind: this.object.manifest.kind as ObjectReference["kind"] },
      work,
    );
  }
}

/** Fails before anything is changed, where `waitForServed` could not run afterwards. */
export async function checkKubectl(sets: CheckedFlagSet[], component: pulumi.Resource): Promise<void> {
  const set = sets.find(({ waitForServed }) => peek(waitForServed));
  if (!set || !hasEngine() || (await providerSettings(component)).renderYamlToDirectory) return;
  await new Kubectl([]).run(["version", "--client"]).catch((error: unknown) => refuse(set, (error as Error).message));
}

function refuse(set: CheckedFlagSet, message: string): never {
  const path = [set.path, "waitForServed"].filter(Boolean).join(".");
  throw new InvalidArguments([{ severity: "error", code: "not-served", path, message }]);
}

function unlessClusterError(error: unknown): undefined {
  if (error instanceof ClusterError) return undefined;
  throw error;
}
