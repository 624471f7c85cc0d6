import * as pulumi from "@pulumi/pulumi";
import { booleanFlag, FlagdDeployment } from "pulumi-flagd";

const config = new pulumi.Config();

const flagd = new FlagdDeployment("feature-flags", {
  replicas: 2,
  podAnnotations: { "prometheus.io/scrape": "true", "prometheus.io/port": "8014" },
  flags: {
    "new-checkout": booleanFlag(false),
    "banner-color": { variants: { red: "#f00", blue: "#00f" }, defaultVariant: "red" },
  },
  gatewayApiRoutes: {
    enabled: true,
    hosts: [config.get("host") ?? "flags.example.com"],
    parentRefs: [{ name: config.get("gateway") ?? "my-gateway", namespace: config.get("gatewayNamespace") }],
    // Not "sync": it hands every targeting rule to anyone who asks.
    endpoints: ["evaluation", "ofrep"],
    // The update fails, rather than succeeds with no way in, when the Gateway refuses the route.
    waitForAccepted: true,
  },
});

export const urls = flagd.externalUrls;
export const clientEnv = flagd.rpcEnv;
