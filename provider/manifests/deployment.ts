import { selectorLabels } from "../args/metadata";
import { ifEnabled, type Settings } from "../args/settings";
import { concat, derive, type Value, within } from "../args/values";
import { serviceAccountNameOf } from "./access";
import type { Child } from "./child";
import { drainSecondsOf, flagdContainer, omitEmpty, RESTRICTED_POD } from "./container";
import { deploymentScope, labelsAndAnnotations, metadata, PATCH_FORCE } from "./metadata";
import { featureFlagsRead } from "./sources";
import { type ObjectNames, podVolumes } from "./volumes";

/** What flagd gets to stop in, after the drain. */
const SHUTDOWN_SECONDS = 25;

export function deployment(settings: Settings, names: ObjectNames): Child {
  const scope = deploymentScope(settings);
  const counted = settings.replicas !== undefined;
  const pod = { target: "pod", labels: settings.podLabels, annotations: settings.podAnnotations } as const;
  return {
    adopt: settings.adopt,
    // Without a stated count, neither an update nor turning the autoscaler on or off changes the number of pods.
    ignoreChanges: counted ? undefined : ["spec.replicas"],
    manifest: {
      apiVersion: "apps/v1",
      kind: "Deployment",
      metadata: metadata(scope, settings.name, {
        target: "deployment",
        labels: settings.deploymentLabels,
        annotations: settings.deploymentAnnotations,
        suggested: PATCH_FORCE,
      }),
      spec: {
        replicas: ifEnabled(settings.autoscaling) ? undefined : (settings.replicas ?? 1),
        selector: { matchLabels: selectorLabels(settings.name) },
        strategy: { type: "RollingUpdate", rollingUpdate: { maxUnavailable: 0, maxSurge: "25%" } },
        template: { metadata: labelsAndAnnotations(scope, pod), spec: podSpec(settings, names) },
      },
    },
  };
}

function podSpec(settings: Settings, names: ObjectNames): object {
  const { nodeSelector, affinity, tolerations, priorityClassName } = settings;
  return {
    // Always stated: the API server restores an omitted one from its deprecated twin, though that account is gone.
    serviceAccountName: serviceAccountNameOf(settings) ?? "default",
    automountServiceAccountToken: featureFlagsRead(settings).length > 0,
    enableServiceLinks: false,
    terminationGracePeriodSeconds: derive(drainSecondsOf(settings), (seconds) => seconds + SHUTDOWN_SECONDS),
    securityContext: within(settings.podSecurityContext, (given) => ({ ...RESTRICTED_POD, ...given })),
    imagePullSecrets: within(settings.imagePullSecrets ?? settings.defaults.imagePullSecrets, (secrets = []) =>
      omitEmpty(secrets.map((secret) => within(secret, (name) => (typeof name === "string" ? { name } : name)))),
    ),
    containers: concat<object>([flagdContainer(settings, names)], settings.extraContainers),
    volumes: omitEmpty(podVolumes(settings, names)),
    nodeSelector,
    affinity,
    tolerations,
    priorityClassName,
    topologySpreadConstraints: spread(settings),
  };
}

function spread(settings: Settings): Value<object[] | undefined> {
  const labelSelector = { matchLabels: selectorLabels(settings.name) };
  const overNodes = { maxSkew: 1, topologyKey: "kubernetes.io/hostname", whenUnsatisfiable: "ScheduleAnyway" };
  return within(settings.topologySpreadConstraints, (constraints = [overNodes]) =>
    omitEmpty<object>(constraints.map((constraint) => within(constraint, (given) => ({ labelSelector, ...given })))),
  );
}
