# yaml-language-server: $schema=../../../../flags.schema.json
flags:
  new-checkout:
    description: The one-page checkout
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
    expires: "2031-06-01"
tests:
  - name: staff see it early
    flag: new-checkout
    at: "2031-01-01T00:00:00Z"
    context: { email: staff@example.com }
    variant: "on"
  - name: everyone has it after the launch
    flag: new-checkout
    at: "2031-03-09T00:00:00Z"
    context: { targetingKey: customer-3 }
    variant: "on"
