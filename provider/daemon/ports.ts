import type { Input } from "@pulumi/pulumi";
import type { Integer } from "../core/arguments";
import { checkDistinct, checkRange, Cursor } from "../core/cursor";
import { type Settled, type Value, within } from "../core/values";

/** flagd's ports. Each value drives the argument, the container, the probes, the Service, the routes and the outputs. */
export interface PortsArgs {
  /**
   * Evaluation, as gRPC and as HTTP+JSON.
   * @default 8013
   */
  evaluation?: Input<Integer>;
  /**
   * Probes and metrics.
   * @default 8014
   */
  management?: Input<Integer>;
  /**
   * Sync, for in-process clients.
   * @default 8015
   */
  sync?: Input<Integer>;
  /**
   * OFREP.
   * @default 8016
   */
  ofrep?: Input<Integer>;
}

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

export type PortName = keyof ServicePorts;

export interface PortSettings {
  ports?: Settled<Input<PortsArgs>>;
}

export const DEFAULT_PORTS: Readonly<ServicePorts> = { evaluation: 8013, management: 8014, sync: 8015, ofrep: 8016 };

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

export function isGrpc(port: PortName): boolean {
  return PORTS[port].grpc;
}

export function portOf(settings: PortSettings, name: PortName): Value<number> {
  return within(settings.ports, (ports): Value<number> => ports?.[name] ?? DEFAULT_PORTS[name]);
}

/** `others` are the ports of the pod's other containers. */
export function checkPorts(ports: Cursor<PortSettings["ports"]>, others: Cursor<unknown>[]): void {
  const names = Object.keys(DEFAULT_PORTS) as PortName[];
  // Defaults first, so that a clash is reported at the port that was given.
  const defaults = names.flatMap((name) => (ports.at(name).absent ? ports.at(name).holding(DEFAULT_PORTS[name]) : []));
  checkDistinct<unknown>(
    [...defaults, ...names.map((name) => ports.at(name)), ...others],
    (earlier) => `is already the port of ${earlier}. Give each its own port.`,
  );
  for (const [, port] of ports.entries()) checkRange(port, 1, 65535);
}
