/** `waitForServed`. */
import { describeStragglers } from "../../cluster/fleet";
import { Kubectl } from "../../cluster/kubectl";
import { waitForServed } from "../../cluster/wait-for-served";
import { InvalidArguments } from "../../core/arguments";
import { peek, Veiled } from "../../core/values";
import type { CheckedFlagSet } from "../../flag-set/check";
import { referenceTo } from "../../cluster/objects";
import type { LiveObject } from "../../flag-set/live/managed-fields";
import { clusterFault, type ProviderSettings, withLiveObject } from "./provider-kubectl";

const DEFAULT_SERVED_SECONDS = 60;

/** Fails before anything is changed, where `waitForServed` could not run afterwards. */
export async function checkKubectl(sets: CheckedFlagSet[]): Promise<void> {
  const set = sets.find(({ waitForServed }) => peek(waitForServed));
  if (!set) return;
  await new Kubectl([]).run(["version", "--client"]).catch((error: unknown) => refuse(set, (error as Error).message));
}

/** `stored` is the set's object in the state, and `deployment` that of an own set. A rendered one has no `uid`. */
export async function waitUntilServed(
  set: CheckedFlagSet,
  stored: LiveObject | undefined,
  deployment: LiveObject | undefined,
  settings: ProviderSettings,
): Promise<void> {
  const uid = stored?.metadata.uid;
  if (!peek(set.waitForServed) || !stored || uid === undefined) return;
  const seconds = peek(set.servedTimeoutSeconds) ?? DEFAULT_SERVED_SECONDS;
  const stragglers = await withLiveObject(settings, { ...referenceTo(stored), uid }, (kubectl, object) =>
    waitForServed(kubectl, object, { deployment: deployment?.metadata, seconds }),
  ).catch((error: unknown) =>
    refuse(set, `The flags are written, but the pods cannot be asked. ${clusterFault(error).message}`),
  );
  if (stragglers.length === 0) return;
  // A flag's key may be a secret.
  const shown = set.content instanceof Veiled ? stragglers.map(({ pod }) => ({ pod, fault: "does not" })) : stragglers;
  refuse(
    set,
    `The flags are written, but not every ready pod serves them after ${seconds} s. Read these pods' logs, or raise servedTimeoutSeconds.${describeStragglers(shown)}`,
  );
}

function refuse(set: CheckedFlagSet, message: string): never {
  const path = [set.path, "waitForServed"].filter(Boolean).join(".");
  throw new InvalidArguments([{ severity: "error", code: "not-served", path, message }]);
}
