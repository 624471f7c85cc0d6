import { InvalidArguments } from "../core/arguments";
import { peek } from "../core/values";
import type { CheckedFlagSet } from "../flag-set/check";
import { FEATURE_FLAG_CRD } from "../flag-set/feature-flag-crd";
import { checkStoredSize, isAtomic } from "../flag-set/operator-crd";
import { hasFeatureFlagCrd } from "./feature-flag-crd";
import { readObject } from "./kubernetes";
import type { Registrar } from "./registrar";

/** Refuses a `live` set that etcd would refuse. The CRD is read only for a set that is large enough for it to matter. */
export async function guardSize(set: CheckedFlagSet, registrar: Registrar): Promise<void> {
  const findings = checkStoredSize(set);
  if (findings.length === 0 || hasFeatureFlagCrd() || !(await registrar.reachesCluster())) return;
  const options = { parent: registrar.parent, dependsOn: registrar.dependencies };
  const { name, ...type } = FEATURE_FLAG_CRD;
  const { spec } = await readObject(type, `${set.objectName}.crd`, name, options);
  if (peek(spec) !== undefined && !isAtomic(peek(spec))) throw new InvalidArguments(findings);
}
