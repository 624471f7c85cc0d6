import type { types } from "@pulumi/kubernetes";
import type { Input } from "@pulumi/pulumi";
import type { ChildArgs, Integer } from "./common";

/** A HorizontalPodAutoscaler. It needs a metrics server in the cluster. */
export interface AutoscalingArgs extends ChildArgs {
  /**
   * The fewest pods.
   * @default 1
   */
  minReplicas?: Input<Integer>;
  /** The most pods. Required when enabled. */
  maxReplicas?: Input<Integer>;
  /**
   * The average CPU use to aim for, in percent of the request.
   * @default 80, unless only a memory target is given
   */
  targetCpuUtilization?: Input<Integer>;
  /** The average memory use to aim for, in percent of the request. */
  targetMemoryUtilization?: Input<Integer>;
}

/** A PodDisruptionBudget. One that would block every node drain is an error. */
export interface PodDisruptionBudgetArgs extends ChildArgs {
  /** The pods that must stay: a number, or a percentage such as `"50%"`. Not together with `maxUnavailable`. */
  minAvailable?: Input<Integer | string>;
  /**
   * The pods that may be evicted at once: a number, or a percentage such as `"25%"`.
   * @default 1
   */
  maxUnavailable?: Input<Integer | string>;
}

/** A NetworkPolicy for traffic to the pods. An empty list of peers lets nobody in. */
export interface NetworkPolicyArgs extends ChildArgs {
  /**
   * Who may reach the evaluation and OFREP ports. Include the Ingress controller or Gateway if there is one.
   * @default anyone
   */
  evaluationFrom?: Input<Input<types.input.networking.v1.NetworkPolicyPeer>[]>;
  /**
   * Who may reach the sync port.
   * @default the pods of the namespace, or anyone when sync is routed
   */
  syncFrom?: Input<Input<types.input.networking.v1.NetworkPolicyPeer>[]>;
  /**
   * Who may reach the management port.
   * @default anyone
   */
  metricsFrom?: Input<Input<types.input.networking.v1.NetworkPolicyPeer>[]>;
}

/** A ServiceMonitor. It needs the Prometheus Operator's CRD. */
export interface ServiceMonitorArgs extends ChildArgs {
  /**
   * The time between scrapes.
   * @default Prometheus's own
   */
  intervalSeconds?: Input<Integer>;
}
