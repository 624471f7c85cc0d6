# yaml-language-server: $schema=../../../../flags.schema.json
flags:
  pricing-page:
    description: Whether a shorter pricing page sells more
    variants: { outside: long, control: long, short: short }
    defaultVariant: outside
    rules:
      - { when: { evaluator: staff }, serve: outside }
    split:
      percent: 20
      variants:
        - { variant: control, weight: 1 }
        - { variant: short, weight: 1 }
    owner: growth
