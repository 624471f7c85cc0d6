# yaml-language-server: $schema=../../../flags.schema.json
flags:
  new-checkout:
    state: ENABLED
    variants: { "on": true, "off": false }
    defaultVariant: "off"
