# yaml-language-server: $schema=../../../../flags.schema.json
flags:
  max-cart-items:
    description: The most items in one cart
    variants: { normal: 50, large: 500 }
    defaultVariant: normal
    rules:
      - { when: { evaluator: staff }, serve: large }
    owner: checkout
