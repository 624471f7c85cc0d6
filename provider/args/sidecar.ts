import type { types } from "@pulumi/kubernetes";
import type { Input } from "@pulumi/pulumi";
import { closest, type Finding } from "../flags";
import { checkDeployment, type Checked } from "./check";
import { Place } from "./place";
import { DEFAULT_PORTS, type DeploymentArguments, type PortName, portOf, type Settings } from "./settings";
import type { DaemonArgs, SourceArgs } from "./types";
import { isRecord, peek } from "./values";

/** flagd as a container of your own pod. */
export interface SidecarArgs extends DaemonArgs {
  /** Where the flags are; a later source wins. The helper makes no Secret, so a token goes in `http.authSecretRef`. */
  sources: SourceArgs[];
  /** The volumes that `volumeMounts` name. They are returned with flagd's own. */
  volumes?: Input<types.input.core.v1.Volume>[];
  /**
   * How the app's flagd provider evaluates, which decides the port in `env`.
   * @default "rpc"
   */
  resolver?: "rpc" | "in-process";
  /** The ports that the pod's other containers listen on. It is an error if flagd would take one of them. */
  appPorts?: number[];
}

/** The arguments that mean the same as in a FlagdDeployment. */
const SHARED: Record<Exclude<keyof SidecarArgs, "resolver" | "appPorts">, true> = {
  sources: true,
  volumes: true,
  image: true,
  flagdVersion: true,
  imagePullPolicy: true,
  ports: true,
  logFormat: true,
  debugLogging: true,
  cors: true,
  contextValues: true,
  headerToContextMappings: true,
  otelCollectorUri: true,
  streamDeadlineSeconds: true,
  env: true,
  envFrom: true,
  extraArgs: true,
  resources: true,
  securityContext: true,
  probes: true,
  volumeMounts: true,
};

/** A deployment's checks, and those that come from sharing a pod and from registering nothing. */
export function checkSidecar(given: unknown, defaults: unknown): Checked<Settings> {
  const own: Finding[] = [];
  const root = Place.root<Record<string, unknown>>(isRecord(given) ? given : {}, own);
  const shared = root.entries().filter(([name]) => Object.hasOwn(SHARED, name));
  const args = Object.fromEntries(shared.map(([name, place]) => [name, place.raw]));
  const { findings, value } = checkDeployment({ resourceName: "sidecar", args, defaults });

  checkNames(root);
  root.at("resolver").require((name) => name === "rpc" || name === "in-process", 'is not "rpc" or "in-process".');
  for (const list of [root.at("volumes"), root.at("appPorts")]) {
    if (list.given && !Array.isArray(list.raw))
      list.error("This must be a plain list, not an Output. Give it directly.");
  }
  const settings = Place.root<DeploymentArguments>(value, own);
  if (findings.some(({ path }) => path === "flags")) {
    settings.at("sources").error("flagd does not start without flags. Give a source, such as a FlagSet's ConfigMap.");
  }
  refuseCredentials(settings);
  for (const name of Object.keys(DEFAULT_PORTS) as PortName[]) {
    const taken = (root.at("appPorts") as Place<unknown[]>).items().map((port) => port.value);
    settings
      .at("ports")
      .at(name)
      .holding(peek(portOf(value, name)))
      .require((port) => !taken.includes(port), "is in appPorts, and a pod's containers share ports. Set another.");
  }
  // A native sidecar is stopped after the app, so there is nothing left to drain.
  return {
    findings: [...findings.filter(({ path }) => path !== "flags"), ...own],
    value: { ...value, drainSeconds: 0 },
  };
}

function checkNames(root: Place<Record<string, unknown>>): void {
  const names = [...Object.keys(SHARED), "resolver", "appPorts"];
  for (const [name, place] of root.entries()) {
    if (names.includes(name)) continue;
    const meant = closest(name, names);
    const remedy = /^flag(s|Sets)$/.test(name)
      ? "Make a FlagSet, and list its ConfigMap in sources."
      : meant
        ? `Did you mean "${meant}"?`
        : "Set it on your own pod, or remove it.";
    place.error(`A sidecar has no such argument. ${remedy}`, "unknown-argument");
  }
}

/** A deployment puts these in a Secret of its own. */
function refuseCredentials(args: Place<DeploymentArguments>): void {
  for (const source of args.at("sources").items()) {
    const [http, grpc] = [source.at("http"), source.at("grpc")];
    const credentials = [http.at("authHeader"), http.at("headers"), http.at("oauth")];
    const texts = [http.at("url"), source.at("bucket").at("url"), ...grpc.entries().map(([, field]) => field)];
    for (const place of [...credentials, ...texts.filter(({ secret }) => secret)].filter(({ given }) => given)) {
      place.error(
        "A sidecar makes no Secret, so this would be plain text in the pod spec. " +
          "Put the Authorization header in a Secret, and name that in http.authSecretRef.",
      );
    }
  }
}
