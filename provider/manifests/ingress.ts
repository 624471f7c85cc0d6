import type { TextMap } from "../args/metadata";
import { endpointsOf, ifEnabled, portOf, type Settings } from "../args/settings";
import type { Endpoint } from "../args/types";
import { derive, peek, type Value, within } from "../args/values";
import type { Child } from "./child";
import { deploymentScope, metadata, type ObjectMetadata, PATCH_FORCE, SKIP_AWAIT } from "./metadata";
import { isGrpc, PATHS } from "./ports";
import { grpcService } from "./service";

type Ingress = NonNullable<Settings["ingress"]>;

const PATH_ARGUMENTS = { evaluation: "flagdPath", ofrep: "ofrepPath", sync: "syncPath" } as const;

/** A sync stream is silent until a flag changes, and nginx would cut it after 60 seconds. */
const NGINX_STREAMS: TextMap = {
  "nginx.ingress.kubernetes.io/proxy-read-timeout": "86400",
  "nginx.ingress.kubernetes.io/proxy-send-timeout": "86400",
};

export function ingresses(settings: Settings): Child[] {
  const ingress = ifEnabled(settings.ingress);
  if (!ingress) return [];
  const endpoints = endpointsOf(ingress);
  if (ingress.controller !== "nginx") {
    const suggested = ingress.controller === "alb" ? albAnnotations(settings) : {};
    return [ingressFor(settings, ingress, endpoints, "", { suggested })];
  }

  // nginx chooses the protocol per Ingress, and OFREP speaks only HTTP/1.1.
  const grpc = { suggested: NGINX_STREAMS, required: { "nginx.ingress.kubernetes.io/backend-protocol": "GRPC" } };
  if (!endpoints.includes("ofrep")) return [ingressFor(settings, ingress, endpoints, "", grpc)];
  const unbuffered = { ...NGINX_STREAMS, "nginx.ingress.kubernetes.io/proxy-buffering": "off" };
  const ofrep = ingressFor(settings, ingress, ["ofrep"], "", { suggested: unbuffered });
  if (endpoints.length === 1) return [ofrep];
  // cert-manager lets only one Ingress own a certificate.
  const without = /^(cert-manager\.io\/|kubernetes\.io\/tls-acme$)/;
  return [ofrep, ingressFor(settings, ingress, endpoints.filter(isGrpc), "-grpc", { ...grpc, without })];
}

function ingressFor(
  settings: Settings,
  ingress: Ingress,
  endpoints: Endpoint[],
  suffix: string,
  annotations: ObjectMetadata & { suggested: TextMap },
): Child {
  const grpcServiceName = grpcService(settings)?.manifest.metadata.name ?? settings.name;
  const paths = endpoints.flatMap((endpoint) => {
    const override = ingress[PATH_ARGUMENTS[endpoint]];
    const name = isGrpc(endpoint) ? grpcServiceName : settings.name;
    return (override === undefined ? PATHS[endpoint] : [override]).map((path: Value<string>) => ({
      path,
      pathType: ingress.pathType ?? "Prefix",
      backend: { service: { name, port: { number: portOf(settings, endpoint) } } },
    }));
  });
  return {
    suffix,
    adopt: settings.adopt && suffix === "",
    manifest: {
      apiVersion: "networking.k8s.io/v1",
      kind: "Ingress",
      metadata: metadata(deploymentScope(settings), settings.name + suffix, {
        ...annotations,
        target: "ingress",
        labels: ingress.labels,
        annotations: ingress.annotations,
        suggested: { ...PATCH_FORCE, ...annotations.suggested, ...(peek(ingress.waitForAddress) ? {} : SKIP_AWAIT) },
      }),
      spec: {
        ingressClassName: ingress.ingressClassName,
        tls: ingress.tls,
        rules: within(ingress.hosts, (hosts = []) => hosts.map((host) => ({ host, http: { paths } }))),
      },
    },
  };
}

/** By default ALB needs node ports, asks for `/`, which flagd does not serve, and cuts a stream idle for 60 seconds. */
function albAnnotations(settings: Settings): TextMap {
  return {
    "alb.ingress.kubernetes.io/target-type": "ip",
    "alb.ingress.kubernetes.io/healthcheck-port": derive(portOf(settings, "management"), String),
    "alb.ingress.kubernetes.io/healthcheck-path": "/readyz",
    "alb.ingress.kubernetes.io/load-balancer-attributes": "idle_timeout.timeout_seconds=4000",
  };
}
