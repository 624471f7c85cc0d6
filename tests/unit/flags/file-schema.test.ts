import Ajv from "ajv";
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { parse } from "yaml";
import schema from "../../../flags.schema.json";
import { FLAG_FIELDS, OVERRIDE_FIELDS } from "../../../provider/flags/flag-fields";
import { types } from "../../../provider/schema.json";

const checkout = join(__dirname, "../../..");
const read = (path: string) => readFileSync(join(checkout, path), "utf8");
const isFlagFile = (text: string) =>
  /^(?:flags|conditions):|^ {2}"flags":/m.test(text) && !/^name:|flagType/m.test(text);

describe("the JSON Schema of a flag file", () => {
  const validate = new Ajv({ allErrors: true }).compile(schema);
  const faultsOf = (document: unknown) =>
    validate(document) ? [] : validate.errors!.map(({ dataPath, params }) => `${dataPath} ${Object.values(params)}`);

  it("is named at the top of every example, and takes it", () => {
    const examples = readdirSync(join(checkout, "examples"), { recursive: true, encoding: "utf8" })
      .filter((path) => /\.(?:json|yaml)$/.test(path) && !/node_modules|venv|target/.test(path))
      .map((path) => join("examples", path))
      .filter((path) => isFlagFile(read(path)));
    assert.ok(examples.length >= 8);
    for (const path of examples) {
      const [, named = ""] =
        /^(?:# yaml-language-server: \$schema=|\{\s*"\$schema": ")([^"\n]+)/.exec(read(path)) ?? [];
      assert.equal(resolve(checkout, dirname(path), named), join(checkout, "flags.schema.json"), path);
      assert.deepEqual(faultsOf(parse(read(path))), [], path);
    }
  });

  it("takes every sample in the docs", () => {
    const pages = ["README.md", ...readdirSync(join(checkout, "docs")).map((name) => `docs/${name}`)];
    const samples = pages.flatMap((page) =>
      [...read(page).matchAll(/^```yaml\n(.*?)^```$/gms)].map(([, text]) => text!),
    );
    assert.ok(samples.filter(isFlagFile).length >= 4);
    for (const text of samples.filter(isFlagFile)) assert.deepEqual(faultsOf(parse(text)), [], text);
  });

  it("takes a list of flags, comments, and null where it has a meaning", () => {
    const flags = [{ key: "f", _comment: "Soon gone", variants: { a: 1 }, defaultVariant: null }];
    assert.deepEqual(faultsOf({ "x-anchors": [], flags, tests: [{ flag: "f", variant: null }] }), []);
  });

  it("marks a misspelt field at any depth, and a wrong type", () => {
    const rules = [{ when: { not: { attribute: "a", endWith: "b" } }, split: { variants: [{ variant: "on" }] } }];
    assert.deepEqual(faultsOf({ condition: {}, flags: { f: { state: "on", rolout: {}, rules, expires: 1 } } }), [
      " condition",
      ".flags['f'] rolout",
      ".flags['f'].state ENABLED,DISABLED",
      ".flags['f'].rules[0].when.not endWith",
      ".flags['f'].rules[0].split.variants[0] weight",
      ".flags['f'].expires string",
    ]);
  });
});

describe("the table of a flag's fields", () => {
  it("has those of the arguments", () => {
    assert.deepEqual(Object.keys(FLAG_FIELDS).sort(), Object.keys(types["flagd:index:Flag"].properties).sort());
    assert.deepEqual(OVERRIDE_FIELDS.toSorted(), Object.keys(types["flagd:index:FlagOverride"].properties).sort());
  });
});
