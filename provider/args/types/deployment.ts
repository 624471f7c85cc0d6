import type { types } from "@pulumi/kubernetes";
import type { Input } from "@pulumi/pulumi";
import type { Integer } from "./common";
import type { DaemonArgs } from "./daemon";
import type { GatewayApiRoutesArgs, IngressArgs } from "./exposure";
import type { FlagArgs, NamedFlagSetArgs } from "./flag-set";
import type { AutoscalingArgs, NetworkPolicyArgs, PodDisruptionBudgetArgs, ServiceMonitorArgs } from "./operations";
import type { SourceArgs } from "./sources";

/** How the Service is reached. */
export type ServiceType = "ClusterIP" | "NodePort" | "LoadBalancer";

/** A flagd Deployment, its Service, its flags and its routes. */
export interface FlagdDeploymentArgs extends DaemonArgs {
  /**
   * The name of the Kubernetes objects: a DNS label that starts with a letter. Changing it replaces them.
   * @default the resource's name
   */
  name?: string;
  /**
   * The namespace of the objects. Changing it replaces them.
   * @default the Kubernetes provider's
   */
  namespace?: Input<string>;
  /**
   * Whether to take over the running Deployment, Service and Ingress or HTTPRoute of this name.
   * @default false
   */
  adopt?: boolean;
  /**
   * The number of pods. Not together with `autoscaling`.
   * @default 1 at first; later updates leave the running number alone
   */
  replicas?: Input<Integer>;
  /**
   * The Service's type. `NodePort` and `LoadBalancer` publish all four ports, sync and management included.
   * @default "ClusterIP"
   */
  serviceType?: Input<ServiceType>;
  /**
   * An existing ServiceAccount for the pods. It is bound to the Roles that sources need, and never created.
   * @default one of the deployment's own where it needs one, otherwise the namespace's default
   */
  serviceAccountName?: Input<string>;
  /** `name` or `namespace/name` of a FeatureFlagSource to read from the cluster. Other arguments win over it. */
  featureFlagSource?: Input<string>;

  /** Flags by key: short for a last entry of `flagSets` named `default`. */
  flags?: Input<Record<string, Input<FlagArgs>>>;
  /** The deployment's own sets of flags. A later set wins over an earlier one, and all win over `sources`. */
  flagSets?: NamedFlagSetArgs[];
  /** Flags that something else owns. A later source wins over an earlier one. */
  sources?: SourceArgs[];

  /** An Ingress. Not together with `gatewayApiRoutes`, unless `dualExposure` is set. */
  ingress?: IngressArgs;
  /** An HTTPRoute. Not together with `ingress`, unless `dualExposure` is set. */
  gatewayApiRoutes?: GatewayApiRoutesArgs;
  /**
   * Whether `ingress` and `gatewayApiRoutes` may both be enabled, during a cut-over.
   * @default false
   */
  dualExposure?: Input<boolean>;

  /** Labels for every object and the pods. */
  labels?: Record<string, Input<string>>;
  /** Annotations for every object and the pods. One of a well-known family goes only to the object that reads it. */
  annotations?: Record<string, Input<string>>;
  /** Labels for the pods. */
  podLabels?: Record<string, Input<string>>;
  /** Annotations for the pods. */
  podAnnotations?: Record<string, Input<string>>;
  /** Labels for the Deployment. */
  deploymentLabels?: Record<string, Input<string>>;
  /** Annotations for the Deployment. */
  deploymentAnnotations?: Record<string, Input<string>>;
  /** Labels for the Service. */
  serviceLabels?: Record<string, Input<string>>;
  /** Annotations for the Service. */
  serviceAnnotations?: Record<string, Input<string>>;
  /** Annotations for a ServiceAccount of the deployment's own, such as those of workload identity. */
  serviceAccountAnnotations?: Record<string, Input<string>>;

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
   * @default 5
   */
  drainSeconds?: Input<Integer>;
  /** More volumes for the pod. */
  volumes?: Input<Input<types.input.core.v1.Volume>[]>;
  /** More containers for the pod, used as given. */
  extraContainers?: Input<Input<types.input.core.v1.Container>[]>;

  /** A HorizontalPodAutoscaler. */
  autoscaling?: AutoscalingArgs;
  /** A PodDisruptionBudget. */
  podDisruptionBudget?: PodDisruptionBudgetArgs;
  /** A NetworkPolicy. */
  networkPolicy?: NetworkPolicyArgs;
  /** A ServiceMonitor. */
  serviceMonitor?: ServiceMonitorArgs;
}

/** Stack configuration under `flagd:`. It applies to every component of the stack. */
export interface StackDefaults {
  /** Labels for every object. Any argument wins over them. */
  labels?: Record<string, Input<string>>;
  /** Annotations for every object, placed as the shared `annotations` are. Any argument wins over them. */
  annotations?: Record<string, Input<string>>;
  /** The default of `image`. */
  image?: Input<string>;
  /** The default of `imagePullSecrets`. */
  imagePullSecrets?: Input<Input<string | types.input.core.v1.LocalObjectReference>[]>;
  /**
   * The cluster's DNS domain, for `host` and the outputs made from it.
   * @default "cluster.local"
   */
  clusterDomain?: Input<string>;
}
