import type { PortName } from "../args/settings";
import type { Endpoint } from "../args/types";

interface PortFacts {
  option: string;
  /** The names are the operator's. */
  containerName: string;
  serviceName: string;
  grpc: boolean;
}

export const PORTS: Readonly<Record<PortName, PortFacts>> = {
  evaluation: { option: "port", containerName: "flagd", serviceName: "flagd", grpc: true },
  ofrep: { option: "ofrep-port", containerName: "ofrep", serviceName: "ofrep", grpc: false },
  sync: { option: "sync-port", containerName: "sync", serviceName: "sync", grpc: true },
  management: { option: "management-port", containerName: "management", serviceName: "metrics", grpc: false },
};

export const PORT_NAMES = Object.keys(PORTS) as PortName[];

/** The path prefixes that flagd serves for each endpoint. For gRPC, each is a service's name after a slash. */
export const PATHS: Readonly<Record<Endpoint, string[]>> = {
  evaluation: ["/flagd.evaluation.v1.Service", "/flagd.evaluation.v2.Service", "/schema.v1.Service"],
  ofrep: ["/ofrep"],
  sync: ["/flagd.sync.v1.FlagSyncService"],
};

export function isGrpc(port: PortName): boolean {
  return PORTS[port].grpc;
}
