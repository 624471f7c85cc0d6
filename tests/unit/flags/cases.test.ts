import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { compileFlagSet } from "../../../provider/flag-set/compile";
import { CODES } from "../../../provider/flags/codes";
import cases from "./cases.json";

describe("documents that flagd goes Ready with", () => {
  for (const { name, verdict, code, document } of cases) {
    it(`${name}: ${verdict}`, () => {
      const { findings, compiled } = compileFlagSet({ document });
      const kinds = new Set(findings.map((finding) => `${finding.severity} ${finding.code}`));
      assert.deepEqual([...kinds], verdict === "accept" ? [] : [`${verdict} ${code}`]);
      assert.equal(compiled === undefined, verdict === "error");
    });
  }

  it('lets through with "warn" all but those that flagd drops whole', () => {
    const refused = cases.filter(({ document }) => !compileFlagSet({ document, validation: "warn" }).compiled);
    assert.deepEqual(
      refused.map(({ name }) => name),
      ["default-is-no-variant", "empty-evaluator", "no-flags-key"],
    );
  });
});

describe("docs/findings.md", () => {
  it("lists every code with its level, and no other", () => {
    const page = readFileSync(join(__dirname, "../../../docs/findings.md"), "utf8");
    const [flagCodes = ""] = page.split(/^## Findings about arguments/m);
    const listed = [...flagCodes.matchAll(/^\| `([a-z-]+)` +\| (\w+)/gm)].map(([, code, level]) => `${code} ${level}`);
    assert.deepEqual(
      listed.sort(),
      Object.entries(CODES)
        .map(([code, [level]]) => `${code} ${level}`)
        .sort(),
    );
  });
});
