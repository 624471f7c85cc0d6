import type { types } from "@pulumi/kubernetes";
import type { Input } from "@pulumi/pulumi";
import type { Integer } from "../core/arguments";
import { type Block, ifEnabled } from "../core/block";
import type { ArgumentsOf, Assembly, Child, ChildObject, Manifest } from "../core/child";
import { checkRange } from "../core/cursor";
import { labelsAndAnnotations, metadataOf, PATCH_FORCE, selectorLabels } from "../core/metadata";
import { checkAnnotations, checkLabels } from "../core/metadata-checks";
import { checkListNames, checkObjectName, checkPullSecrets } from "../core/names";
import { concat, derive, omitEmpty, type Settled, type Value, within } from "../core/values";
import { credentialsSecret } from "./credentials-secret";
import { checkDaemon, type Container, CONTAINER_NAME, flagdContainer, RESTRICTED_POD } from "../daemon/container";
import { hasScrapeAnnotation } from "../daemon/options";
import { featureFlagsRead } from "../daemon/sources";
import { refuseSecret } from "../daemon/text";
import { podVolumes } from "../daemon/volumes";
import { flagSets } from "../flag-set";
import type { ExposedSettings } from "./exposure/list";
import { blocksEventStream, rolloutSeconds } from "./exposure/pod-needs";
import { roles } from "./roles";
import { type AccountSettings, serviceAccount, serviceAccountNameOf } from "./service-account";

/** The Deployment and its pods, but for flagd's own container. */
export interface WorkloadArgs {
  /**
   * The number of pods. Not together with `autoscaling`.
   * @default 1 at first; later updates leave the running number alone
   */
  replicas?: Input<Integer>;
  /** Labels for the Deployment. */
  deploymentLabels?: Record<string, Input<string>>;
  /** Annotations for the Deployment. */
  deploymentAnnotations?: Record<string, Input<string>>;
  /** Labels for the pods. */
  podLabels?: Record<string, Input<string>>;
  /** Annotations for the pods. */
  podAnnotations?: Record<string, Input<string>>;
  /**
   * The Secrets with which to pull the image, each a name or `{ name }`.
   * @default the stack's `flagd:imagePullSecrets`
   */
  imagePullSecrets?: Input<Input<string | types.input.core.v1.LocalObjectReference>[]>;
  /** The labels that a pod's node must have. */
  nodeSelector?: Input<Record<string, Input<string>>>;
  /** The pods' affinity. */
  affinity?: Input<types.input.core.v1.Affinity>;
  /** The pods' tolerations. */
  tolerations?: Input<Input<types.input.core.v1.Toleration>[]>;
  /**
   * How the pods spread. A constraint without `labelSelector` selects this deployment's pods.
   * @default a soft spread over nodes
   */
  topologySpreadConstraints?: Input<Input<types.input.core.v1.TopologySpreadConstraint>[]>;
  /** The pods' priority class. */
  priorityClassName?: Input<string>;
  /**
   * The pod's security context, merged field by field over the default.
   * @default not root, the runtime's seccomp profile, and no fixed user id
   */
  podSecurityContext?: Input<types.input.core.v1.PodSecurityContext>;
  /**
   * How long a stopping pod keeps serving while proxies let go of it. 0 omits the sleep, for Kubernetes before 1.30.
   * @default 5, or 30 with `controller: "alb"`
   */
  drainSeconds?: Input<Integer>;
  /** More volumes for the pod. */
  volumes?: Input<Input<types.input.core.v1.Volume>[]>;
  /** More containers for the pod, used as given. */
  extraContainers?: Input<Input<types.input.core.v1.Container>[]>;
}

export interface WorkloadSettings extends AccountSettings, ExposedSettings, Settled<WorkloadArgs> {
  autoscaling?: Block;
  serviceMonitor?: Block;
}

type PodSpec = Settled<types.input.core.v1.PodSpec>;
type SpreadConstraint = Settled<types.input.core.v1.TopologySpreadConstraint>;

/** What flagd gets to stop in, after the drain. */
const SHUTDOWN_SECONDS = 25;

export const deployment: Child<WorkloadSettings> = { check, build };

function check(args: ArgumentsOf<WorkloadSettings>, settings: WorkloadSettings): void {
  checkRange(args.at("replicas"), 0);
  for (const object of ["deployment", "pod"] as const) {
    checkLabels(args.at(`${object}Labels`), settings.ownLabels);
    checkAnnotations(args.at(`${object}Annotations`));
  }
  checkObjectName(args.at("priorityClassName"));
  checkRange(args.at("drainSeconds"), 0, 86400);
  checkPullSecrets(args.at("imagePullSecrets"));

  const containers = args.at("extraContainers").items();
  checkDaemon(args, settings, containers);
  checkListNames(args.at("extraContainers").each("name"), [CONTAINER_NAME]);
  for (const container of containers) {
    if (container.at("image").absent) container.at("image").error("A container needs an image. Add one.");
    container.at("env").each("value").forEach(refuseSecret);
    [...container.at("command").items(), ...container.at("args").items()].forEach(refuseSecret);
  }
}

