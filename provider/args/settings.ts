import { DEFAULT_FLAGD_VERSION } from "../flags/flagd-version";
import type { CheckedFlagSet } from "./flag-sets";
import type { Endpoint, FlagdDeploymentArgs, FlagSetArgs, ServicePorts, StackDefaults } from "./types";
import { derive, type Settled, type Value, within } from "./values";

/** These have no type to rely on: the flag checks take whatever they hold. */
type FlagData = "flags" | "evaluators" | "metadata" | "overrides" | "tests";

export type FlagSetArguments = Settled<Omit<FlagSetArgs, FlagData>> & Partial<Record<FlagData, unknown>>;
export type DeploymentArguments = Settled<Omit<FlagdDeploymentArgs, "flags" | "flagSets">> & {
  flags?: unknown;
  flagSets?: FlagSetArguments[];
};
export type Defaults = Settled<StackDefaults>;
export type Source = NonNullable<DeploymentArguments["sources"]>[number];
export type PortName = keyof ServicePorts;

/** A deployment's checked arguments, with its flags compiled and the stack's defaults at hand. */
export interface Settings extends Omit<DeploymentArguments, "flags" | "flagSets"> {
  name: string;
  sets: CheckedFlagSet[];
  defaults: Defaults;
  /** Variables for the deployment's own Secret: the literal credentials of a FeatureFlagSource. */
  secretEnv?: Record<string, string>;
}

export const DEFAULT_IMAGE = `ghcr.io/open-feature/flagd:${DEFAULT_FLAGD_VERSION}`;
export const DEFAULT_PORTS: Readonly<ServicePorts> = { evaluation: 8013, management: 8014, sync: 8015, ofrep: 8016 };
const ALL_ENDPOINTS: readonly Endpoint[] = ["evaluation", "ofrep", "sync"];
export const FLAGS_KEY = "flags.json";

export function portOf(args: Pick<DeploymentArguments, "ports">, name: PortName): Value<number> {
  return within(args.ports, (ports): Value<number> => ports?.[name] ?? DEFAULT_PORTS[name]);
}

export function imageOf(args: Pick<DeploymentArguments, "image">, defaults: Defaults): Value<string> {
  return args.image ?? defaults.image ?? DEFAULT_IMAGE;
}

/** `flagdVersion`, or the image's tag, which may be no version at all. */
export function versionOf(
  args: Pick<DeploymentArguments, "image" | "flagdVersion">,
  defaults: Defaults,
): Value<string> {
  const tag = (image: string): string => /^[^@]*:([^:/@]+)(@|$)/.exec(image)?.[1] ?? "latest";
  return args.flagdVersion ?? derive(imageOf(args, defaults), tag);
}

export function endpointsOf(block: { endpoints?: Endpoint[] }): Endpoint[] {
  return ALL_ENDPOINTS.filter((endpoint) => block.endpoints?.includes(endpoint) ?? true);
}

/** The block, if it makes a child. */
export function ifEnabled<T extends { enabled?: boolean }>(block: T | undefined): T | undefined {
  return block?.enabled ? block : undefined;
}
