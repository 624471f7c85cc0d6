import type { Place } from "../place";
import type { DeploymentArguments } from "../settings";
import type { Value } from "../values";
import { checkRange } from "./names";

type Arguments = Place<DeploymentArguments>;

export function checkOperations(args: Arguments): void {
  checkRange(args.at("replicas"), 0);
  checkRange(args.at("serviceMonitor").at("intervalSeconds"), 1);
  if (args.at("autoscaling").at("enabled").value) checkAutoscaling(args);
  if (args.at("podDisruptionBudget").at("enabled").value) checkDisruptionBudget(args);
  for (const list of ["evaluationFrom", "syncFrom", "metricsFrom"] as const) {
    args.at("networkPolicy").at(list).items().forEach(checkPeer);
  }
}

function checkAutoscaling(args: Arguments): void {
  const autoscaling = args.at("autoscaling");
  if (args.at("replicas").given) {
    args
      .at("replicas")
      .error("replicas and autoscaling would fight over the pods. Remove replicas, and use autoscaling.minReplicas.");
  }
  const least = autoscaling.at("minReplicas");
  const most = autoscaling.at("maxReplicas");
  if (most.absent) most.error("An autoscaler needs an upper bound. Add maxReplicas.");
  checkRange(least, 1);
  checkRange(most, 1);
  least.require((value) => value <= (most.value ?? Infinity), "is more than maxReplicas. Lower it, or raise that.");

  const targets = { cpu: autoscaling.at("targetCpuUtilization"), memory: autoscaling.at("targetMemoryUtilization") };
  const resources = args.at("resources");
  for (const [resource, target] of Object.entries(targets)) {
    checkRange(target, 1);
    const used = target.given || (resource === "cpu" && targets.memory.absent);
    if (!used) continue;
    const complaint = `Autoscaling measures ${resource} against its request. Add resources.requests.${resource}.`;
    if (resources.given && lacksRequest(resources, resource)) resources.error(complaint);
    for (const container of args.at("extraContainers").items()) {
      // Only a warning, as a LimitRange may supply it.
      if (lacksRequest(container.at("resources"), resource)) container.at("resources").warn(complaint);
    }
  }
}

/** Kubernetes takes a limit for the request when there is none. */
function lacksRequest<T>(place: Place<T>, resource: string): boolean {
  const resources = place as Place<Record<"requests" | "limits", Record<string, unknown>>>;
  return resources.at("requests").at(resource).absent && resources.at("limits").at(resource).absent;
}

function checkDisruptionBudget(args: Arguments): void {
  const budget = args.at("podDisruptionBudget");
  const minAvailable = budget.at("minAvailable");
  const maxUnavailable = budget.at("maxUnavailable");
  if (minAvailable.given && maxUnavailable.given) {
    budget.error("Kubernetes takes minAvailable or maxUnavailable, not both. Remove one.");
  }
  if (checkCount(maxUnavailable)) {
    maxUnavailable.require((value) => podsOf(value, 100) > 0, "would block every node drain. Allow at least 1.");
  }

  const autoscaled = args.at("autoscaling").at("enabled").value;
  const replicas = autoscaled ? args.at("autoscaling").at("minReplicas") : args.at("replicas");
  const fewest = replicas.absent ? 1 : replicas.value;
  if (minAvailable.value === "100%") {
    minAvailable.reject("would block every node drain. Lower it.");
  } else if (checkCount(minAvailable) && fewest) {
    const count = replicas.secret ? replicas.path : `${replicas.path} (${fewest})`;
    minAvailable.require(
      (value) => podsOf(value, fewest) < fewest,
      `leaves no pod of ${count} to evict, which would block every node drain. Lower it, or run more pods.`,
    );
  }
}

function checkPeer<T>(anyPeer: Place<T>): void {
  const peer = anyPeer as Place<{ ipBlock?: unknown; podSelector?: unknown; namespaceSelector?: unknown }>;
  const selects = peer.at("podSelector").given || peer.at("namespaceSelector").given;
  if (!peer.unknown && selects === peer.at("ipBlock").given) {
    peer.error("A peer is an ipBlock, or else a podSelector, a namespaceSelector or both. Give one of these.");
  }
}

function checkCount(count: Place<Value<number | string> | undefined>): boolean {
  const { value } = count;
  if (value === undefined) return false;
  const valid = typeof value === "number" ? value >= 0 : /^(100|\d{1,2})%$/.test(value);
  if (!valid) count.reject('is not a number of pods. Give a number from 0 up, or a percentage such as "50%".');
  return valid;
}

/** Kubernetes rounds a percentage up. */
function podsOf(count: number | string, total: number): number {
  return typeof count === "number" ? count : Math.ceil((parseInt(count) * total) / 100);
}