async function build(settings: WorkloadSettings, assembly: Assembly): Promise<ChildObject[]> {
  const pod = { target: "pod", labels: settings.podLabels, annotations: settings.podAnnotations } as const;
  const manifest: Manifest<types.input.apps.v1.Deployment> = {
    apiVersion: "apps/v1",
    kind: "Deployment",
    metadata: metadataOf(settings, settings.name, {
      target: "deployment",
      labels: settings.deploymentLabels,
      annotations: settings.deploymentAnnotations,
      suggested: PATCH_FORCE,
    }),
    spec: {
      replicas: ifEnabled(settings.autoscaling) ? undefined : (settings.replicas ?? 1),
      selector: { matchLabels: selectorLabels(settings.name) },
      minReadySeconds: rolloutSeconds(settings),
      strategy: { type: "RollingUpdate", rollingUpdate: { maxUnavailable: 0, maxSurge: "25%" } },
      template: { metadata: labelsAndAnnotations(settings, pod), spec: await podSpec(settings, assembly) },
    },
  };
  // Without `replicas`, neither an update nor turning the HPA on or off changes the number of running pods.
  // With `renderYamlToDirectory`, ignoring `spec.replicas` would write the old value to the file, next to the HPA.
  const ignoreChanges = settings.replicas === undefined && !assembly.toFiles ? ["spec.replicas"] : undefined;
  const after = [flagSets, credentialsSecret, serviceAccount, roles];
  return [{ manifest, after, adopt: settings.adopt, options: { ignoreChanges } }];
}

async function podSpec(settings: WorkloadSettings, assembly: Assembly): Promise<PodSpec> {
  const {
    nodeSelector,
    affinity,
    tolerations,
    priorityClassName,
    drainSeconds = rolloutSeconds(settings) ?? 5,
  } = settings;
  const configMaps = new Map<string, Value<string>>();
  for (const [index, object] of assembly.placed(flagSets).entries()) {
    configMaps.set(settings.sets[index]!.name, await object.name());
  }
  const annotations = { pod: settings.podAnnotations, service: settings.serviceAnnotations };
  const flagd: Container = {
    ...flagdContainer(settings, {
      isScraped: settings.serviceMonitor?.enabled || hasScrapeAnnotation(settings, annotations),
      secretName: await assembly.placed(credentialsSecret)[0]?.name(),
      securityContext: settings.podSecurityContext,
      blocksEventStream: blocksEventStream(settings),
    }),
    // flagd stops at once on SIGTERM, before proxies have let go of it, and its image has no `sleep` for `preStop`.
    lifecycle: within(drainSeconds, (seconds): Container["lifecycle"] =>
      seconds ? { preStop: { sleep: { seconds } } } : undefined,
    ),
  };
  return {
    // Always set: if it is omitted, the API server copies the old name back from the deprecated `serviceAccount` field.
    serviceAccountName: serviceAccountNameOf(settings),
    automountServiceAccountToken: featureFlagsRead(settings).length > 0,
    enableServiceLinks: false,
    terminationGracePeriodSeconds: derive(drainSeconds, (seconds) => seconds + SHUTDOWN_SECONDS),
    securityContext: within(settings.podSecurityContext, (given) => ({ ...RESTRICTED_POD, ...given })),
    imagePullSecrets: within(settings.imagePullSecrets ?? settings.defaults.imagePullSecrets, (secrets = []) =>
      omitEmpty(secrets.map((secret) => within(secret, (name) => (typeof name === "string" ? { name } : name)))),
    ),
    containers: concat<Value<Container>>([flagd], settings.extraContainers),
    volumes: omitEmpty(podVolumes(settings, configMaps)),
    nodeSelector,
    affinity,
    tolerations,
    priorityClassName,
    topologySpreadConstraints: spread(settings),
  };
}

function spread(settings: WorkloadSettings): PodSpec["topologySpreadConstraints"] {
  const labelSelector = { matchLabels: selectorLabels(settings.name) };
  const overNodes: SpreadConstraint = {
    maxSkew: 1,
    topologyKey: "kubernetes.io/hostname",
    whenUnsatisfiable: "ScheduleAnyway",
  };
  return within(settings.topologySpreadConstraints, (constraints = [overNodes]) =>
    omitEmpty(
      constraints.map((constraint) => within(constraint, (given): SpreadConstraint => ({ labelSelector, ...given }))),
    ),
  );
}
