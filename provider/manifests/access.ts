import type { Settings } from "../args/settings";
import { derive, peek, type Value, Veiled } from "../args/values";
import { shortHash } from "../args/layout";
import type { Child } from "./child";
import { FEATURE_FLAG_GROUP } from "./flag-set";
import { deploymentScope, metadata } from "./metadata";
import { featureFlagsRead } from "./sources";

const RBAC_GROUP = "rbac.authorization.k8s.io";

/** Where a Role is, and what it is called there. */
export interface Grant {
  suffix: string;
  name: Value<string>;
  namespace?: Value<string>;
  /** The pods' namespace, for a Role in another. */
  subjectNamespace?: Value<string>;
}

export function serviceAccountNameOf(settings: Settings): Value<string> | undefined {
  return settings.serviceAccountName ?? serviceAccount(settings)?.manifest.metadata.name;
}

export function serviceAccount(settings: Settings): Child | undefined {
  const annotations = settings.serviceAccountAnnotations ?? {};
  const needed =
    featureFlagsRead(settings).length > 0 ||
    settings.sources?.some((source) => source.bucket) ||
    Object.keys(annotations).length > 0;
  if (!needed || settings.serviceAccountName !== undefined) return undefined;
  return {
    manifest: {
      apiVersion: "v1",
      kind: "ServiceAccount",
      metadata: metadata(deploymentScope(settings), settings.name, { annotations }),
    },
  };
}

export function ownGrant(settings: Settings): Grant {
  const { name, namespace } = settings;
  return { suffix: "-flags", name: `${name}-flags`, namespace, subjectNamespace: namespace };
}

/** One for each namespace that holds a FeatureFlag of the deployment. */
export function grants(settings: Settings, podNamespace: Value<string> | undefined): Grant[] {
  const all = featureFlagsRead(settings).map(({ namespace }, index): Grant => {
    const known = peek(namespace);
    if (namespace === undefined || (known !== undefined && known === peek(podNamespace))) return ownGrant(settings);
    const label = known === undefined ? index : namespace instanceof Veiled ? shortHash(known) : known;
    return {
      // No other name has a dot here, so none can clash with these.
      suffix: `-flags.${label}`,
      // Deployments of one name in several namespaces may all read from this one.
      name: derive(podNamespace, (own) => `${settings.name}-flags.${own}`),
      namespace,
      subjectNamespace: podNamespace,
    };
  });
  return [...new Map(all.map((grant) => [grant.suffix, grant])).values()];
}

/** No `resourceNames`: before v0.18.2 flagd lists the whole namespace, and would go Ready but never update. */
export function role(settings: Settings, { suffix, name, namespace }: Grant): Child {
  return {
    suffix,
    manifest: {
      apiVersion: `${RBAC_GROUP}/v1`,
      kind: "Role",
      metadata: metadata({ ...deploymentScope(settings), namespace }, name),
      rules: [{ apiGroups: [FEATURE_FLAG_GROUP], resources: ["featureflags"], verbs: ["get", "list", "watch"] }],
    },
  };
}

export function roleBinding(settings: Settings, { suffix, name, namespace, subjectNamespace }: Grant): Child {
  return {
    suffix,
    manifest: {
      apiVersion: `${RBAC_GROUP}/v1`,
      kind: "RoleBinding",
      metadata: metadata({ ...deploymentScope(settings), namespace }, name),
      roleRef: { apiGroup: RBAC_GROUP, kind: "Role", name },
      // A subject without a namespace is in the binding's.
      subjects: [{ kind: "ServiceAccount", name: serviceAccountNameOf(settings), namespace: subjectNamespace }],
    },
  };
}
