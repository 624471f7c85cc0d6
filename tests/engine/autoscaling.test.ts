import * as k8s from "@pulumi/kubernetes";
import assert from "node:assert/strict";
import { FlagdDeployment, type FlagdDeploymentArgs } from "../../provider";
import { createStack } from "../support";

describe("a rendered Deployment", () => {
  for (const kind of ["the default", "an explicit"]) {
    it(`loses its count when autoscaling is turned on, with ${kind} provider`, async () => {
      const stack = await createStack();
      const isExplicit = kind === "an explicit";
      if (isExplicit) await stack.configure({ "kubernetes:renderYamlToDirectory": undefined });
      const replicasAfter = async (args: FlagdDeploymentArgs) => {
        await stack.up(() => {
          const providers = isExplicit
            ? [new k8s.Provider("files", { renderYamlToDirectory: stack.renderFolder })]
            : [];
          new FlagdDeployment("flags", { flags: { banner: { value: true } }, ...args }, { providers });
        });
        return stack.manifest("Deployment").spec.replicas;
      };
      assert.equal(await replicasAfter({ replicas: 3 }), 3);
      assert.equal(await replicasAfter({ autoscaling: { enabled: true, maxReplicas: 5 } }), undefined);
    });
  }
});
