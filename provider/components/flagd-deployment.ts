import type * as pulumi from "@pulumi/pulumi";
import { checkDeployment } from "../args/check";
import type { Settings } from "../args/settings";
import type { Exposure, FlagdDeploymentArgs, FlagdDeploymentOutputs, ServicePorts } from "../args/types";
import { assemble } from "../manifests/assemble";
import { deploymentOutputs } from "../manifests/outputs";
import { type Blueprint, CheckedComponent } from "./checked-component";
import { withClusterSource } from "./cluster-source";
import { placeOwnFlagSet } from "./flag-set";
import type { Registered } from "./registrar";
import { rendersOnly } from "./renders-only";

const BLUEPRINT: Blueprint<Settings, FlagdDeploymentOutputs> = {
  component: "FlagdDeployment",
  check: checkDeployment,
  async register(own, registrar, given) {
    const settings = own.featureFlagSource === undefined ? own : await withClusterSource(own, registrar, given);
    if (settings.adopt) await registrar.findNamespace(settings.namespace);
    // A file has no running count to leave alone, and would keep an old one beside its autoscaler.
    const forFiles = (await rendersOnly(registrar.parent)) && { ignoreChanges: undefined };
    const { service, deployment } = await assemble<Registered>(settings, {
      place: (child, after) => registrar.place({ ...child, ...forFiles }, after),
      placeFlagSet: (set, child) => placeOwnFlagSet(registrar, set, child),
    });
    const outputs = deploymentOutputs(settings, await service.namespace());
    return { outputs, ready: [service.resource, deployment.resource] };
  },
};

/**
 * flagd on Kubernetes: a Deployment, a Service, checked flags, and an Ingress or an HTTPRoute if one is enabled.
 *
 * @example
 * const flagd = new FlagdDeployment("feature-flags", {
 *   replicas: 2,
 *   flags: { "new-checkout": booleanFlag(false) },
 * });
 * export const clientEnv = flagd.rpcEnv;
 */
export class FlagdDeployment extends CheckedComponent<FlagdDeploymentOutputs> {
  /** The namespace of the objects, also when it was left to the provider. */
  declare readonly namespace: pulumi.Output<string>;
  /** The Deployment's name. */
  declare readonly deploymentName: pulumi.Output<string>;
  /** The Service's name. */
  declare readonly serviceName: pulumi.Output<string>;
  /** The Service's DNS name inside the cluster. */
  declare readonly host: pulumi.Output<string>;
  /** The Service's ports. */
  declare readonly ports: pulumi.Output<ServicePorts>;
  /** The base URL for an OFREP client inside the cluster. */
  declare readonly ofrepUrl: pulumi.Output<string>;
  /** A base URL for each exposed host that is no wildcard. */
  declare readonly externalUrls: pulumi.Output<string[]>;
  /** What routes traffic from outside the cluster. */
  declare readonly exposure: pulumi.Output<Exposure>;
  /** The environment for a client's container whose flagd provider evaluates remotely. */
  declare readonly rpcEnv: pulumi.Output<Record<string, string>>;
  /** The environment for a client's container whose flagd provider evaluates in process. */
  declare readonly inProcessEnv: pulumi.Output<Record<string, string>>;

  constructor(name: string, args: FlagdDeploymentArgs, opts?: pulumi.ComponentResourceOptions) {
    super(BLUEPRINT, name, args, opts);
  }
}
