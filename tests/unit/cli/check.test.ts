import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { compileFlagSet } from "../../../provider/flag-set/compile";
import cases from "../flags/cases.json";
import { pulumiFlagd } from "../flags/cli";
import { documentOf, saved } from "../flags/support";

describe("pulumi-flagd check", () => {
  it("gives FlagSet's findings for every case, as JSON", () => {
    const files = cases.map(({ name, document }) => saved(`${name}.json`, document));
    const { status, stdout } = pulumiFlagd(["check", ...files, "--format", "json"]);
    assert.equal(status, 1);
    assert.deepEqual(
      JSON.parse(stdout),
      files.flatMap((file) => compileFlagSet({ file }).findings),
    );
  });

  it("is silent on sound flags, and prints an empty list as JSON", () => {
    assert.deepEqual(pulumiFlagd(["check", "-"], documentOf({})), { status: 0, stdout: "", stderr: "" });
    const utf16 = Buffer.from(`\uFEFF${documentOf({})}`, "utf16le");
    assert.deepEqual(pulumiFlagd(["check", "--format=json", "-"], utf16), { status: 0, stdout: "[]\n", stderr: "" });
  });

  it("exits with 0 on a warning, in each flag document of a stream of manifests", () => {
    const manifest = `apiVersion: core.openfeature.dev/v1beta1\nkind: FeatureFlag\nspec:\n  flagSpec: ${documentOf({ state: undefined })}\n`;
    const { status, stdout } = pulumiFlagd(
      ["check", "-"],
      ["apiVersion: v1\nkind: Service\n", manifest, manifest].join("---\n"),
    );
    assert.equal(status, 0);
    assert.deepEqual(
      stdout.match(/^warning: <stdin>:\d+: \S+/gm),
      [7, 12].map((line) => `warning: <stdin>:${line}: spec.flagSpec.flags.f.state:`),
    );
  });

  it("keeps its exit status when the reader of its output leaves early, as eval does", async () => {
    const statusOf = async (args: string[]) => {
      const child = spawn(process.execPath, [join(__dirname, "../../../dist/cli/main.js"), ...args]);
      for (const stream of [child.stdout, child.stderr]) stream.destroy();
      return (await once(child, "exit"))[0];
    };
    const [doubtful, faulty] = [undefined, "off"].map((state) => saved(`${state}.json`, documentOf({ state })));
    const calls = [
      ["check", doubtful!],
      ["check", faulty!],
      ["eval", doubtful!, "f"],
    ];
    assert.deepEqual(await Promise.all(calls.map(statusOf)), [0, 1, 0]);
  });

  it("reports a missing file and goes on to the next", () => {
    const file = saved("broken.json", documentOf({ state: "off" }));
    const { status, stdout } = pulumiFlagd(["check", `${file}.gone`, file]);
    assert.equal(status, 1);
    assert.deepEqual(stdout.match(/\[.*\]$/gm), ["[unreadable-file]", "[invalid-state]"]);
  });
});
