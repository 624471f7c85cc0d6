import { parseFlagdVersion } from "../../flags/flagd-version";
import type { Place } from "../place";
import { parseQuantity } from "../quantity";
import { DEFAULT_PORTS, type DeploymentArguments, type PortName } from "../settings";
import { checkDistinct, checkRange, isEmpty, type TextPlace } from "./names";
import { checkHeaderNames, hasCredentials } from "./urls";
import type { VersionGate } from "./version";

type Arguments = Place<DeploymentArguments>;

export function checkDaemon(args: Arguments, needs: VersionGate): void {
  checkImage(args.at("image"));
  args
    .at("flagdVersion")
    .require((text) => parseFlagdVersion(text) !== undefined, 'is not a flagd version. Give one such as "v0.16.1".');
  checkDistinct(listeningPorts(args), (earlier) => `is already the port of ${earlier}. Give each its own port.`);
  for (const [, port] of args.at("ports").entries()) checkRange(port, 1, 65535);

  checkCors(args.at("cors"));
  checkRange(args.at("streamDeadlineSeconds"), 0);
  checkHeaderNames(args.at("headerToContextMappings"));
  for (const [, value] of args.at("contextValues").entries()) refuseSecret(value);
  const collector = args.at("otelCollectorUri");
  if (hasCredentials(collector.value)) {
    collector.error("The URL holds credentials. Give them as OTEL_EXPORTER_OTLP_HEADERS in env, with valueFrom.");
  } else {
    collector.require((text) => /^\S+$/.test(text), "is not a collector's address. Give host:port, or a URL.");
  }
  if (args.at("contextValues").entries().length > 0) needs(args.at("contextValues"), "v0.11.5");
  if (args.at("headerToContextMappings").entries().length > 0) needs(args.at("headerToContextMappings"), "v0.12.5");
  if (args.at("streamDeadlineSeconds").value !== 0) needs(args.at("streamDeadlineSeconds"), "v0.12.5");

  checkResources(args.at("resources"));
  for (const [probe, timings] of args.at("probes").entries()) {
    for (const [name, timing] of timings.entries()) {
      const onlyOne = probe === "liveness" && name === "successThreshold";
      checkRange(timing, name === "initialDelaySeconds" ? 0 : 1, onlyOne ? 1 : undefined);
    }
  }
}

export function checkImage(image: TextPlace): void {
  image.require((text) => /^\S+$/.test(text) && !text.includes("://"), "is not an image. Give one as name:tag.");
}

/** Text for a pod spec, which anyone who may list pods can read. */
export function refuseSecret(text: TextPlace): void {
  if (!text.secret || !text.given) return;
  text.error(
    "A Pulumi secret here would be plain text in the pod spec. Put it in a Secret, and name that in env with valueFrom.",
  );
}

/** Defaults first, so that a clash is reported at the port that was given. */
function listeningPorts(args: Arguments): Place<unknown>[] {
  const ports = (Object.keys(DEFAULT_PORTS) as PortName[]).map((name) => [name, args.at("ports").at(name)] as const);
  const extraPorts = args
    .at("extraContainers")
    .items()
    .flatMap((container) => container.at("ports").items())
    .filter((port) => (port.at("protocol").value ?? "TCP") === "TCP");
  return [
    ...ports.filter(([, port]) => port.absent).map(([name, port]) => port.holding(DEFAULT_PORTS[name])),
    ...ports.map(([, port]) => port),
    ...extraPorts.map((port) => port.at("containerPort")),
  ] as Place<unknown>[];
}

function checkCors(cors: Place<DeploymentArguments["cors"]>): void {
  if (cors.given && isEmpty(cors)) {
    cors.error('flagd reads an empty list as every origin. List the origins, or give ["*"] to mean that.');
  }
  for (const origin of cors.items()) {
    if (origin.value === "") origin.error("An empty origin matches nothing, or alone, everything. Remove it.");
    else if (origin.value !== undefined && !/^(\*.*|null|[a-z][-+.\w]*:\/\/[^/]+)$/i.test(origin.value)) {
      origin.warn("Browsers send an origin with a scheme and no path, so this matches none. Write https://host.");
    }
  }
}

function checkResources(resources: Place<DeploymentArguments["resources"]>): void {
  for (const [, quantity] of [...resources.at("requests").entries(), ...resources.at("limits").entries()]) {
    quantity.require((text) => parseQuantity(text) !== undefined, 'is not a quantity. Give one like "100m" or "64Mi".');
  }
  for (const memory of [resources.at("requests").at("memory"), resources.at("limits").at("memory")]) {
    memory.require((text) => !/^[\d.]+m$/.test(text), "is in thousandths of a byte. Write Mi for mebibytes.");
  }
  for (const [name, request] of resources.at("requests").entries()) {
    const limit = parseQuantity(resources.at("limits").at(name).value ?? "") ?? Infinity;
    request.require((text) => (parseQuantity(text) ?? 0) <= limit, "is more than its limit. Lower it, or raise that.");
  }
}
