import { dnsLabel } from "../args/layout";
import { selectorLabels, type TextMap } from "../args/metadata";
import { endpointsOf, ifEnabled, type PortName, portOf, type Settings } from "../args/settings";
import { peek } from "../args/values";
import type { Child } from "./child";
import { deploymentScope, metadata, PATCH_FORCE, SKIP_AWAIT } from "./metadata";
import { isGrpc, PORT_NAMES, PORTS } from "./ports";

/** In place of the provider's own wait, which includes 10 seconds for endpoints to settle. */
const AWAIT_ADDRESS: TextMap = { "pulumi.com/waitFor": "jsonpath={.status.loadBalancer.ingress[0]}" };

export function service(settings: Settings): Child {
  const type = settings.serviceType ?? "ClusterIP";
  return {
    adopt: settings.adopt,
    // An import records the address as if it had been asked for, and giving that up would replace the Service.
    ignoreChanges: ["spec.clusterIP"],
    manifest: {
      apiVersion: "v1",
      kind: "Service",
      metadata: metadata(deploymentScope(settings), settings.name, {
        target: "service",
        labels: settings.serviceLabels,
        annotations: settings.serviceAnnotations,
        suggested: { ...PATCH_FORCE, ...(peek(type) === "LoadBalancer" ? AWAIT_ADDRESS : SKIP_AWAIT) },
      }),
      spec: { type, selector: selectorLabels(settings.name), ports: servicePorts(settings, PORT_NAMES) },
    },
  };
}

/** Traefik and ALB choose the protocol per Service, and OFREP speaks only HTTP/1.1, so gRPC needs its own. */
export function grpcService(settings: Settings): Child | undefined {
  const ingress = ifEnabled(settings.ingress);
  const ports = ingress ? endpointsOf(ingress).filter(isGrpc) : [];
  if (ports.length === 0 || (ingress?.controller !== "traefik" && ingress?.controller !== "alb")) return undefined;
  const alb = ingress.controller === "alb";
  return {
    suffix: "-grpc",
    manifest: {
      apiVersion: "v1",
      kind: "Service",
      metadata: metadata(deploymentScope(settings), dnsLabel(settings.name, "-grpc"), {
        target: "service",
        labels: settings.serviceLabels,
        annotations: settings.serviceAnnotations,
        suggested: SKIP_AWAIT,
        required: alb
          ? { "alb.ingress.kubernetes.io/backend-protocol-version": "HTTP2" }
          : { "traefik.ingress.kubernetes.io/service.serversscheme": "h2c" },
        without: /^(prometheus\.io\/|external-dns\.|service\.beta\.kubernetes\.io\/|pulumi\.com\/waitFor$)/,
      }),
      spec: { type: "ClusterIP", selector: selectorLabels(settings.name), ports: servicePorts(settings, ports) },
    },
  };
}

function servicePorts(settings: Settings, names: PortName[]): object[] {
  return names.map((name) => ({
    name: PORTS[name].serviceName,
    port: portOf(settings, name),
    targetPort: portOf(settings, name),
    protocol: "TCP",
    // The Gateway API's standard value. Traefik refuses "grpc".
    appProtocol: isGrpc(name) ? "kubernetes.io/h2c" : "http",
  }));
}
