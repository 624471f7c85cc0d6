import type { Finding } from "../flags";
import { checkDaemon, checkImage } from "./checks/daemon";
import { checkExposure } from "./checks/exposure";
import { checkAnnotations, checkLabels, checkSharedAnnotations } from "./checks/metadata";
import { checkDnsLabel, checkObjectName, isDnsLabel, isEmpty } from "./checks/names";
import { checkOperations } from "./checks/operations";
import { checkPassthrough } from "./checks/passthrough";
import { checkPod, checkPullSecrets } from "./checks/pod";
import { checkShape } from "./checks/shape";
import { checkSources } from "./checks/sources";
import { versionGate } from "./checks/version";
import { type CheckedFlagSet, checkFlagSet, checkOwnFlagSets } from "./flag-sets";
import { MANAGED_BY, ownLabels } from "./metadata";
import { Place } from "./place";
import { argumentsSpec, type ComponentName, stackDefaultsSpec } from "./schema";
import { type Defaults, type DeploymentArguments, type FlagSetArguments, type Settings, versionOf } from "./settings";
import type { FeatureFlagCrdArgs } from "./types";
import { isRecord, type Settled } from "./values";

/** What a component is given, with a `Veiled` in place of each Output that is secret or unknown. */
export interface Given {
  resourceName: string;
  args: unknown;
  defaults: unknown;
}

/** `value` can be used only when no finding is an error. */
export interface Checked<T> {
  findings: Finding[];
  value: T;
}

export interface StandaloneFlagSet {
  set: CheckedFlagSet;
  defaults: Defaults;
}

export interface CrdSettings extends Settled<FeatureFlagCrdArgs> {
  defaults: Defaults;
}

const CHILD_BLOCKS = [
  "ingress",
  "gatewayApiRoutes",
  "autoscaling",
  "podDisruptionBudget",
  "networkPolicy",
  "serviceMonitor",
] as const;

/** Service names for which Kubernetes injects a variable that flagd or its clients read as a port number. */
const PORT_VARIABLE_NAMES = ["flagd", "flagd-sync", "flagd-ofrep", "flagd-management"];

export function checkDeployment(given: Given): Checked<Settings> {
  const findings: Finding[] = [];
  const args = shaped<DeploymentArguments>("FlagdDeployment", withName(given), findings);
  const name = args.at("name").value ?? "";
  const defaults = checkDefaults(given, ownLabels(name), findings);
  const { flags, flagSets, ...rest } = args.value ?? {};
  const version = versionOf(rest, defaults);
  const needs = versionGate(version);

  checkIdentity(args);
  checkMetadata(args, ownLabels(name));
  checkExposure(args);
  checkOperations(args);
  needs(args.at("image").holding(true), "v0.9.2", "OFREP, which is always served,");
  checkDaemon(args, needs);
  checkPassthrough(args, needs);
  const sets = checkOwnFlagSets(args, version);
  checkSources(args, sets, needs);
  checkPod(args, sets);
  const flagless = args.at("flags").absent && isEmpty(args.at("flagSets")) && isEmpty(args.at("sources"));
  if (flagless && args.at("featureFlagSource").absent) {
    args.at("flags").error("flagd does not start without flags. Give flags, flagSets, sources or featureFlagSource.");
  }
  return { findings, value: { ...rest, name, sets, defaults } };
}

export function checkStandaloneFlagSet(given: Given): Checked<StandaloneFlagSet> {
  const findings: Finding[] = [];
  const args = shaped<FlagSetArguments>("FlagSet", withName(given), findings);
  const defaults = checkDefaults(given, MANAGED_BY, findings);
  checkObjectName(args.at("name"));
  if (args.at("delivery").value === "rollout") {
    args
      .at("delivery")
      .error(
        "A rollout deletes the old ConfigMap, which a deployment elsewhere still mounts. " +
          'Move the set into the deployment\'s flagSets, or use "reload" or "live".',
      );
  }
  return { findings, value: { set: checkFlagSet(args, MANAGED_BY), defaults } };
}

export function checkFeatureFlagCrd(given: Given): Checked<CrdSettings> {
  const findings: Finding[] = [];
  const args = shaped<Settled<FeatureFlagCrdArgs>>("FeatureFlagCrd", given.args, findings);
  checkLabels(args.at("labels"), MANAGED_BY);
  checkAnnotations(args.at("annotations"));
  return { findings, value: { ...args.value, defaults: checkDefaults(given, MANAGED_BY, findings) } };
}

function withName({ args, resourceName }: Given): unknown {
  return isRecord(args) ? { ...args, name: args.name ?? resourceName } : args;
}

function shaped<T>(component: ComponentName, args: unknown, findings: Finding[]): Place<T> {
  return Place.root(checkShape(Place.root(args, findings), argumentsSpec(component)) as T, findings);
}

function checkDefaults(given: Given, own: Record<string, string>, findings: Finding[]): Defaults {
  const root = Place.root(given.defaults, findings, "flagd:");
  const defaults = root.holding(checkShape(root, stackDefaultsSpec) as Defaults);
  checkLabels(defaults.at("labels"), own);
  checkSharedAnnotations(defaults.at("annotations"));
  checkImage(defaults.at("image"));
  checkPullSecrets(defaults.at("imagePullSecrets"));
  checkObjectName(defaults.at("clusterDomain"));
  return defaults.value ?? {};
}

function checkIdentity(args: Place<DeploymentArguments>): void {
  const name = args.at("name");
  name.require(
    (value) => isDnsLabel(value) && /^[a-z]/.test(value),
    "is not a DNS label that a Service can have. Set name to at most 63 lower-case letters, digits and hyphens, " +
      "starting with a letter and not ending with a hyphen.",
  );
  if (name.value && PORT_VARIABLE_NAMES.includes(name.value)) {
    name.warn(
      `For a Service named "${name.value}", Kubernetes puts ${name.value.toUpperCase().replace("-", "_")}_PORT=tcp://… ` +
        "in every pod of the namespace, which breaks flagd clients and sidecars that read it as a number. " +
        'Choose another name, such as "feature-flags", or set enableServiceLinks: false on those pods.',
    );
  }
  checkDnsLabel(args.at("namespace"));
  args
    .at("featureFlagSource")
    .require(
      (reference) => /^([a-z0-9][-a-z0-9]*\/)?[a-z0-9][-.a-z0-9]*$/.test(reference),
      "does not name a FeatureFlagSource. Write name or namespace/name.",
    );
}

function checkMetadata(args: Place<DeploymentArguments>, own: Record<string, string>): void {
  checkSharedAnnotations(args.at("annotations"));
  for (const key of ["labels", "podLabels", "deploymentLabels", "serviceLabels"] as const) {
    checkLabels(args.at(key), own);
  }
  for (const object of ["pod", "deployment", "service", "serviceAccount"] as const) {
    checkAnnotations(args.at(`${object}Annotations`));
  }
  for (const block of CHILD_BLOCKS.map((name) => args.at(name))) {
    checkLabels(block.at("labels"), own);
    checkAnnotations(block.at("annotations"));
    if (block.at("enabled").absent && block.entries().length > 0) {
      block.warn("This block is filled, but enabled defaults to false, so it makes nothing. Set enabled: true.");
    }
  }
}
