import * as pulumi from "@pulumi/pulumi";
import { FlagdDeployment } from "pulumi-flagd";

// Another file: `pulumi config set flagFile /path/to/flags.json`, or `npm start -- FILE`.
const file: string = new pulumi.Config().get("flagFile") ?? "flags.json";

const flagd = new FlagdDeployment("feature-flags", {
  replicas: 2,
  flagSets: [{ name: "default", file }],
});

export const ofrepUrl = flagd.ofrepUrl;
export const clientEnv = flagd.rpcEnv;
