import { FlagdDeployment, FlagSet } from "pulumi-flagd-sdk";

const checkout = new FlagSet("checkout", {
  flags: {
    "express-checkout": {
      variants: { on: true, off: false },
      defaultVariant: "off",
      targeting: { if: [{ "==": [{ var: "plan" }, "pro"] }, "on", null] },
    },
  },
  tests: [{ flag: "express-checkout", context: { plan: "pro" }, variant: "on" }],
});

const flagd = new FlagdDeployment("feature-flags", {
  replicas: 2,
  resources: { limits: { memory: "256Mi" } },
  podAnnotations: { "prometheus.io/scrape": "true" },
  flags: { "dark-mode": { value: false } },
  sources: [{ configMap: { name: checkout.name, key: checkout.key } }],
  gatewayApiRoutes: {
    enabled: true,
    hosts: ["flags.example.com"],
    parentRefs: [{ name: "my-gateway" }],
    endpoints: ["evaluation", "ofrep"],
  },
});

export const urls = flagd.externalUrls;
export const clientEnv = flagd.rpcEnv;
