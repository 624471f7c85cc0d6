import type { types } from "@pulumi/kubernetes";
import type { Input } from "@pulumi/pulumi";
import type { Integer } from "../core/arguments";
import { blockChild, type ChildArgs } from "../core/block";
import type { CommonSettings, Manifest } from "../core/child";
import { checkRange, Cursor } from "../core/cursor";
import { type Metadata, selectorLabels } from "../core/metadata";
import { derive, type Settled } from "../core/values";
import { PORTS } from "../daemon/ports";

/** A ServiceMonitor. It needs the Prometheus Operator's CRD. */
export interface ServiceMonitorArgs extends ChildArgs {
  /**
   * The time between scrapes.
   * @default Prometheus's own
   */
  intervalSeconds?: Input<Integer>;
}

/** The fields of the Prometheus Operator's CRD that are used here. */
interface ServiceMonitor {
  spec: {
    selector: types.input.meta.v1.LabelSelector;
    endpoints: { port: string; path: string; interval?: Input<string> }[];
  };
}

export const serviceMonitor = blockChild("serviceMonitor", { check, build });

function check(monitor: Cursor<Settled<ServiceMonitorArgs>>): void {
  checkRange(monitor.at("intervalSeconds"), 1);
}

function build(
  { intervalSeconds }: Settled<ServiceMonitorArgs>,
  metadata: Metadata,
  { name }: CommonSettings,
): Manifest<ServiceMonitor> {
  const interval = intervalSeconds === undefined ? undefined : derive(intervalSeconds, (seconds) => `${seconds}s`);
  return {
    apiVersion: "monitoring.coreos.com/v1",
    kind: "ServiceMonitor",
    metadata,
    spec: {
      selector: { matchLabels: selectorLabels(name) },
      endpoints: [{ port: PORTS.management.serviceName, path: "/metrics", interval }],
    },
  };
}
