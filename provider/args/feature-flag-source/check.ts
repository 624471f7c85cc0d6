import { isError, type Finding } from "../../flags";
import { type Checked, checkDeployment, type Given } from "../check";
import type { DeploymentArguments, Settings } from "../settings";
import { peek, type Value, Veiled } from "../values";
import { mapFeatureFlagSource } from "./map";
import { secretEnvOf, withFeatureFlagSource } from "./merge";

/** Checks a deployment again, with the spec read from the cluster. Findings that it had without are left out. */
export function checkWithFeatureFlagSource(
  given: Given,
  id: string | undefined,
  spec: Value<unknown>,
): Checked<Settings> {
  const before = checkDeployment(given);
  if (spec instanceof Veiled && !spec.known) {
    // The usual source stands in, so that a preview shows the Role and the ServiceAccount that are likely.
    const sources = [{ featureFlag: { name: Veiled.unknown<string>() } }, ...(before.value.sources ?? [])];
    return { findings: [], value: { ...before.value, sources } };
  }
  const refuse = (message: string): Checked<Settings> => ({
    findings: [{ severity: "error", code: "invalid-argument", path: "featureFlagSource", message }],
    value: before.value,
  });
  if (!peek(spec)) {
    return refuse(
      `Nothing was read from the FeatureFlagSource ${id}: it has no spec, or the Kubernetes provider has no cluster. ` +
        "Deploy to the cluster that holds it, or replace it with sources, which `pulumi-flagd convert` can write.",
    );
  }

  const mapped = mapFeatureFlagSource(peek(spec));
  const own = { ...(given.args as DeploymentArguments), name: before.value.name };
  const after = checkDeployment({ ...given, args: withFeatureFlagSource(own, mapped) });
  const known = new Set(before.findings.map(({ message }) => message));
  const findings: Finding[] = [
    ...mapped.findings.map((finding) => ({ ...finding, path: `FeatureFlagSource ${id}: spec.${finding.path}` })),
    ...after.findings
      .filter(({ message }) => !known.has(message))
      .map((finding) => ({ ...finding, path: `${finding.path}, with FeatureFlagSource ${id} merged in` })),
  ];
  if (!after.value.sources?.length && after.value.sets.length === 0 && !findings.some(isError)) {
    return refuse(`The FeatureFlagSource ${id} lists no sources, and flagd does not start without flags. Add one.`);
  }
  return { findings, value: { ...after.value, secretEnv: secretEnvOf(own, mapped) } };
}
