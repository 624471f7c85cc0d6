import assert from "node:assert/strict";
import { createStack, type Untyped } from "../support";

const routedPaths = ["/flagd.evaluation.v1.Service", "/flagd.evaluation.v2.Service", "/ofrep", "/schema.v1.Service"];

describe("the examples, under pulumi up", () => {
  it("examples/ingress routes evaluation and OFREP through an Ingress with TLS", async () => {
    const stack = await createStack({ folder: "examples/ingress" });
    const { outputs, warnings } = await stack.up();

    assert.deepEqual(warnings, []);
    assert.deepEqual(outputs.urls, ["https://flags.example.com"]);
    const [rule] = stack.manifest("Ingress").spec.rules;
    assert.equal(rule.host, "flags.example.com");
    assert.deepEqual(rule.http.paths.map(({ path }: Untyped) => path).sort(), routedPaths);
    for (const { backend } of rule.http.paths) {
      const { ports } = stack.manifest("Service", backend.service.name).spec;
      assert.ok(ports.some(({ port }: Untyped) => port === backend.service.port.number));
    }
  });

  it("examples/gateway-api routes them through an HTTPRoute, and makes no Ingress", async () => {
    const stack = await createStack({ folder: "examples/gateway-api", config: { gatewayNamespace: "edge" } });
    const { outputs, warnings } = await stack.up();

    assert.deepEqual(warnings, []);
    assert.deepEqual(outputs.urls, ["https://flags.example.com"]);
    const kinds = stack.manifests().map(({ kind }) => kind);
    assert.deepEqual(kinds.sort(), ["ConfigMap", "Deployment", "HTTPRoute", "Service"]);
    const { parentRefs, rules } = stack.manifest("HTTPRoute").spec;
    assert.deepEqual([parentRefs[0].name, parentRefs[0].namespace], ["my-gateway", "edge"]);
    const paths = rules.flatMap(({ matches }: Untyped) => matches.map(({ path }: Untyped) => path.value));
    assert.deepEqual(paths.sort(), routedPaths);
  });
});
