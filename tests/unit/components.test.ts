import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import assert from "node:assert/strict";
import { FlagdDeployment, FlagdError, FlagSet } from "../../provider";
import { checkStandaloneFlagSet } from "../../provider/flag-set/check";
import { Inputs } from "../../provider/pulumi/inputs";
import { settleOutput } from "../../provider/pulumi/sdk-workarounds";
import type { Untyped } from "../support/run";
import cases from "./flags/cases.json";
import { flags } from "./support";

describe("the components, on Pulumi's mocks", () => {
  let registered: pulumi.runtime.MockResourceArgs[];
  const ofType = (type: string): Untyped => registered.find((resource) => resource.type.endsWith(`:${type}`));

  beforeEach(async () => {
    registered = [];
    await pulumi.runtime.setMocks({
      newResource: (resource) => {
        registered.push(resource);
        return { id: resource.name, state: resource.inputs };
      },
      call: () => ({}),
    });
  });
  afterEach(() => pulumi.runtime.setAllConfig({}));

  it("register nothing for bad arguments, and give the findings as data", async () => {
    assert.throws(
      () => new FlagdDeployment("app", { flags, replicas: -1, namespace: "A" }),
      (error) => {
        assert.ok(error instanceof FlagdError && pulumi.RunError.isInstance(error));
        assert.match(error.message, /^FlagdDeployment "app" has 2 problems:\n {2}- namespace: .*\n {2}- replicas: /);
        assert.equal(error.findings.length, 2);
        return true;
      },
    );
    await settleOutput(new FlagSet("later", { flags }).name);
    assert.ok(registered.every(({ name }) => name.startsWith("later")));
  });

  it("name an Output or a resource that is given in the wrong place", () => {
    const namespace = new k8s.core.v1.Namespace("shop") as Untyped;
    const ingress = { enabled: pulumi.output(false) as Untyped };
    assert.throws(
      () => new FlagdDeployment("app", { flags, namespace, ingress }),
      /namespace: Expected a string, but got an object.*\n.*ingress.enabled: .*plain value/,
    );
  });

  it("refuse a resource or an asset as a flag's value, also behind an Output", async () => {
    const bucket = new k8s.core.v1.Namespace("shop");
    const flagsWith = (value: unknown) => ({ a: { value } }) as Untyped;
    assert.throws(
      () => new FlagSet("set", { flags: flagsWith(bucket) }),
      /flags\.a\.value: A Pulumi resource has no JSON/,
    );
    assert.throws(
      () => new FlagdDeployment("app", { flags: flagsWith({ text: [new pulumi.asset.StringAsset("text")] }) }),
      /flags\.a\.value\.text\[0\]: A Pulumi asset has no JSON/,
    );
    const late = new Inputs("FlagSet", "set", { flags: flagsWith(pulumi.output({ bucket })) }, checkStandaloneFlagSet);
    await assert.rejects(late.settled, /flags\.a\.value\.bucket: A Pulumi resource has no JSON/);
  });

  it("use the arguments as they were when the component was made", async () => {
    const args = { flags, replicas: pulumi.output(2), podLabels: { tenant: "a" } };
    const { host } = new FlagdDeployment("app", args);
    args.podLabels.tenant = "b";
    await settleOutput(host);
    assert.equal(ofType("Deployment").inputs.spec.template.metadata.labels.tenant, "a");
  });

  it("read the stack's defaults, taking booleans and numbers in maps as text", async () => {
    pulumi.runtime.setAllConfig({ "flagd:labels": '{"audited": true, "tier": 1}', "flagd:image": "flagd:v0.16.1" });
    await settleOutput(new FlagdDeployment("app", { flags }).host);
    const { metadata, spec } = ofType("Deployment").inputs;
    assert.deepEqual([metadata.labels.audited, metadata.labels.tier], ["true", "1"]);
    assert.equal(spec.template.spec.containers[0].image, "flagd:v0.16.1");
    assert.equal(ofType("ConfigMapPatch").inputs.metadata.labels.audited, "true");
  });

  it("give a FlagSet the outputs that a source needs", async () => {
    const set = new FlagSet("checkout", { flags, namespace: "shop", flagSetId: "pay" });
    const outputs = await settleOutput(pulumi.all([set.name, set.namespace, set.key, set.selector]));
    assert.deepEqual(outputs, ["checkout", "shop", "flags.json", "flagSetId=pay"]);
    const { selector } = new FlagSet("plain", { flags, evaluators: { plans: ["pro", "team"] } });
    assert.equal(await settleOutput(selector), undefined);
    await settleOutput(new FlagdDeployment("edge", { sources: [{ grpc: { target: "hub:8015", selector } }] }).host);
    const [sources] = ofType("Deployment").inputs.spec.template.spec.containers[0].env;
    assert.deepEqual(JSON.parse(sources.value), [{ provider: "grpc", uri: "hub:8015" }]);
  });

  // The doubtful ones are in the engine's tests, which can see warnings.
  it("refuse the broken flag documents and take the good ones, in a FlagSet and in a deployment", async () => {
    for (const { name, verdict, code, document } of cases.filter((each) => each.verdict !== "warning")) {
      const programs = [
        () => new FlagSet(name, { document }).name,
        () => new FlagdDeployment(name, { flagSets: [{ name: "a", document }] }).host,
      ];
      for (const program of programs) {
        if (verdict === "error") assert.throws(program, new RegExp(`\\[${code}\\]`), name);
        else assert.equal(typeof (await settleOutput(program())), "string", name);
      }
    }
  });
});
