export type * from "./args/types";
export { FeatureFlagCrd } from "./components/feature-flag-crd";
export { FlagSet } from "./components/flag-set";
export { FlagdDeployment } from "./components/flagd-deployment";
export { FlagdError } from "./components/flagd-error";
export { flagdSidecar, type Sidecar, type SidecarArgs } from "./components/sidecar";
export type { Finding } from "./flags";
export * from "./flags/builders";
