import { CONTAINER_NAME } from "../args/layout";
import { imageOf, type PortName, portOf, type Settings } from "../args/settings";
import { type Value, within } from "../args/values";
import { flagdArguments, flagdEnvironment } from "./daemon";
import { PORTS } from "./ports";
import { flagdMounts, type ObjectNames } from "./volumes";

/** With no user id, so that OpenShift can choose one. The image's own is not root. */
export const RESTRICTED_POD = { runAsNonRoot: true, seccompProfile: { type: "RuntimeDefault" } };

const RESTRICTED_CONTAINER = {
  ...RESTRICTED_POD,
  allowPrivilegeEscalation: false,
  capabilities: { drop: ["ALL"] },
  readOnlyRootFilesystem: true,
};

/** The operator's order. */
const PORT_ORDER: PortName[] = ["management", "evaluation", "ofrep", "sync"];

export function drainSecondsOf(settings: Settings): Value<number> {
  return settings.drainSeconds ?? 5;
}

export function flagdContainer(settings: Settings, names: ObjectNames): Record<string, unknown> {
  return {
    name: CONTAINER_NAME,
    image: imageOf(settings, settings.defaults),
    imagePullPolicy: settings.imagePullPolicy,
    args: flagdArguments(settings),
    env: flagdEnvironment(settings, names.secret),
    envFrom: settings.envFrom,
    ports: PORT_ORDER.map((name) => ({
      name: PORTS[name].containerName,
      containerPort: portOf(settings, name),
      protocol: "TCP",
    })),
    readinessProbe: probe(settings, "readiness", "/readyz", 2),
    livenessProbe: probe(settings, "liveness", "/healthz", 10),
    // flagd stops at once on SIGTERM, before proxies have let go of it, and its image has no `sleep`.
    lifecycle: within(drainSecondsOf(settings), (seconds) =>
      seconds ? { preStop: { sleep: { seconds } } } : undefined,
    ),
    resources: settings.resources ?? { requests: { cpu: "100m", memory: "64Mi" } },
    securityContext: securityContext(settings),
    volumeMounts: omitEmpty(flagdMounts(settings, names)),
  };
}

export function omitEmpty<T>(list: Value<T[]>): Value<T[]> | undefined {
  return Array.isArray(list) && list.length === 0 ? undefined : list;
}

/** A container's field beats the pod's, so a default must give way to what was given for the pod. */
function securityContext(settings: Settings): Value<object> {
  return within(settings.podSecurityContext, (ofPod = {}) => {
    const defaults = Object.entries(RESTRICTED_CONTAINER).filter(([field]) => !(field in ofPod));
    return within(settings.securityContext, (given) => ({ ...Object.fromEntries(defaults), ...given }));
  });
}

function probe(settings: Settings, kind: "readiness" | "liveness", path: string, periodSeconds: number): Value<object> {
  const httpGet = { path, port: portOf(settings, "management") };
  return within(settings.probes, (probes) =>
    within(probes?.[kind], (timings) => ({ httpGet, periodSeconds, timeoutSeconds: 2, ...timings })),
  );
}
