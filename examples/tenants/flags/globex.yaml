# yaml-language-server: $schema=../../../flags.schema.json
flags:
  banner-color:
    state: ENABLED
    variants: { red: "#f00", blue: "#00f" }
    defaultVariant: red
