import { type PortName, portOf, type Settings } from "../args/settings";
import { flagdContainer } from "./container";
import { PORT_NAMES } from "./ports";

/** A Service finds a port by name anywhere in the pod, so these must not be names that an app would use. */
const SIDECAR_PORTS: Readonly<Record<PortName, string>> = {
  evaluation: "flagd",
  ofrep: "flagd-ofrep",
  sync: "flagd-sync",
  management: "flagd-metrics",
};

/** Two minutes for the first sync of a slow source. */
const STARTUP_TIMINGS = { periodSeconds: 1, timeoutSeconds: 2, failureThreshold: 120 };

/** The deployment's container, as an init container that keeps running. */
export function sidecarContainer(settings: Settings): Record<string, unknown> {
  return {
    ...flagdContainer(settings, { flagSets: new Map() }),
    restartPolicy: "Always",
    ports: PORT_NAMES.map((name) => ({
      name: SIDECAR_PORTS[name],
      containerPort: portOf(settings, name),
      protocol: "TCP",
    })),
    // The kubelet starts the app when this has passed. Without it, the app's first calls would race flagd's start.
    startupProbe: { httpGet: { path: "/readyz", port: portOf(settings, "management") }, ...STARTUP_TIMINGS },
  };
}
