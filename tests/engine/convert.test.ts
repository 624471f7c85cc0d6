import assert from "node:assert/strict";
import { join } from "node:path";
import { checkout } from "../../tools/toolchain";
import { createStack, type Untyped } from "../support";
import { convertedProject } from "../support/converted-project";
import { demandingManifests, featureFlag, flagd, flagSource } from "../support/operator-manifests";
import { succeed } from "../support/plugin";

const { manifests, byIndex, byText, texts, unusual } = demandingManifests();
const secrets = {
  mainToken: { value: "hunter2", secret: true },
  mainAwsSecretAccessKey: { value: "hunter3", secret: true },
};

describe("a converted program", () => {
  it("compiles under strict TypeScript, adopting and with a sidecar too", async () => {
    const http = { source: "https://a.example/f.json", provider: "http", httpSyncBearerToken: "t" };
    const routes = { enabled: true, parentRefs: [{ name: "edge", port: 443 }] };
    const others = [
      featureFlag("colors"),
      featureFlag("unread"),
      flagSource("main", ["colors"]),
      flagSource("injected", ["colors", http]),
      flagd("app", { gatewayApiRoutes: routes }),
    ];
    const projects = [convertedProject(manifests), convertedProject(others, { adopt: true })];
    const options = "--noEmit --strict --noUnusedLocals --skipLibCheck --module node16 --target es2022 --types node";
    const files = projects.map(({ folder }) => join(folder, "index.ts"));
    await succeed(checkout, [process.execPath, require.resolve("typescript/bin/tsc"), ...options.split(" "), ...files]);
  });

  for (const language of ["typescript", "yaml"] as const) {
    it(`in ${language} previews, keeps hostile text as text, and keeps credentials secret`, async () => {
      const stack = await createStack(convertedProject(manifests, { language }));
      await stack.automation.setAllConfig(secrets);
      assert.ok((await stack.preview()).changes.includes("create Deployment class"));
      const { text } = await stack.up();

      const pod = stack.manifest("Deployment").spec.template;
      assert.deepEqual(pod.metadata.annotations, byIndex);
      const { annotations } = stack.manifest("Ingress").metadata;
      assert.deepEqual(annotations, { ...annotations, ...byIndex });
      const variable = (name: string) => pod.spec.containers[0].env.find((each: Untyped) => each.name === name);
      // The kubelet halves each `$$`.
      assert.deepEqual(JSON.parse(variable("FLAGD_CONTEXT_VALUE").value.replaceAll("$$", "$")), byText);
      const providers = JSON.parse(variable("FLAGD_SOURCES").value).map(({ provider }: Untyped) => provider);
      assert.deepEqual(providers, ["file", "http", "grpc", "s3", "file", "file"]);

      const delivered = Object.assign(
        {},
        ...stack.manifests().flatMap(({ data }) => (data?.["flags.json"] ? JSON.parse(data["flags.json"]).flags : [])),
      );
      assert.deepEqual(delivered.texts, texts);
      assert.deepEqual(delivered.unusual.variants, unusual.variants);
      assert.deepEqual(delivered.rule.targeting, {
        if: [{ ends_with: [{ var: "email" }, "@example.com"] }, "blue", null],
      });

      const valueOf = (name: string) => {
        const { name: secret, key } = variable(name).valueFrom.secretKeyRef;
        const { stringData, data } = stack.manifest("Secret", secret);
        return stringData?.[key] ?? atob(data[key]);
      };
      assert.equal(valueOf("PULUMI_FLAGD_SOURCE_1_AUTH_HEADER"), "Bearer hunter2");
      assert.equal(valueOf("AWS_SECRET_ACCESS_KEY"), "hunter3");
      assert.doesNotMatch(JSON.stringify([pod, await stack.state(), text]), /hunter/);
    });
  }
});
