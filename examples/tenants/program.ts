import * as k8s from "@pulumi/kubernetes";
import { FlagdDeployment } from "pulumi-flagd";
import type { Tenant } from "./tenants";

/** One tenant's Pulumi program. What it returns becomes the stack's outputs. */
export async function deployTenant({ name, flags, replicas, host }: Tenant): Promise<Record<string, unknown>> {
  const namespace = new k8s.core.v1.Namespace(name, { metadata: { name: `flags-${name}` } });
  const flagd = new FlagdDeployment("feature-flags", {
    namespace: namespace.metadata.name,
    labels: { tenant: name },
    replicas,
    flagSets: [{ name: "tenant", file: flags }],
    ingress: host === undefined ? undefined : { enabled: true, hosts: [host], endpoints: ["evaluation", "ofrep"] },
  });
  // A fault in a plain value has thrown by now. One behind an Output throws here.
  await flagd.registered;
  return { namespace: flagd.namespace, urls: flagd.externalUrls, clientEnv: flagd.rpcEnv };
}
