import assert from "node:assert/strict";
import { chmodSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { RawFinding } from "../../../provider/flags/raw-finding";
import { listFlagFiles } from "../../../provider/flags/read/list-files";

const NOBODY = 65534;

describe("a subfolder without permissions", () => {
  for (const [title, mode] of [
    ["listed", 0o000],
    ["entered", 0o444],
  ] as const) {
    it(`is an error if it cannot be ${title}`, () => {
      const root = mkdtempSync(join(tmpdir(), "list-"));
      const team = join(root, "team");
      mkdirSync(join(team, "inner"), { recursive: true });
      writeFileSync(join(team, "inner/a.json"), "{}");
      chmodSync(root, 0o755);
      chmodSync(team, mode);
      const findings: RawFinding[] = [];
      // Permissions do not bind root.
      const isRoot = process.geteuid?.() === 0;
      if (isRoot) process.seteuid!(NOBODY);
      try {
        listFlagFiles([{ file: root }], findings);
      } finally {
        if (isRoot) process.seteuid!(0);
        chmodSync(team, 0o755);
        rmSync(root, { recursive: true });
      }
      assert.deepEqual(
        findings.map(({ code, file }) => [code, file?.startsWith(team)]),
        [["unreadable-file", true]],
      );
    });
  }
});
