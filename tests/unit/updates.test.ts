import assert from "node:assert/strict";
import { assemble } from "../../provider/children/assemble";
import { fieldHashesOf, forPreview } from "../../provider/children/dry-run";
import type { ChildObject } from "../../provider/core/child";
import { reveal, Veiled } from "../../provider/core/values";
import type { Finding } from "../../provider/base/finding";
import type { Untyped } from "../support/run";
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

/** What the reviews say when each object of `before` is updated to that of `after`. */
async function findingsOfUpdate(before: object, after: object) {
  const earlier = await objectsOf(before);
  return (await objectsOf(after)).flatMap(({ manifest, beforeUpdate = [] }) => {
    const { kind, metadata } = manifest;
    const old = earlier.find((each) => each.manifest.kind === kind && each.manifest.metadata.name === metadata.name);
    const { content, secret } = reveal<Untyped>(old?.manifest);
    const reviews = old ? beforeUpdate : [];
    return reviews.flatMap(
      (review) =>
        review({ manifest: content as Untyped, managedFields: [], metadata: { name: "a" }, secret }) as Finding[],
    );
  });
}

describe("a preview's dry run", () => {
  async function skipped(before: object, after: object) {
    const recorded = await fieldHashesOf(check(before).value);
    const objects = (await objectsOf(after)).map((object) => forPreview(object, recorded));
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

describe("a flag that leaves a set", () => {
  const color = { color: { value: "red" } };
  const sets = (...flagSets: object[]) => ({
    flags: undefined,
    flagSets: flagSets.map((set, index) => ({ name: `set-${index}`, flags: {}, ...set })),
  });
  const verdicts = async (before: object, after: object) =>
    (await findingsOfUpdate(before, after)).map(({ severity, code }) => `${severity} ${code}`);

  it("is refused while an earlier set has it under the same flagSetId", async () => {
    for (const more of [{}, { flagSetId: "web" }, { delivery: "live" }]) {
      const [has, lacks] = [{ flags: color, ...more }, more];
      assert.deepEqual(await verdicts(sets(has, lacks, has), sets(has, lacks, lacks)), ["error unsafe-flag-move"]);
    }
    const moved = sets({ flags: color }, { flags: color, flagSetId: "web" });
    assert.deepEqual(await verdicts(sets({ flags: color }, { flags: color }), moved), ["error unsafe-flag-move"]);
  });

  it("is let through where flagd goes on serving it, or where it is gone from every set", async () => {
    const has = { flags: color };
    assert.deepEqual(await verdicts(sets(has, has), sets({}, has)), []);
    assert.deepEqual(await verdicts(sets(has, has, has), sets(has, {}, has)), []);
    assert.deepEqual(await verdicts(sets(has, has), sets({}, {})), []);
    assert.deepEqual(await verdicts(sets(has, { ...has, flagSetId: "web" }), sets(has, { flagSetId: "web" })), []);
  });

  it("is not named if it comes from a secret", async () => {
    const [finding] = await findingsOfUpdate(sets({}, { flags: Veiled.secret(color) }), sets({ flags: color }, {}));
    assert.match(finding!.message, /^A flag would leave the set "set-1"/);
  });
});

describe("a changed port", () => {
  it("gets a warning if clients call it", async () => {
    const findings = await findingsOfUpdate({}, { ports: { ofrep: 9016, management: 9014 } });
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
