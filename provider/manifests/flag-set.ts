import type { CheckedFlagSet } from "../args/flag-sets";
import { FLAGS_KEY } from "../args/settings";
import { peek, within } from "../args/values";
import type { Child } from "./child";
import { metadata, type MetadataScope, PATCH_FORCE } from "./metadata";

export const FEATURE_FLAG_GROUP = "core.openfeature.dev";

const MISSING_CRD =
  'If the cluster has no FeatureFlag CRD, delivery "live" cannot work. Add a FeatureFlagCrd and name it in this ' +
  "component's dependsOn, or install the operator's CRD, or use delivery \"reload\", which needs none.";

export function flagSetObject(set: CheckedFlagSet, objectName: string, scope: MetadataScope): Child {
  const forced = set.delivery !== "rollout" && (peek(set.overwriteManualEdits) || set.adopt);
  const objectMetadata = metadata({ ...scope, namespace: set.namespace ?? scope.namespace }, objectName, {
    labels: set.labels,
    annotations: set.annotations,
    suggested: forced ? PATCH_FORCE : undefined,
  });
  if (set.delivery === "live") {
    const spec = { flagSpec: within(set.content, ({ flagSpec }) => flagSpec) };
    return {
      style: "patched",
      adopt: set.adopt,
      adviceIfSlow: MISSING_CRD,
      manifest: { apiVersion: `${FEATURE_FLAG_GROUP}/v1beta1`, kind: "FeatureFlag", metadata: objectMetadata, spec },
    };
  }
  const data = { [FLAGS_KEY]: within(set.content, ({ text }) => text) };
  const manifest = { apiVersion: "v1", kind: "ConfigMap", metadata: objectMetadata, data };
  return set.delivery === "rollout"
    ? { style: "versioned", manifest: { ...manifest, immutable: true } }
    : { style: "patched", adopt: set.adopt, manifest };
}
