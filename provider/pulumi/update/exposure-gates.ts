/** Holds an update at the two points where going on too early would show a private flag. */
import { setTimeout as sleep } from "node:timers/promises";
import * as pulumi from "@pulumi/pulumi";
import { type ExposureObject, entranceName, entrancesIn } from "../../children/exposure/entrances";
import { waitForGateways } from "../../cluster/exposure-objects";
import { InvalidArguments } from "../../core/arguments";
import { isApplied } from "../../flag-set/plan/applied";
import { log } from "../log";
import type { Registered } from "../registrar";
import { hasEngine } from "../sdk-workarounds";
import { type Placed, flagsApplied } from "./after-apply";
import type { Planned } from "./planned";
import { clusterFault, withKubectl } from "./provider-kubectl";
import { untilReloaded } from "./until-reloaded";

/** What a proxy gets to follow a change of an object or of its endpoints. Traefik takes up to 2 s. */
const PROXY_SECONDS = 5;
const GATEWAY_SECONDS = 90;

/** Returns once the exposures that go first are in force. */
export async function afterNarrowing(update: Planned, placed: Registered[], component: pulumi.Resource): Promise<void> {
  const { plan, next, request, settings, live } = update;
  if (plan.first.length === 0 || pulumi.runtime.isDryRun() || !hasEngine()) return;
  const objects = (await Promise.all(placed.map((each) => each.stored()))).flatMap((object) => object ?? []);
  const stored = entrancesIn(objects as ExposureObject[], request.syncPort);
  const missing = next.exposed!.entrances.find((each) => plan.first.includes(each.object) && !isApplied(each, stored));
  if (missing) stop(`${missing.object} has to change before the flags do, and this update leaves it out.`);
  if (objects.every(({ metadata }) => metadata.uid === undefined)) return;

  await log(
    "info",
    `Narrowed ${plan.first.join(" and ")} first. The flags follow once the proxy has had time.`,
    component,
  );
  const routes = objects.filter((object) => object.kind.endsWith("Route") && plan.first.includes(entranceName(object)));
  for (const route of live.kubectlFault === undefined ? (routes as ExposureObject[]) : []) {
    const isInForce = await withKubectl(settings, (kubectl) => waitForGateways(kubectl, route, GATEWAY_SECONDS)).catch(
      (error: unknown) => stop(`The Gateway of ${entranceName(route)} cannot be asked. ${clusterFault(error).message}`),
    );
    if (!isInForce) stop(`After ${GATEWAY_SECONDS} s, a Gateway still has the earlier ${entranceName(route)}.`);
  }
  await sleep(PROXY_SECONDS * 1000);
}

/** Returns once no pod serves a flag that a new or wider exposure must not show. */
export async function beforeWidening(update: Planned, placed: Placed, component: pulumi.Resource): Promise<void> {
  const { plan, settings } = update;
  if (!plan.reloaded || pulumi.runtime.isDryRun() || !hasEngine()) return;
  const { deployment, applied } = await flagsApplied(update, placed);
  if (!applied?.isWhole)
    stop("The flags and the pods have to change before the exposure does, and this update leaves some out.");
  if (deployment?.metadata.uid === undefined) return;
  await untilReloaded({ deployment: deployment.metadata, sets: plan.reloaded, since: Date.now() }, settings, component);
  await sleep(PROXY_SECONDS * 1000);
}

function stop(cause: string): never {
  const message = `${cause} It stops here, so that no private flag is served. Run it again, with no target or exclude.`;
  throw new InvalidArguments([{ severity: "error", code: "unsafe-exposure-change", path: "", message }]);
}
