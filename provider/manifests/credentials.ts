import type { Settings } from "../args/settings";
import { derive } from "../args/values";
import type { Child } from "./child";
import { deploymentScope, metadata } from "./metadata";
import { sourceSettings } from "./sources";

/** flagd reads its credentials once, so a change makes a new Secret, whose new name rolls the pods. */
export function credentialsSecret(settings: Settings): Child | undefined {
  const { credentials } = sourceSettings(settings);
  if (Object.keys(credentials).length === 0) return undefined;
  return {
    suffix: "-credentials",
    style: "versioned",
    manifest: {
      apiVersion: "v1",
      kind: "Secret",
      metadata: metadata(deploymentScope(settings), `${settings.name}-credentials`, { withoutSecrets: true }),
      immutable: true,
      stringData: derive(credentials, (known) => known),
    },
  };
}
