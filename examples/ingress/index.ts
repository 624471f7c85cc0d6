import * as pulumi from "@pulumi/pulumi";
import { booleanFlag, FlagdDeployment } from "pulumi-flagd";

const host: string = new pulumi.Config().get("host") ?? "flags.example.com";

const flagd = new FlagdDeployment("feature-flags", {
  replicas: 2,
  flags: {
    "new-checkout": booleanFlag(false),
    "banner-color": { variants: { red: "#f00", blue: "#00f" }, defaultVariant: "red" },
  },
  ingress: {
    enabled: true,
    hosts: [host],
    ingressClassName: "traefik",
    // Adds what this controller needs to carry gRPC beside OFREP.
    controller: "traefik",
    // Not "sync": it hands every targeting rule to anyone who asks.
    endpoints: ["evaluation", "ofrep"],
    tls: [{ hosts: [host], secretName: "tls" }],
  },
});

export const urls = flagd.externalUrls;
