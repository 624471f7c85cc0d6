/** The package's public types. `npm run generate` makes the schema, the SDKs and docs/arguments.md from them. */
import type { Input } from "@pulumi/pulumi";
import type { CommonArgs } from "../core/child";
import type { AutoscalingArgs } from "./autoscaler";
import type { DaemonArgs } from "../daemon/arguments";
import type { SourceArgs } from "../daemon/source-arguments";
import type { WorkloadArgs } from "./deployment";
import type { PodDisruptionBudgetArgs } from "./disruption-budget";
import type { ExposuresArgs } from "./exposure/list";
import type { OwnFlagsArgs } from "../flag-set/arguments";
import type { NetworkPolicyArgs } from "./network-policy";
import type { PrometheusRuleArgs } from "./prometheus-rule";
import type { MainServiceArgs } from "./service";
import type { ServiceAccountArgs } from "./service-account";
import type { ServiceMonitorArgs } from "./service-monitor";

/** A flagd Deployment, its Service, its flags and its routes. */
export interface FlagdDeploymentArgs
  extends
    CommonArgs,
    OwnFlagsArgs,
    SourcesArgs,
    MainServiceArgs,
    ExposuresArgs,
    WorkloadArgs,
    ServiceAccountArgs,
    DaemonArgs {
  /** A HorizontalPodAutoscaler. */
  autoscaling?: AutoscalingArgs;
  /** A PodDisruptionBudget. */
  podDisruptionBudget?: PodDisruptionBudgetArgs;
  /** A NetworkPolicy. */
  networkPolicy?: NetworkPolicyArgs;
  /** A ServiceMonitor. */
  serviceMonitor?: ServiceMonitorArgs;
  /** A PrometheusRule with alerts. */
  prometheusRule?: PrometheusRuleArgs;
}

interface SourcesArgs {
  /** Flags that something else owns. A later source wins over an earlier one. */
  sources?: SourceArgs[];
  /** `name` or `namespace/name` of a FeatureFlagSource to read from the cluster. Other arguments win over it. */
  featureFlagSource?: Input<string>;
}

export type {
  AutoscalingArgs,
  DaemonArgs,
  NetworkPolicyArgs,
  PodDisruptionBudgetArgs,
  PrometheusRuleArgs,
  ServiceMonitorArgs,
  SourceArgs,
};
export type { ChildArgs } from "../core/block";
export type { StackDefaults } from "../core/stack-defaults";
export type { ImagePullPolicy, LogFormat, ProbesArgs, ProbeTimingsArgs } from "../daemon/arguments";
export type { PortsArgs, ServicePorts } from "../daemon/ports";
export type {
  BucketSourceArgs,
  ConfigMapSourceArgs,
  FeatureFlagSourceArgs,
  GrpcSourceArgs,
  HttpSourceArgs,
  OauthArgs,
  SecretKeyRefArgs,
} from "../daemon/source-arguments";
export type { Endpoint } from "./exposure/endpoints";
export type { IngressArgs, IngressController, PathType } from "./exposure/ingress";
export type { NamedExposureArgs } from "./exposure/list";
export type { GatewayApiRoutesArgs, GrpcRouteArgs, ParentRefArgs, Scheme } from "./exposure/routes";
export type { ExposureServiceArgs, ExposureServiceType, ExternalTrafficPolicy } from "./exposure/service";
export type { FeatureFlagCrdArgs, FeatureFlagCrdOutputs } from "../flag-set/feature-flag-crd";
export type {
  Delivery,
  FlagArgs,
  FlagEnvironmentArgs,
  FlagOverrideArgs,
  FlagSetArgs,
  FlagSetOutputs,
  FlagState,
  FlagTestArgs,
  NamedFlagSetArgs,
  OnBreakingChange,
  Validation,
} from "../flag-set/arguments";
export type * from "../flag-set/rule-arguments";
export type { Exposure, FlagdDeploymentOutputs } from "./outputs";
export type { ServiceType } from "./service";
