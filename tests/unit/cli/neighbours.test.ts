// What lies beside and around flags: applications' manifests, Helm's files, and the manifest that holds them.
import assert from "node:assert/strict";
import { mkdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { inspectFlags } from "../../../provider/flags";
import { pulumiFlagd } from "../flags/cli";
import { documentOf, onOff, saved } from "../flags/support";

describe("an application's manifest", () => {
  const manifest = JSON.stringify({ flags: { f: { flagType: "boolean", defaultValue: true, description: "F" } } });

  it("gets one finding where it is named, and is skipped in a folder", () => {
    const folder = join(dirname(saved("app.json", manifest)), "with-manifest");
    mkdirSync(folder);
    const [file, flags] = [saved("with-manifest/a.json", manifest), saved("with-manifest/b.json", documentOf({}))];
    for (const { findings } of [inspectFlags({ file }), inspectFlags({ file: flags }, { shared: [file] })]) {
      assert.equal(findings.length, 1);
      assert.match(findings[0]!.message, /application's manifest.*--used-by/);
    }
    for (const direct of [false, true]) {
      const { findings, sets } = inspectFlags({ file: folder }, { direct });
      assert.deepEqual([findings, sets.flatMap(({ flags }) => flags).length], [[], 1]);
    }
  });

  it("keeps the type and the default that a flag states, with a warning if they do not fit", () => {
    const flags = {
      ratio: { state: "ENABLED", variants: { all: 1 }, flagType: "float", defaultValue: 0.5 },
      chat: { ...onOff, defaultValue: "yes" },
    };
    const { stdout, stderr } = pulumiFlagd(["manifest", "-"], JSON.stringify({ flags }));
    assert.deepEqual(JSON.parse(stdout).flags, {
      ratio: { flagType: "float", defaultValue: 0.5 },
      chat: { flagType: "boolean", defaultValue: "yes" },
    });
    assert.match(stderr, /^warning: .*"chat" states the defaultValue "yes".*\n$/);
  });
});

describe("a template in another tool's file", () => {
  it("is that tool's business, unless the file is a manifest", () => {
    const text = 'host: "{{ .Release.Name }}.example.com"\n';
    assert.deepEqual(inspectFlags({ text, file: "values-prod.yaml" }).findings, []);
    const [finding] = inspectFlags({ text: `kind: Service\n${text}`, file: "service.yaml" }).findings;
    assert.equal(finding?.code, "unrendered-template");
  });
});

describe("a manifest that kubectl applies", () => {
  const flagSpec = JSON.parse(documentOf({}));
  const featureFlag = { apiVersion: "core.openfeature.dev/v1beta1", kind: "FeatureFlag", spec: { flagSpec } };
  const data = { "a.json": documentOf({}), "b.json": documentOf({}) };
  const refused = (manifest: object, direct = true) =>
    inspectFlags({ text: JSON.stringify(manifest) }, { direct }).findings.map(
      ({ severity, path }) => `${severity} ${path}`,
    );

  it("has the fields and the apiVersion of its kind", () => {
    for (const [manifest, path] of [
      [{ ...featureFlag, shared: {} }, "shared"],
      [{ ...featureFlag, metadata: { name: "a", lables: {} } }, "metadata.lables"],
      [{ ...featureFlag, spec: { flagSpec, $evaluators: {} } }, "spec.$evaluators"],
      [{ ...featureFlag, apiVersion: "core.openfeature.dev/v1alpha2" }, "apiVersion"],
      [{ ...featureFlag, kind: "FeatureFlagConfiguration" }, "apiVersion"],
      [{ kind: "ConfigMap", data }, "apiVersion"],
      [{ kind: "List", items: [{ apiVersion: "v1", kind: "ConfigMap", data, spec: {} }] }, "items[0].spec"],
    ] as const) {
      assert.deepEqual([refused(manifest), refused(manifest, false)], [[`error ${path}`], []]);
    }
    assert.deepEqual(refused({ ...featureFlag, metadata: { name: "a", uid: "1" }, status: {} }), []);
  });
});
