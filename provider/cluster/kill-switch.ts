/** Kills a flag or releases it, and waits for the pods. */
import { killsOf } from "../flag-set/live/kills";
import { documentOf, type LiveObject } from "../flag-set/live/managed-fields";
import { quote } from "../base/wording";
import { checkVariant, setToKill, setToRelease } from "./choose-set";
import { type Answers, Fleet } from "./fleet";
import { restoreOwnership, withKill, withoutKill } from "../flag-set/live/kill-edits";
import { ClusterError, type Kubectl } from "./kubectl";
import { editObject } from "./objects";
import type { Pod } from "./pod-spec";
import { podsOf, readSources, type RunningFlagd, type RunningSet } from "./running-flagd";

export interface Request {
  flag: string;
  set?: string;
  timeoutSeconds: number;
}

export interface Outcome extends Answers {
  /** With its object as it is now. */
  set: RunningSet;
}

export interface KillOutcome extends Outcome {
  /** Later outside sources that have the key in another flag set. They win for a client that sends no selector. */
  shadowingSources: string[];
}

export function kill(
  kubectl: Kubectl,
  flagd: RunningFlagd,
  request: Request & { variant: string; reason?: string },
): Promise<KillOutcome> {
  const { flag, variant, reason } = request;
  return withFleet(kubectl, flagd, async (fleet, checkAccess) => {
    const [sources, by] = await Promise.all([readSources(kubectl, flagd), whoAmI(kubectl)]);
    const set = setToKill(sources, flag, request.set);
    checkVariant(set.object, flag, variant);
    await checkAccess(set);
    const object = await editObject(kubectl, set.object, (current) => {
      checkVariant(current, flag, variant);
      return withKill(current, { flag, variant, by, at: new Date().toISOString().replace(/\.\d+/, ""), reason });
    });
    const outcome = await served(fleet, { ...set, object }, request, () => podsOf(kubectl, flagd));
    const uris = flagd.sources.map(({ uri }) => uri);
    const later = sources.outside.filter((uri) => uris.indexOf(uri) > uris.indexOf(set.uri));
    return { ...outcome, shadowingSources: await sourcesWith(fleet, outcome.current[0], later, flag) };
  });
}

/** Undefined where the flag is not killed. */
export function release(kubectl: Kubectl, flagd: RunningFlagd, request: Request): Promise<Outcome | undefined> {
  return withFleet(kubectl, flagd, async (fleet, checkAccess) => {
    const sources = await readSources(kubectl, flagd);
    const set = setToRelease(sources, request.flag, request.set);
    if (!set) {
      // A release that was cut short, or a kill that the program has taken over, may have left its field manager.
      await Promise.all(sources.sets.map(({ object }) => editObject(kubectl, object, restoreOwnership)));
      return undefined;
    }
    await checkAccess(set);
    const isKilled = (object: LiveObject): boolean => killsOf(object).some(({ flag }) => flag === request.flag);
    const restored = await editObject(kubectl, set.object, (current) =>
      isKilled(current) ? withoutKill(current, request.flag) : undefined,
    );
    const object = await editObject(kubectl, restored, restoreOwnership);
    return served(fleet, { ...set, object }, request, () => podsOf(kubectl, flagd));
  });
}

/** `checkAccess` comes before any write, so that a call which cannot finish changes nothing. */
async function withFleet<T>(
  kubectl: Kubectl,
  flagd: RunningFlagd,
  work: (fleet: Fleet, checkAccess: (set: RunningSet) => Promise<void>) => Promise<T>,
): Promise<T> {
  const fleet = new Fleet(kubectl, flagd.pods);
  // Started now, beside the reading of the sets, though only a ConfigMap needs it.
  const mayRefresh = flagd.sources.some(({ object }) => object?.kind === "ConfigMap")
    ? fleet.checkRefresh()
    : undefined;
  mayRefresh?.catch(() => undefined);
  try {
    return await work(fleet, async ({ delivery }) => {
      if (fleet.ready.length === 0) {
        const remedy = `See why with: kubectl --namespace ${flagd.namespace} describe deployment ${flagd.name}`;
        throw new ClusterError(
          `The Deployment ${quote(flagd.name)} has no ready pod, so nothing was changed. ${remedy}`,
        );
      }
      await Promise.all([fleet.checkAccess(), delivery === "live" ? undefined : mayRefresh]);
    });
  } finally {
    fleet.close();
  }
}

async function served(
  fleet: Fleet,
  set: RunningSet,
  { flag, timeoutSeconds }: Request,
  listAgain: () => Promise<Pod[]>,
): Promise<Outcome> {
  const expectation = {
    uriIn: () => set.uri,
    document: documentOf(set.object)!,
    isMounted: set.delivery !== "live",
    flag,
  };
  const answers = await fleet.waitUntilServed(expectation, timeoutSeconds, listAgain).catch((error: unknown) => {
    if (!(error instanceof ClusterError)) throw error;
    throw new ClusterError(`The change is written, but the pods cannot be asked. ${error.message}`);
  });
  return { set, ...answers };
}

/** It is only for a warning, so a pod that does not answer has none. */
async function sourcesWith(fleet: Fleet, pod: Pod | undefined, uris: string[], key: string): Promise<string[]> {
  if (!pod) return [];
  const flags = await Promise.all(uris.map((uri) => fleet.fetchFlags(pod, uri).catch(() => ({}))));
  return uris.filter((_, index) => Object.hasOwn(flags[index]!, key));
}

/** Before Kubernetes 1.28, the cluster does not say. */
function whoAmI(kubectl: Kubectl): Promise<string> {
  return kubectl
    .run(["auth", "whoami", "--output=jsonpath={.status.userInfo.username}"])
    .catch(() => process.env.USER ?? "an unknown user");
}
