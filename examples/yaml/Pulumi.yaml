name: flagd-yaml
description: flagd from Pulumi YAML
runtime: yaml

resources:
  checkout:
    type: flagd:FlagSet
    properties:
      flags:
        express-checkout:
          variants: { "on": true, "off": false }
          defaultVariant: "off"
          targeting: { if: [{ "==": [{ var: plan }, pro] }, "on", null] }
      tests:
        - { flag: express-checkout, context: { plan: pro }, variant: "on" }

  feature-flags:
    type: flagd:FlagdDeployment
    properties:
      replicas: 2
      resources: { limits: { memory: 256Mi } }
      podAnnotations: { prometheus.io/scrape: "true" }
      flags:
        dark-mode: { value: false }
      sources:
        - configMap:
            name: ${checkout.name}
            key: ${checkout.key}
      gatewayApiRoutes:
        enabled: true
        hosts: [flags.example.com]
        parentRefs: [{ name: my-gateway }]
        endpoints: [evaluation, ofrep]

outputs:
  urls: ${feature-flags.externalUrls}
  clientEnv: ${feature-flags.rpcEnv}
