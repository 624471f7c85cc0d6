import { selectorLabels } from "../args/metadata";
import { endpointsOf, ifEnabled, type PortName, portOf, type Settings } from "../args/settings";
import { concat, derive, type Value, within } from "../args/values";
import type { Child, Metadata } from "./child";
import { deploymentScope, metadata, type ObjectMetadata } from "./metadata";
import { PORTS } from "./ports";

export function autoscaler(settings: Settings): Child | undefined {
  const block = ifEnabled(settings.autoscaling);
  if (!block) return undefined;
  const memory = block.targetMemoryUtilization;
  const cpu = block.targetCpuUtilization ?? (memory === undefined ? 80 : undefined);
  const metrics = Object.entries({ cpu, memory })
    .filter(([, target]) => target !== undefined)
    .map(([name, averageUtilization]) => ({
      type: "Resource",
      resource: { name, target: { type: "Utilization", averageUtilization } },
    }));
  return child("autoscaling/v2", "HorizontalPodAutoscaler", metadataOf(settings, { ...block, target: "hpa" }), {
    scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: settings.name },
    minReplicas: block.minReplicas ?? 1,
    maxReplicas: block.maxReplicas,
    metrics,
  });
}

export function disruptionBudget(settings: Settings): Child | undefined {
  const block = ifEnabled(settings.podDisruptionBudget);
  if (!block) return undefined;
  const { minAvailable, maxUnavailable = 1 } = block;
  return child("policy/v1", "PodDisruptionBudget", metadataOf(settings, block), {
    selector: { matchLabels: selectorLabels(settings.name) },
    ...(minAvailable === undefined ? { maxUnavailable } : { minAvailable }),
    // A pod that never became ready serves nobody, and must not hold up a drain.
    unhealthyPodEvictionPolicy: "AlwaysAllow",
  });
}

export function networkPolicy(settings: Settings): Child | undefined {
  const block = ifEnabled(settings.networkPolicy);
  if (!block) return undefined;
  // Kubernetes reads an empty `from` as anyone, so a rule for nobody is left out.
  const rule = (names: PortName[], peers: Value<object[]> | undefined): Value<object[]> => {
    const ports = names.map((name) => ({ protocol: "TCP", port: portOf(settings, name) }));
    return within(peers, (from): Value<object[]> => (from?.length === 0 ? [] : [{ ports, from }]));
  };
  const syncIsRouted = [settings.ingress, settings.gatewayApiRoutes].some(
    (exposure) => exposure?.enabled && endpointsOf(exposure).includes("sync"),
  );
  return child("networking.k8s.io/v1", "NetworkPolicy", metadataOf(settings, block), {
    podSelector: { matchLabels: selectorLabels(settings.name) },
    policyTypes: ["Ingress"],
    ingress: concat(
      rule(["evaluation", "ofrep"], block.evaluationFrom),
      rule(["sync"], block.syncFrom ?? (syncIsRouted ? undefined : [{ podSelector: {} }])),
      rule(["management"], block.metricsFrom),
    ),
  });
}

export function serviceMonitor(settings: Settings): Child | undefined {
  const block = ifEnabled(settings.serviceMonitor);
  if (!block) return undefined;
  const interval = block.intervalSeconds && derive(block.intervalSeconds, (seconds) => `${seconds}s`);
  return child("monitoring.coreos.com/v1", "ServiceMonitor", metadataOf(settings, block), {
    selector: { matchLabels: selectorLabels(settings.name) },
    endpoints: [{ port: PORTS.management.serviceName, path: "/metrics", interval }],
  });
}

function metadataOf(settings: Settings, { target, labels, annotations }: ObjectMetadata): Metadata {
  return metadata(deploymentScope(settings), settings.name, { target, labels, annotations });
}

function child(apiVersion: string, kind: string, objectMetadata: Metadata, spec: object): Child {
  return { manifest: { apiVersion, kind, metadata: objectMetadata, spec } };
}
