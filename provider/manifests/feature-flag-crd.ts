import type { CrdSettings } from "../args/check";
import type { Child } from "./child";
import { FEATURE_FLAG_GROUP } from "./flag-set";
import { metadata, standaloneScope } from "./metadata";

/** The operator's names and version, so that either definition serves the same resources. The flags are not pruned. */
export function featureFlagCrd(settings: CrdSettings): Child {
  const { labels, annotations } = settings;
  // Atomic, so that an emergency edit which only deletes a field still has an owner, and is not undone in silence.
  const flagSpec = { type: "object", "x-kubernetes-preserve-unknown-fields": true, "x-kubernetes-map-type": "atomic" };
  const spec = { type: "object", properties: { flagSpec } };
  return {
    // Deleting a CRD deletes every flag in the cluster.
    retainOnDelete: true,
    manifest: {
      apiVersion: "apiextensions.k8s.io/v1",
      kind: "CustomResourceDefinition",
      metadata: metadata(standaloneScope(settings.defaults), `featureflags.${FEATURE_FLAG_GROUP}`, {
        labels,
        annotations,
        suggested: { "pulumi.com/waitFor": "condition=Established" },
      }),
      spec: {
        group: FEATURE_FLAG_GROUP,
        scope: "Namespaced",
        names: {
          kind: "FeatureFlag",
          listKind: "FeatureFlagList",
          plural: "featureflags",
          singular: "featureflag",
          shortNames: ["ff"],
        },
        versions: [
          {
            name: "v1beta1",
            served: true,
            storage: true,
            subresources: { status: {} },
            schema: { openAPIV3Schema: { type: "object", properties: { spec, status: { type: "object" } } } },
          },
        ],
      },
    },
  };
}
