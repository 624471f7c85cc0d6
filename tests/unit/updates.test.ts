import assert from "node:assert/strict";
import { assemble } from "../../provider/children/assemble";
import { fieldHashesOf, forPreview } from "../../provider/children/dry-run";
import type { ChildObject } from "../../provider/core/child";
import { reveal, Veiled } from "../../provider/core/values";
import { warnOfChangedPorts } from "../../provider/children/service";
import { DEFAULT_PORTS } from "../../provider/daemon/ports";
import { assertRefused, check, render } from "./support";

async function objectsOf(args: object): Promise<ChildObject[]> {
  const objects: ChildObject[] = [];
  const place = (object: ChildObject) => {
    objects.push(object);
    return { name: async () => object.manifest.metadata.name, namespace: async () => "default" };
  };
  await assemble(check(args).value, { place, toFiles: false });
  return objects;
}

describe("a preview's dry run", () => {
  async function skipped(before: object, after: object) {
    const recorded = await fieldHashesOf(check(before).value);
    const objects = (await objectsOf(after)).map((object) => forPreview(object, recorded, false));
    return objects.filter(({ manifest }) => !reveal(manifest).known).map(({ manifest }) => manifest.kind);
  }

  it("is skipped for just the objects that lose a field", async () => {
    assert.deepEqual(await skipped({}, { ports: { sync: 9015 } }), ["Service", "Deployment"]);
    assert.deepEqual(await skipped({ env: [{ name: "A", value: "1" }] }, {}), ["Deployment"]);
  });

  it("is kept for a new value, a new field, a removed label and ignored replicas", async () => {
    const before = { replicas: 2, podLabels: { team: "shop" }, env: [{ name: "A", value: "1" }] };
    assert.deepEqual(await skipped(before, { env: [{ name: "A", value: "2" }], priorityClassName: "high" }), []);
  });

  it("records nothing that depends on a value, on the flags or on a secret", async () => {
    const record = (word: string, port: number) => {
      const args = { flags: { [word]: { value: 1 } }, env: [{ name: "A", value: word }] };
      return fieldHashesOf(check({ ...args, ports: { sync: Veiled.secret(port) } }).value);
    };
    assert.deepEqual(Object.keys(await record("one", 9001)), ["Service app", "Deployment app"]);
    assert.deepEqual(await record("one", 9001), await record("two", 9002));
  });
});

describe("a changed port", () => {
  it("gets a warning if clients call it", () => {
    const findings = warnOfChangedPorts(check({ ports: { ofrep: 9016, management: 9014 } }).value, DEFAULT_PORTS);
    assert.deepEqual(
      findings.map(({ code, path }) => `${code} ${path}`),
      ["port-change ports.ofrep"],
    );
  });
});

describe("a set with nothing to deliver", () => {
  it('is an error even with validation "warn"', () => {
    const document = 'apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {flags.json: "{{ .Values.flags }}"}';
    assertRefused({ flagSets: [{ name: "a", validation: "warn", document }] }, /Helm template/);
  });

  it("holds a disabled placeholder as a FeatureFlag, and nothing as a ConfigMap", async () => {
    const { find } = await render({ flags: {}, flagSets: [{ name: "a", delivery: "live", flags: {} }] });
    assert.deepEqual(Object.keys(find("FeatureFlag").spec.flagSpec.flags), ["pulumi-flagd-empty-set"]);
    assert.equal(find("ConfigMap").data["flags.json"], '{"flags":{}}\n');
  });
});
