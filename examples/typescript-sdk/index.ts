import { FlagdDeployment, FlagSet } from "pulumi-flagd-sdk";

const checkout = new FlagSet("checkout", {
  conditions: { paying: { attribute: "plan", oneOf: ["pro", "team"] } },
  flags: {
    "express-checkout": {
      value: false,
      rules: [
        { when: { not: { evaluator: "paying" } }, serve: "off" },
        { when: { attribute: "beta", equals: true }, serve: "on" },
      ],
      split: {
        percent: 20,
        variants: [
          { variant: "on", weight: 1 },
          { variant: "off", weight: 1 },
        ],
      },
    },
  },
  tests: [{ flag: "express-checkout", context: { plan: "pro", beta: true }, variant: "on" }],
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
