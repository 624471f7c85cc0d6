import type { types } from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import type { Checked } from "../args/check";
import { sourceVolume } from "../args/layout";
import { portOf, type Settings } from "../args/settings";
import { checkSidecar, type SidecarArgs } from "../args/sidecar";
import { derive } from "../args/values";
import { isError, formatFinding } from "../flags";
import { ownGrant, role } from "../manifests/access";
import { sidecarContainer } from "../manifests/sidecar";
import { featureFlagsRead } from "../manifests/sources";
import { FlagdError } from "./flagd-error";
import { Inputs } from "./inputs";
import { readStackDefaults } from "./stack-defaults";

export type { SidecarArgs };

/** The parts to put in your own pod. The lists are plain, so they can be spread into yours. */
export interface Sidecar {
  /** For `initContainers`. It is named `flagd`, and needs Kubernetes 1.29. */
  container: pulumi.Output<types.input.core.v1.Container>;
  /** For the pod's `volumes`. */
  volumes: pulumi.Input<types.input.core.v1.Volume>[];
  /** For the `env` of each container that evaluates flags. */
  env: types.input.core.v1.EnvVar[];
  /** What the pod's ServiceAccount needs in the namespace of each `featureFlag` source. Empty without one. */
  rules: types.input.rbac.v1.PolicyRule[];
}

/**
 * flagd as a native sidecar, in place of the operator's injection. It registers no resource.
 *
 * @example
 * const flagd = flagdSidecar({ sources: [{ configMap: { name: flags.name, key: flags.key } }] });
 * const podSpec = {
 *   initContainers: [flagd.container],
 *   containers: [{ name: "app", image: "shop:1.0", env: flagd.env }],
 *   volumes: flagd.volumes,
 * };
 */
export function flagdSidecar(args: SidecarArgs): Sidecar {
  const inputs = new Inputs<{ args: unknown; defaults: unknown }>({ args, defaults: readStackDefaults() });
  const early = check(inputs.immediate).value;
  const settings = inputs.settle().then((given) => {
    const { findings, value } = check(given);
    for (const finding of findings) void pulumi.log.warn(`flagdSidecar: ${formatFinding(finding)}`);
    return value;
  });
  const built = <T>(build: (settled: Settings) => unknown): pulumi.Output<T> =>
    pulumi.output(settings.then((settled) => inputs.toPulumi<unknown>(build(settled)))) as pulumi.Output<T>;

  const resolver = args.resolver ?? "rpc";
  const port = built<string>((settled) => derive(portOf(settled, resolver === "rpc" ? "evaluation" : "sync"), String));
  const flagVolumes = args.sources.flatMap(({ configMap }, index) =>
    configMap ? [{ name: sourceVolume(index), configMap: { name: configMap.name } }] : [],
  );
  // The user's pod has to depend on whatever the arguments came from, such as a Secret.
  const container = pulumi.output<unknown>([built(sidecarContainer), ...inputs.dependencies()]) as pulumi.Output<
    unknown[]
  >;
  return {
    container: container.apply(([first]) => first as types.input.core.v1.Container),
    volumes: [...flagVolumes, ...(args.volumes ?? [])],
    env: [
      { name: "FLAGD_RESOLVER", value: resolver },
      { name: "FLAGD_HOST", value: "localhost" },
      { name: "FLAGD_PORT", value: port },
    ],
    rules: featureFlagsRead(early).length > 0 ? (role(early, ownGrant(early)).manifest.rules as Sidecar["rules"]) : [],
  };
}

function check({ args, defaults }: { args: unknown; defaults: unknown }): Checked<Settings> {
  const checked = checkSidecar(args, defaults);
  if (checked.findings.some(isError)) throw new FlagdError("flagdSidecar", checked.findings);
  return checked;
}
