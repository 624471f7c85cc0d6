import type { Integer } from "./common";

/** What routes traffic from outside the cluster. */
export type Exposure = "none" | "ingress" | "gateway" | "dual";

/** The ports of flagd and of its Service. */
export interface ServicePorts {
  /** Evaluation, as gRPC and as HTTP+JSON. */
  evaluation: Integer;
  /** Probes and metrics. */
  management: Integer;
  /** Sync, for in-process clients. */
  sync: Integer;
  /** OFREP. */
  ofrep: Integer;
}

/** What a FlagdDeployment gives. */
export interface FlagdDeploymentOutputs {
  /** The namespace of the objects, also when it was left to the provider. */
  namespace: string;
  /** The Deployment's name. */
  deploymentName: string;
  /** The Service's name. */
  serviceName: string;
  /** The Service's DNS name inside the cluster. */
  host: string;
  /** The Service's ports. */
  ports: ServicePorts;
  /** The base URL for an OFREP client inside the cluster. */
  ofrepUrl: string;
  /** A base URL for each exposed host that is no wildcard: the Ingress's, the HTTPRoute's, then the GRPCRoute's. */
  externalUrls: string[];
  /** What routes traffic from outside the cluster. */
  exposure: Exposure;
  /** The environment for a client's container whose flagd provider evaluates remotely. */
  rpcEnv: Record<string, string>;
  /** The environment for a client's container whose flagd provider evaluates in process. */
  inProcessEnv: Record<string, string>;
}

/** What a FlagSet gives: all that a deployment's `sources` need. */
export interface FlagSetOutputs {
  /** The name of the ConfigMap or FeatureFlag. */
  name: string;
  /** Its namespace. */
  namespace: string;
  /** The ConfigMap's key that holds the flags. */
  key: string;
  /** The selector for these flags, `flagSetId=<id>`, where the set has an id. */
  selector?: string;
}

/** What a FeatureFlagCrd gives. */
export interface FeatureFlagCrdOutputs {
  /** The CRD's name. */
  name: string;
}
