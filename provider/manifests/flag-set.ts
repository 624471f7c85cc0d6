import type { CheckedFlagSet } from "../args/flag-sets";
import { shortHash } from "../args/layout";
import { FLAGS_KEY } from "../args/settings";
import { derive, peek, type Value, within } from "../args/values";
import type { Child } from "./child";
import { metadata, type MetadataScope, PATCH_FORCE } from "./metadata";

export const FEATURE_FLAG_GROUP = "core.openfeature.dev";

const MOST_FLAGS_SHOWN_WHOLE = 20;

const MISSING_CRD =
  'If the cluster has no FeatureFlag CRD, delivery "live" cannot work. Add a FeatureFlagCrd and name it in this ' +
  "component's dependsOn, or install the operator's CRD, or use delivery \"reload\", which needs none.";

export function flagSetObject(set: CheckedFlagSet, objectName: string, scope: MetadataScope): Child {
  const forced = set.delivery !== "rollout" && (peek(set.overwriteManualEdits) || set.adopt);
  const listing = flagListing(set);
  const objectMetadata = metadata({ ...scope, namespace: set.namespace ?? scope.namespace }, objectName, {
    labels: set.labels,
    annotations: set.annotations,
    suggested: {
      ...(forced && PATCH_FORCE),
      // Where a hidden difference is the only one, Pulumi prints the whole object in its place.
      ...(listing && { "pulumi-flagd/checksum": derive(listing, shortHash) }),
    },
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
  const hideDiffs = listing === undefined ? undefined : ["data"];
  return set.delivery === "rollout"
    ? { style: "versioned", hideDiffs, manifest: { ...manifest, immutable: true } }
    : { style: "patched", hideDiffs, adopt: set.adopt, manifest };
}

/**
 * What a preview shows in place of a large ConfigMap's data. Pulumi decodes JSON and YAML text and prints every
 * unchanged flag, but shows only the changed lines of other text. No JSON or YAML can start with `@`.
 */
export function flagListing({ content, delivery }: CheckedFlagSet): Value<string> | undefined {
  const isLarge = (peek(content)?.keys.length ?? 0) > MOST_FLAGS_SHOWN_WHOLE;
  return isLarge && delivery !== "live" ? within(content, ({ text }) => `@${FLAGS_KEY}\n${text}`) : undefined;
}
