export type * from "./children/arguments";
export type { SidecarArgs } from "./daemon/sidecar";
export type { Finding } from "./base/finding";
export * from "./flags/builders";
export { FeatureFlagCrd } from "./pulumi/feature-flag-crd";
export { FlagSet } from "./pulumi/flag-set";
export { FlagdDeployment } from "./pulumi/flagd-deployment";
export { FlagdError } from "./pulumi/flagd-error";
export { flagdSidecar, type Sidecar } from "./pulumi/sidecar";
