import * as pulumi from "@pulumi/pulumi";
import { FlagdDeployment } from "pulumi-flagd";

const config = new pulumi.Config();
const environment: string = config.get("environment") ?? pulumi.getStack();
const isProduction: boolean = environment === "production";

const flagd = new FlagdDeployment("feature-flags", {
  project: "pulumi-flagd.yaml",
  environment,
  replicas: isProduction ? 2 : 1,
  // Browsers get the flags that are marked public, of either team, and no other.
  exposures: [
    {
      name: "public",
      gatewayApiRoutes: {
        enabled: true,
        hosts: [config.get("host") ?? (isProduction ? "flags.example.com" : "flags-staging.example.com")],
        parentRefs: [{ name: config.get("gateway") ?? "edge", namespace: config.get("gatewayNamespace") }],
        endpoints: ["ofrep"],
        publicFlags: true,
      },
    },
  ],
});

export const clientEnv = flagd.rpcEnv;
export const publicUrls = flagd.exposureUrls.apply((urls) => urls.public);
