import type { Child } from "../core/child";
import { autoscaler } from "./autoscaler";
import { credentialsSecret } from "./credentials-secret";
import { deployment } from "./deployment";
import { disruptionBudget } from "./disruption-budget";
import { exposures, exposureServices, grpcServices, ingresses, narrowedExposures, routes } from "./exposure";
import { flagSets } from "../flag-set";
import { podNamespace } from "./namespace";
import { networkPolicy } from "./network-policy";
import { prometheusRule } from "./prometheus-rule";
import { roles } from "./roles";
import { service } from "./service";
import { serviceAccount } from "./service-account";
import { serviceMonitor } from "./service-monitor";
import type { Settings } from "./settings";

/**
 * Every child of a FlagdDeployment, each after those that it needs. The checks, `render` and the component all walk
 * this list.
 */
export const CHILDREN: readonly Child<Settings>[] = [
  // The Service waits for no pod, so it can go first and tell which namespace the provider chose.
  service,
  podNamespace,
  exposures,
  grpcServices,
  narrowedExposures,
  flagSets,
  credentialsSecret,
  serviceAccount,
  roles,
  disruptionBudget,
  networkPolicy,
  serviceMonitor,
  prometheusRule,
  deployment,
  autoscaler,
  exposureServices,
  ingresses,
  routes,
];
