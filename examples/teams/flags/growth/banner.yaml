# yaml-language-server: $schema=../../../../flags.schema.json
flags:
  banner-color:
    description: The color of the home page's banner
    variants: { red: "#f00", blue: "#00f" }
    defaultVariant: red
    public: true
    rollout: { variant: blue, percent: 25 }
    owner: growth
