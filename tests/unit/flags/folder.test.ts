import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative } from "node:path";
import type { JsonObject } from "../../../provider/base/json";
import type { RawFinding } from "../../../provider/flags/raw-finding";
import { readFolderSet } from "../../../provider/flags/read/folder";
import { listFlagFiles } from "../../../provider/flags/read/list-files";

const FLAG = "{ state: ENABLED, variants: { a: 1 }, defaultVariant: a }";

describe("a folder as one set", () => {
  let root: string;
  beforeEach(() => (root = mkdtempSync(join(tmpdir(), "flags-"))));
  afterEach(() => rmSync(root, { recursive: true }));

  function read(files: Record<string, string>) {
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(join(root, name)), { recursive: true });
      writeFileSync(join(root, name), text);
    }
    const rawFindings: RawFinding[] = [];
    const document = readFolderSet([{ file: root }], rawFindings)!;
    const faults = rawFindings.map(({ code, file, line, message }) =>
      `${code} ${file}:${line} ${message}`.replaceAll(`${root}/`, ""),
    );
    return { document, value: document?.value as Record<string, JsonObject>, faults };
  }

  it("lists JSON and YAML files in a fixed order, each once", () => {
    read({
      "b.yml": "",
      "a/z.json": "",
      "a/Z2.YAML": "",
      "README.md": "",
      ".git/x.json": "",
      "node_modules/x.json": "",
    });
    symlinkSync(root, join(root, "a/loop"));
    const files = listFlagFiles(
      [root, join(root, "b.yml"), join(root, "README.md")].map((file) => ({ file })),
      [],
    );
    assert.deepEqual(
      files.map(({ file }) => relative(root, file!)),
      ["a/Z2.YAML", "a/z.json", "b.yml", "README.md"],
    );
  });

  it("refuses a file whose flags stand under another key, unless that key is set aside", () => {
    const faultsOf = (key: string) =>
      read({ "a.yaml": `flags: { a: ${FLAG} }`, "b.yaml": `tests: []\n${key}: { b: ${FLAG} }` }).faults;
    for (const key of ["flag", "Flags", "features"]) {
      assert.match(faultsOf(key).join("\n"), /^misspelt-field b\.yaml:2 .* Did you mean "flags"\?$/);
    }
    assert.deepEqual(faultsOf("x-retired"), []);
  });

  it("only warns of a file that is empty or all comments", () => {
    const { value, faults } = read({
      "a.yaml": `flags: { a: ${FLAG} }`,
      "b.yaml": "# flags: none yet\n",
      "c.json": "",
    });
    assert.deepEqual(Object.keys(value.flags!), ["a"]);
    assert.deepEqual(
      faults.map((fault) => fault.split(":")[0]),
      ["empty-flags b.yaml", "empty-flags c.json"],
    );
  });

  it("joins flags, evaluators, metadata and tests, skips other manifests, and points into each file", () => {
    const { document, value, faults } = read({
      "a.yaml": `metadata: { flagSetId: web }\nflags:\n  a: ${FLAG}\ntests: [{ flag: a }]`,
      "team/b.yaml": `metadata: { flagSetId: web }\ntests:\n  - { flag: b }\nflags:\n  __proto__: ${FLAG}\n  b: ${FLAG}`,
      "segments.json": '{"$evaluators": {"staff": {"var": "staff"}}}',
      "kustomization.yaml": "apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization",
    });
    assert.deepEqual(faults, []);
    assert.deepEqual(Object.keys(value.flags!), ["a", "__proto__", "b"]);
    assert.deepEqual([value.metadata, value.$evaluators], [{ flagSetId: "web" }, { staff: { var: "staff" } }]);
    const file = join(root, "team/b.yaml");
    assert.deepEqual(document.locate(["flags", "b", "state"]), { path: ["flags", "b", "state"], file, line: 6 });
    assert.deepEqual(document.locate(["tests", 1, "flag"]), { path: ["tests", 0, "flag"], file, line: 3 });
  });

  it("joins a list of flags with a map", () => {
    const { document, value } = read({ "a.yaml": `flags:\n  a: ${FLAG}`, "b.yaml": "flags:\n  - { key: b }" });
    assert.deepEqual(
      Object.values(value.flags!).map((flag) => (flag as JsonObject).key),
      ["a", "b"],
    );
    assert.deepEqual(document.locate(["flags", 0, "state"]).path, ["flags", "a", "state"]);
  });

  it("names both places of a key that two files define", () => {
    const text = (id: string) => `metadata: { flagSetId: ${id} }\n$evaluators: { e: { var: x } }\nflags:\n  f: ${FLAG}`;
    assert.deepEqual(
      read({ "a.yaml": text("web"), "b/c.yaml": `\n${text("app")}` }).faults.map((fault) => fault.split(",")[0]),
      [
        `duplicate-key b/c.yaml:2 The set's metadata "flagSetId" is also defined in a.yaml:1`,
        'duplicate-key b/c.yaml:3 The evaluator "e" is also defined in a.yaml:2',
        'duplicate-key b/c.yaml:5 The flag "f" is also defined in a.yaml:4',
      ],
    );
  });

  it("refuses a file whose flags would be lost", () => {
    const { faults } = read({ "a.yaml": `f: ${FLAG}`, "b.json": '{"flags": ', "c.yaml": "flags: text" });
    assert.deepEqual(faults.map((fault) => fault.split(":")[0]).sort(), [
      "missing-flags a.yaml",
      "syntax-error b.json",
      "wrong-type c.yaml",
    ]);
  });
});
