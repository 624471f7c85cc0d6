import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { FlagdDeployment } from "../../provider";
import {
  createNamespace,
  describeCluster,
  direct,
  gateway,
  image,
  nodeAddress,
  served,
  sideBySide,
  ways,
} from "./harness";
import { color, featureFlag, featureFlagSource, name } from "./operator-objects";

const sources = [{ source: "app-flags", provider: "kubernetes" }];

describeCluster("featureFlagSource", ["flagd", "operator CRDs"], () => {
  sideBySide((scenario) => {
    scenario("deploys the operator's specs as they are, and follows an edit", ["gateway API"], async () => {
      const namespace = await createNamespace("source");
      await namespace.apply([featureFlag("app-flags", { color: color("red") }), featureFlagSource({ sources })]);
      const stack = await namespace.stack({ config: { "flagd:image": image } });
      const spec = {
        replicas: 2,
        serviceType: "ClusterIP",
        serviceAccountName: "default",
        featureFlagSource: "end-to-end",
      } as const;
      const ingress = {
        enabled: true,
        annotations: { "nginx.ingress.kubernetes.io/force-ssl-redirect": "false" },
        hosts: [name],
        ingressClassName: "nginx",
        pathType: "ImplementationSpecific" as const,
      };
      const first = () => ({ host: new FlagdDeployment(name, { ...spec, ingress }).host });
      assert.ok((await stack.preview(first)).changes.includes(`create Deployment ${name}`));
      const { outputs } = await stack.up(first);
      await served(direct(outputs.host), "color", "red");

      await namespace.apply([featureFlagSource({ sources, port: 8888, debugLogging: true })]);
      const gatewayApiRoutes = { enabled: true, hosts: [namespace.host()], parentRefs: [gateway] };
      await stack.up(() => void new FlagdDeployment(name, { ...spec, gatewayApiRoutes, debugLogging: false }));
      const [pod] = await namespace.settledPods(name);
      assert.ok(pod.spec.containers[0].args.includes("--port=8888"));
      assert.ok(!pod.spec.containers[0].args.includes("--debug"));
      await served(
        `http://${namespace.host()}`,
        "color",
        "red",
        ways.filter((way) => way !== "sync as gRPC"),
      );

      await stack.destroy();
      assert.ok(await namespace.get("featureflagsources", "end-to-end"));
      assert.ok(await namespace.get("configmaps", "kube-root-ca.crt"));
    });

    scenario("keeps a token of the source out of the state, the output and the pods", [], async () => {
      const [token, key] = ["token-3f9a1c", "key-77b2e0"];
      const server = createServer((request, response) => {
        response.writeHead(request.headers.authorization === `Bearer ${token}` ? 200 : 401, {
          "content-type": "application/json",
        });
        response.end(JSON.stringify({ flags: { color: color("blue") } }));
      }).listen(0, nodeAddress);
      await once(server, "listening");
      server.unref();

      const [namespace, shared] = [await createNamespace("token"), await createNamespace("shared")];
      const source = `http://${nodeAddress}:${(server.address() as AddressInfo).port}/flags.json`;
      await shared.apply([
        featureFlagSource({
          sources: [{ source, provider: "http", httpSyncBearerToken: token }],
          envVars: [{ name: "AWS_SECRET_ACCESS_KEY", value: key }],
        }),
      ]);
      const stack = await namespace.stack();
      const program = () => ({
        host: new FlagdDeployment(name, { image, featureFlagSource: `${shared.name}/end-to-end` }).host,
      });
      const preview = await stack.preview(program, { diff: true });
      const run = await stack.up(program, { diff: true });
      await served(direct(run.outputs.host), "color", "blue");
      const again = await stack.up(program, { diff: true, refresh: true });
      assert.deepEqual(again.changes, []);

      const pods = await namespace.list("pods");
      assert.match(JSON.stringify(pods), /AWS_SECRET_ACCESS_KEY/);
      const visible = JSON.stringify([preview.text, run.text, again.text, await stack.state(), pods]);
      for (const secret of [token, key]) assert.ok(!visible.includes(secret), `${secret} is visible`);
    });
  });
});

describeCluster("a wrong featureFlagSource", ["operator CRDs"], () => {
  it("names a FeatureFlagSource that is missing, and makes nothing", async () => {
    const namespace = await createNamespace("missing");
    const stack = await namespace.stack();
    await assert.rejects(
      stack.up(() => void new FlagdDeployment(name, { image, featureFlagSource: "absent" })),
      new RegExp(`${namespace.name}/absent.*does not exist`),
    );
    assert.deepEqual(await namespace.contents(), []);
  });
});
