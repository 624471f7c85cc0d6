export const LANGUAGES = ["typescript", "yaml", "args"] as const;
export type Language = (typeof LANGUAGES)[number];

/** What the operator's v0.9.2 runs, unless its Helm values say otherwise. */
export const OPERATOR_FLAGD_VERSION = "v0.15.4";

export interface ConvertOptions {
  language: Language;
  adopt: boolean;
  flagdVersion: string;
  /** For manifests that state none, as with `kubectl --namespace`. */
  namespace?: string;
  /** `warn` lets through faulty flags that flagd loads. */
  validation: "error" | "warn";
}
