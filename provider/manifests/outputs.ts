import type { CheckedFlagSet } from "../args/flag-sets";
import { FLAGS_KEY, ifEnabled, portOf, type Settings } from "../args/settings";
import type { FlagdDeploymentOutputs, FlagSetOutputs } from "../args/types";
import { concat, derive, peek, type Value, within } from "../args/values";
import { ingresses } from "./ingress";
import { PORT_NAMES } from "./ports";

/** Outputs of which any part may be veiled. */
export type VeiledOutputs<T> = Record<keyof T, unknown>;

/** With one of these, ALB listens on HTTPS without `tls`. */
const ALB_CERTIFICATE = "alb.ingress.kubernetes.io/certificate-arn";

export function deploymentOutputs(settings: Settings, namespace: Value<string>): VeiledOutputs<FlagdDeploymentOutputs> {
  const { name, defaults } = settings;
  const host = derive([name, namespace, "svc", defaults.clusterDomain ?? "cluster.local"], (parts) => parts.join("."));
  // Never FLAGD_SYNC_PORT: the JavaScript provider lets it win even in RPC mode.
  const environment = (resolver: string, port: Value<number>): object => ({
    FLAGD_RESOLVER: resolver,
    FLAGD_HOST: host,
    FLAGD_PORT: derive(port, String),
  });
  const [ingress, routes] = [ifEnabled(settings.ingress), ifEnabled(settings.gatewayApiRoutes)];
  return {
    namespace,
    deploymentName: name,
    serviceName: name,
    host,
    ports: Object.fromEntries(PORT_NAMES.map((port) => [port, portOf(settings, port)])),
    ofrepUrl: derive([host, portOf(settings, "ofrep")], (address) => `http://${address.join(":")}`),
    externalUrls: externalUrls(settings),
    exposure: ingress ? (routes ? "dual" : "ingress") : routes ? "gateway" : "none",
    rpcEnv: environment("rpc", portOf(settings, "evaluation")),
    inProcessEnv: environment("in-process", portOf(settings, "sync")),
  };
}

export function flagSetOutputs(
  set: CheckedFlagSet,
  name: Value<string>,
  namespace: Value<string>,
): VeiledOutputs<FlagSetOutputs> {
  const id = set.flagSetId ?? within(set.content, ({ flagSetId }) => flagSetId);
  return { name, namespace, key: FLAGS_KEY, selector: derive(id, (known) => known && `flagSetId=${known}`) };
}

function externalUrls(settings: Settings): Value<string[]> {
  const ingress = ifEnabled(settings.ingress);
  const routes = ifEnabled(settings.gatewayApiRoutes);
  const hasAlbCertificate = ALB_CERTIFICATE in (peek(ingresses(settings)[0]?.manifest.metadata.annotations) ?? {});
  const ofIngress = derive([ingress?.hosts, ingress?.tls], ([hosts = [], tls = []]) =>
    hosts.map((host) => {
      const secure = hasAlbCertificate || tls.some((entry) => !entry.hosts?.length || covers(entry.hosts, host));
      return { host, scheme: secure ? "https" : "http" };
    }),
  );
  const ofRoutes = derive(
    [routes?.hosts, routes?.grpcRoute?.hosts, routes?.scheme],
    ([hosts = [], grpcHosts = [], scheme = "https"]) => [...hosts, ...grpcHosts].map((host) => ({ host, scheme })),
  );
  return derive(concat<{ host: string; scheme: string }>(ofIngress, ofRoutes), (all) =>
    all
      .filter(({ host }, index) => !host.startsWith("*") && all.findIndex((other) => other.host === host) === index)
      .map(({ host, scheme }) => `${scheme}://${host}`),
  );
}

function covers(certified: string[], host: string): boolean {
  return certified.includes(host) || certified.includes(host.replace(/^[^.]+/, "*"));
}
