name: flagd-yaml
description: flagd from Pulumi YAML
runtime: yaml

resources:
  checkout:
    type: flagd:FlagSet
    properties:
      conditions:
        paying: { attribute: plan, oneOf: [pro, team] }
      flags:
        express-checkout:
          value: false
          rules:
            - { when: { not: { evaluator: paying } }, serve: "off" }
            - { when: { attribute: beta, equals: true }, serve: "on" }
          split: { percent: 20, variants: [{ variant: "on", weight: 1 }, { variant: "off", weight: 1 }] }
      tests:
        - { flag: express-checkout, context: { plan: pro, beta: true }, variant: "on" }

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
