# yaml-language-server: $schema=../../../../flags.schema.json
flags:
  gift-wrap:
    description: Wrapping as an option at checkout
    value: false
    rules:
      - { when: { evaluator: staff }, serve: "on" }
      - { when: { evaluator: in-staging }, serve: "on" }
    rollout:
      variant: "on"
      steps:
        - { at: "2031-03-01T09:00:00Z", percent: 10 }
        - { at: "2031-03-08T09:00:00Z", percent: 100 }
    owner: checkout
tests:
  - name: everyone has it after the launch
    flag: gift-wrap
    at: "2031-03-09T00:00:00Z"
    context: { targetingKey: customer-3 }
    variant: "on"
