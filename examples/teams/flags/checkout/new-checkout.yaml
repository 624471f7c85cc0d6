# yaml-language-server: $schema=../../../../flags.schema.json
flags:
  new-checkout:
    description: The one-page checkout
    value: false
    public: true
    rules:
      - { when: { evaluator: staff }, serve: "on" }
    environments:
      staging: { rollout: { variant: "on", percent: 100 } }
      production: { rollout: { variant: "on", percent: 10 } } # to promote, edit this line
    owner: checkout
    expires: "2031-06-01"
tests:
  - { name: staff have it, flag: new-checkout, context: { email: staff@example.com }, variant: "on" }
  - { flag: new-checkout, environments: [staging], context: { targetingKey: customer-3 }, variant: "on" }
