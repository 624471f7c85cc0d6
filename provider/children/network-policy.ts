import type { types } from "@pulumi/kubernetes";
import type { Input } from "@pulumi/pulumi";
import { blockChild, type ChildArgs } from "../core/block";
import type { Manifest } from "../core/child";
import { Cursor } from "../core/cursor";
import { type Metadata, selectorLabels } from "../core/metadata";
import { concat, derive, type Settled, type Value, within } from "../core/values";
import { type PortName, portOf } from "../daemon/ports";
import { endpointsOf } from "./exposure/endpoints";
import { type ExposedSettings, exposuresOf, syncExposure } from "./exposure/list";
import type { ExposureService } from "./exposure/service";

/** A NetworkPolicy for traffic to the pods. An empty list of peers lets nobody in. */
export interface NetworkPolicyArgs extends ChildArgs {
  /**
   * Who may reach the evaluation and OFREP ports. Include the Ingress controller or Gateway if there is one.
   * @default anyone
   */
  evaluationFrom?: Input<Input<types.input.networking.v1.NetworkPolicyPeer>[]>;
  /**
   * Who may reach the sync port.
   * @default the pods of the namespace, or anyone when an Ingress, a route, a NodePort or a LoadBalancer has sync
   */
  syncFrom?: Input<Input<types.input.networking.v1.NetworkPolicyPeer>[]>;
  /**
   * Who may reach the management port.
   * @default anyone
   */
  metricsFrom?: Input<Input<types.input.networking.v1.NetworkPolicyPeer>[]>;
}

type Policy = Settled<NetworkPolicyArgs>;
type IngressRule = Settled<types.input.networking.v1.NetworkPolicyIngressRule>;
type Port = Settled<types.input.networking.v1.NetworkPolicyPort>;

export const networkPolicy = blockChild("networkPolicy", { check, build });

function check(policy: Cursor<Policy>): void {
  const lists = [policy.at("evaluationFrom"), policy.at("syncFrom"), policy.at("metricsFrom")];
  for (const peer of lists.flatMap((list) => list.items())) {
    const selects = peer.at("podSelector").given || peer.at("namespaceSelector").given;
    if (!peer.unknown && selects === peer.at("ipBlock").given) {
      peer.error("A peer is an ipBlock, or else a podSelector, a namespaceSelector or both. Give one of these.");
    }
  }
}

function build(
  policy: Policy,
  metadata: Metadata,
  settings: ExposedSettings,
): Manifest<types.input.networking.v1.NetworkPolicy> {
  // Kubernetes reads an empty `from` as anyone, so a rule for nobody is left out.
  const rule = (names: PortName[], peers: Policy["syncFrom"]): Value<IngressRule[]> => {
    const ports = names.map((name): Port => ({ protocol: "TCP", port: portOf(settings, name) }));
    return within(peers, (from): Value<IngressRule[]> => (from?.length === 0 ? [] : [{ ports, from }]));
  };
  const main: ExposureService = { ...settings, enabled: true, endpoints: ["evaluation", "ofrep", "sync"] };
  const services = [main, ...exposuresOf(settings).map(({ service }) => service)];
  const ofLoadBalancers = services.flatMap((service) => {
    if (!service?.loadBalancerSourceRanges) return [];
    const peers = derive(service.loadBalancerSourceRanges, (ranges) => ranges.map((cidr) => ({ ipBlock: { cidr } })));
    return [rule(endpointsOf(service), peers)];
  });
  return {
    apiVersion: "networking.k8s.io/v1",
    kind: "NetworkPolicy",
    metadata,
    spec: {
      podSelector: { matchLabels: selectorLabels(settings.name) },
      policyTypes: ["Ingress"],
      ingress: concat(
        rule(["evaluation", "ofrep"], policy.evaluationFrom),
        rule(["sync"], policy.syncFrom ?? (syncExposure(settings) ? undefined : [{ podSelector: {} }])),
        rule(["management"], policy.metricsFrom),
        ...ofLoadBalancers,
      ),
    },
  };
}
