import type { types } from "@pulumi/kubernetes";
import type { Input } from "@pulumi/pulumi";
import type { ChildArgs, Integer } from "./common";

/** One of flagd's client APIs. The management port is never routed. */
export type Endpoint = "evaluation" | "ofrep" | "sync";

/** An Ingress controller whose needs for gRPC are known. */
export type IngressController = "nginx" | "traefik" | "alb";

/** How an Ingress matches its paths. */
export type PathType = "Prefix" | "Exact" | "ImplementationSpecific";

/** The scheme at which clients reach a Gateway. */
export type Scheme = "http" | "https";

/** An Ingress in front of flagd. */
export interface IngressArgs extends ChildArgs {
  /** The host names to serve, such as `flags.example.com`, without scheme or port. Required when enabled. */
  hosts?: Input<Input<string>[]>;
  /**
   * The IngressClass that serves the Ingress.
   * @default the cluster's default class
   */
  ingressClassName?: Input<string>;
  /**
   * How the paths match.
   * @default "Prefix"
   */
  pathType?: Input<PathType>;
  /** The certificates. A host that one of them covers is `https` in `externalUrls`. */
  tls?: Input<Input<types.input.networking.v1.IngressTLS>[]>;
  /**
   * One path in place of the three evaluation services' paths. It must cover all three.
   * @default `/flagd.evaluation.v1.Service`, `/flagd.evaluation.v2.Service` and `/schema.v1.Service`
   */
  flagdPath?: Input<string>;
  /**
   * The path of OFREP.
   * @default "/ofrep"
   */
  ofrepPath?: Input<string>;
  /**
   * The path of the sync service.
   * @default "/flagd.sync.v1.FlagSyncService"
   */
  syncPath?: Input<string>;
  /**
   * The APIs to route. `sync` hands every targeting rule to anyone who asks.
   * @default all three, with a warning
   */
  endpoints?: Endpoint[];
  /** Adds the annotations and the second Service or Ingress that this controller needs to carry gRPC beside OFREP. */
  controller?: IngressController;
  /**
   * Whether the update waits until the controller has given the Ingress an address.
   * @default false
   */
  waitForAddress?: Input<boolean>;
}

/** A Gateway, or one of its listeners, that a route attaches to. */
export interface ParentRefArgs {
  /** The Gateway's name. */
  name: Input<string>;
  /**
   * The Gateway's namespace.
   * @default the route's
   */
  namespace?: Input<string>;
  /** The name of one listener. */
  sectionName?: Input<string>;
  /** The port of the listeners to attach to. */
  port?: Input<Integer>;
  /**
   * The parent's API group.
   * @default "gateway.networking.k8s.io"
   */
  group?: Input<string>;
  /**
   * The parent's kind.
   * @default "Gateway"
   */
  kind?: Input<string>;
}

/** A GRPCRoute beside the HTTPRoute, for Gateways that carry gRPC no other way. */
export interface GrpcRouteArgs {
  /** Host names of its own: a Gateway may refuse an HTTPRoute and a GRPCRoute on one host. */
  hosts: Input<Input<string>[]>;
  /**
   * The Gateways to attach to.
   * @default those of the HTTPRoute
   */
  parentRefs?: Input<Input<ParentRefArgs>[]>;
}

/** A Gateway API HTTPRoute in front of flagd. It carries gRPC, HTTP+JSON and OFREP alike. */
export interface GatewayApiRoutesArgs extends ChildArgs {
  /**
   * The host names to serve, without scheme or port.
   * @default every host of the listener
   */
  hosts?: Input<Input<string>[]>;
  /** The Gateways to attach to. Required when enabled. */
  parentRefs?: Input<Input<ParentRefArgs>[]>;
  /**
   * The APIs to route. `sync` hands every targeting rule to anyone who asks.
   * @default all three, with a warning
   */
  endpoints?: Endpoint[];
  /**
   * The scheme of `externalUrls`. It changes no object.
   * @default "https"
   */
  scheme?: Input<Scheme>;
  /** Adds a GRPCRoute. */
  grpcRoute?: GrpcRouteArgs;
  /**
   * Whether the update waits until every Gateway has accepted the routes, and fails after 90 seconds if one has not.
   * @default false
   */
  waitForAccepted?: Input<boolean>;
}
