import assert from "node:assert/strict";
import { compileFlagSet, warnOfSize } from "../../../provider/flag-set/compile";
import { inspectFlags, readDocuments } from "../../../provider/flags";
import { deliver, documentOf, isPro, onOff, onlyFinding, saved, verdicts } from "./support";

const json = JSON.stringify({ flags: { café: onOff } }, null, 2);
const yaml =
  "flags:\n  café:\n    state: ENABLED\n    variants:\n      on: true\n      off: false\n    defaultVariant: off\n";
const indent = (text: string, spaces: number) => text.replace(/^(?=.)/gm, " ".repeat(spaces));
const manifest = (version: string, kind: string, spec: string) =>
  `apiVersion: core.openfeature.dev/${version}\nkind: ${kind}\nmetadata:\n  name: shop\nspec:\n  ${spec}`;
const featureFlag = manifest("v1beta1", "FeatureFlag", `flagSpec:\n${indent(yaml, 4)}`);
const service = "apiVersion: v1\nkind: Service\n";

describe("files as people save them", () => {
  const utf16 = (text: string) => Buffer.from(`\uFEFF${text}`, "utf16le");
  const files: [string, string | Buffer][] = [
    ["bom.json", `\uFEFF${json}`],
    ["crlf.yaml", yaml.replaceAll("\n", "\r\n")],
    ["utf16le.json", utf16(json)],
    ["utf16be.yaml", utf16(yaml).swap16()],
    ["UPPER.YML", `%YAML 1.1\n---\n${yaml}...\n---\n`],
    ["json-in.yaml", json],
    ["comments.yaml", json.replace("true,", "true/* a */,").replace("false", "/* b */false// c")],
    ["wrapped-json.yaml", json.replaceAll(": ", "\n:\n")],
    ["nearly-json.yaml", json.replace('"ENABLED"', 'ENABLED, "description": "a // b", "url": https://example.com/*')],
    ["empty-value.yaml", json.replace('"state"', '"metadata": , "state"')],
    ["comments.json", `// Flags\n${json.replace('"off"\n', '"off", /* for now */\n')}`],
    ["repeated-comment.json", json.replace("{", '{"_comment": "a", "_comment": "b",')],
    ["flow.txt", "{flags: {café: {state: ENABLED, variants: {on: true, off: false}, defaultVariant: off}}}"],
    ["pasted-json.yaml", `flags: ${JSON.stringify({ café: onOff }, null, "\t")}`],
    [
      "closing-bracket.yaml",
      yaml.replace(
        "variants:\n      on: true\n      off: false",
        "variants: {\n      on: true, # it's {\n      off: false\n    }",
      ),
    ],
    [
      "merge.yaml",
      "base: &base\n  state: DISABLED\n  variants: {on: true, off: false}\nflags:\n  café:\n    state: ENABLED\n    <<: [*base, {defaultVariant: off}]\n",
    ],
    ["v1beta1.yaml", `${service}---\n${featureFlag}`],
    ["v1alpha2.yaml", manifest("v1alpha2", "FeatureFlagConfiguration", `featureFlagSpec:\n${indent(yaml, 4)}`)],
    ["v1alpha1.yaml", manifest("v1alpha1", "FeatureFlagConfiguration", `featureFlagSpec: |\n${indent(json, 4)}`)],
    ["kubectl-list.yaml", `apiVersion: v1\nkind: List\nitems:\n-\n${indent(featureFlag, 2)}`],
    ["config-map-yaml.yaml", `apiVersion: v1\nkind: ConfigMap\ndata:\n  flags.yaml: |\n${indent(`${json} # a`, 4)}`],
    ["config-map.yaml", `apiVersion: v1\nkind: ConfigMap\ndata:\n  flags.json: |\n${indent(json, 4)}`],
  ];
  for (const [name, content] of files) {
    it(`reads ${name} as the clean file`, () =>
      assert.equal(deliver({ file: saved(name, content) }), deliver({ document: json })));
  }

  it("reads JSON, YAML and a manifest alike, with any line end, encoding and indentation", () => {
    const lineEnds = ["\n", "\r\n", "\r", " \n"].map((end) => (text: string) => text.replaceAll("\n", end));
    const layouts = [String, (text: string) => text.trimEnd(), (text: string) => text.replace(/^ +/gm, "$&$&")];
    const encodings = [String, (text: string) => `\uFEFF${text}`, utf16, (text: string) => utf16(text).swap16()];
    const expected = deliver({ document: json });
    for (const text of [json, yaml, featureFlag])
      for (const layOut of layouts)
        for (const endLines of lineEnds)
          for (const encode of encodings)
            assert.equal(deliver({ file: saved("flags", encode(endLines(layOut(text)))) }), expected);
  });

  it("reads files that were joined with their byte order marks", () => {
    assert.equal(deliver({ document: `\uFEFF${service}\uFEFF---\n\uFEFF${featureFlag}` }), deliver({ document: json }));
  });

  it("reads a quote that is wrapped under its key, and a block beside a bracket that is closed under its key", () => {
    const { documents } = readDocuments({ text: "a:\n  b: 'it''s wrapped\n  here'\nc#: |\n  {\n  x\n  }\nd: {\n}" });
    assert.deepEqual(documents[0]?.value, { a: { b: "it's wrapped here" }, "c#": "{\nx\n}\n", d: {} });
  });

  it("finds the line of a value in each of YAML's forms", () => {
    const text = "a:\n-\n- [b: 1,\n  c]\n? 1.10\n: {d,\n  e: 2}\nf: &f\n  g: !!str\n    3\nh:\n  <<: [*f]\n  i: !!int";
    const [document] = readDocuments({ text }).documents;
    const value = { a: [null, [{ b: 1 }, "c"]], "1.10": { d: null, e: 2 }, f: { g: "3" }, h: { g: "3", i: null } };
    assert.deepEqual(document?.value, value);
    const paths = [
      ["a", 1, 0, "b"],
      ["a", 1, 1],
      ["1.10", "e"],
      ["h", "g"],
      ["h", "i"],
      ["h", "absent"],
    ];
    assert.deepEqual(paths.map(document.lineOf), [3, 4, 7, 9, 13, 11]);
  });

  it("takes an unquoted true, 1 or 1.10 for the variant of that name", () => {
    for (const name of ["true", "1", "1.10"]) {
      const text = deliver({
        document: `flags:\n  f: { state: ENABLED, variants: { ${name}: a, no: b }, defaultVariant: ${name} }`,
      });
      assert.deepEqual(JSON.parse(text).flags.f, {
        state: "ENABLED",
        variants: { [name]: "a", no: "b" },
        defaultVariant: name,
      });
    }
  });

  it("reads 10_000 as a number, as flagd does", () => {
    const document = "flags:\n  f: {state: ENABLED, variants: {a: 10_000, b: 500}}\n";
    assert.deepEqual(JSON.parse(deliver({ document })).flags.f.variants, { a: 10000, b: 500 });
  });

  it("reads a very long string after a bracket that is closed under its key", () => {
    const { documents } = readDocuments({ text: `a: {\n}\nb: "${"x".repeat(12e6)}"` });
    assert.equal((documents[0]?.value as { b: string }).b.length, 12e6);
  });

  it("tells JSON from YAML whatever the number of escapes", () => {
    const { documents } = readDocuments({ file: "a.yaml", text: JSON.stringify({ a: "\n".repeat(6e6) }) });
    assert.equal(documents[0]?.format, "json");
  });

  it("leaves block text and a user's own braces alone", () => {
    const { documents, findings } = readDocuments({
      text: 'a: |\n  b: [\n  {{name}}\n  ]\nc: [\n"Hi {{name}}"\n]\n# {{ .Values.x }}',
    });
    assert.deepEqual([documents[0]?.value, findings], [{ a: "b: [\n{{name}}\n]\n", c: ["Hi {{name}}"] }, []]);
  });
});

describe("files that cannot be read", () => {
  const broken: [string, string, number, RegExp][] = [
    ['{\n"flags": {}\n"a": 1}', "syntax-error", 3, /comma is missing/],
    ['{\n"flags": tru}', "syntax-error", 2, /not a JSON value/],
    ['{"flags": {},\n"a": 1e999}', "not-json", 2, /too large/],
    ["flags:\n\tf: 1", "syntax-error", 2, /tab/],
    ["flags:\n\u00a0\u00a0f: 1", "syntax-error", 2, /no-break space/],
    ["flags: {}\nmetadata:\n  flagSetId:\u00a0shop", "wrong-type", 2, /no-break space/],
    ["flags:\u00a0{}", "missing-flags", 1, /no-break space/],
    ['{\n"flags":\u2003{}}', "syntax-error", 2, /invisible character \(U\+2003\)/],
    ["```yaml\nflags: {}\n```", "syntax-error", 1, /Markdown/],
    ['{"flags": {}}\n```', "syntax-error", 2, /Markdown/],
    [`${featureFlag}${service}`, "duplicate-key", 15, /"kind" is defined twice/],
    ["flags: {}\na: [1,\nb: 2", "syntax-error", 3, /not closed/],
    ["flags: {}\na:\n  - !=: [1, 2]", "syntax-error", 3, /in quotes/],
    ["flags: {}\na: @example.com", "syntax-error", 2, /needs quotes/],
    ["flags: {}\na: Bearer: b", "syntax-error", 2, /holds ": " needs quotes/],
    ["flags: {}\na: [{b: 1}: c]", "syntax-error", 2, /key must be a string/],
    ['flags: {}\na: "#{{ .Values.red }}"', "unrendered-template", 2, /Helm/],
    ["flags: {}\na: &a [*a]", "syntax-error", 2, /no complete anchor/],
    ["flags: {}\na: .inf", "not-json", 2, /finite/],
    ["flags: {}\nflags: {}", "duplicate-key", 2, /twice/],
    ["flags:\n  {{- toYaml .Values.flags | nindent 2 }}", "unrendered-template", 2, /Helm/],
    ["flags: {}\nname: {{ name }}", "unrendered-template", 2, /Helm/],
    ['flags: {}\nname: "{{ .Release.Name }}"', "unrendered-template", 2, /Helm/],
    [`${featureFlag}---\n${featureFlag}`, "several-documents", 20, /2 flag documents/],
  ];
  for (const [document, code, line, cause] of broken) {
    it(`names the line and the cause in ${JSON.stringify(document.slice(0, 50))}`, () => {
      const finding = onlyFinding({ document });
      assert.deepEqual([finding.severity, finding.code, finding.line], ["error", code, line]);
      assert.match(finding.message, cause);
    });
  }

  it("says so when the file is missing, empty, not Unicode or holds no flags", () => {
    assert.deepEqual(verdicts({ file: `${saved("here.json", "")}.gone` }), ["error unreadable-file"]);
    assert.deepEqual(verdicts({ document: "# nothing\n" }), ["error missing-flags"]);
    assert.deepEqual(verdicts({ file: saved("latin1.json", Buffer.from(json, "latin1")) }), ["error invalid-encoding"]);
    assert.deepEqual(verdicts({ file: saved("no-mark.json", Buffer.from("{}", "utf16le")) }), [
      "error invalid-encoding",
    ]);
    assert.deepEqual(verdicts({ document: service }), ["error missing-flags"]);
    assert.deepEqual(inspectFlags({ text: service }).findings, []);
  });

  it("never quotes the text, which may hold a credential", () => {
    const values = [
      "Bearer: hunter2",
      '"hunter2" x',
      "*hunter2",
      "!hunter2",
      "!hunter2!x",
      "!hunter2%",
      '{{ "hunter2" }}',
      "{key:\u00a0hunter2}",
      "{key:hunter2, key:hunter2, a: b}",
    ];
    for (const text of [...values.map((value) => `token: ${value}`), '{"token": hunter2}', '{"token": "hunter2" 1}']) {
      const { findings } = readDocuments({ text });
      assert.deepEqual(
        findings.map(({ line }) => line),
        [1],
      );
      assert.doesNotMatch(JSON.stringify(findings), /hunter2/);
    }
  });

  it("gives the file's own line for a fault inside a manifest's string", () => {
    const text = manifest(
      "v1alpha1",
      "FeatureFlagConfiguration",
      `featureFlagSpec: |\n${indent(json.replace("ENABLED", "on"), 4)}`,
    );
    const file = saved("inner.yaml", text);
    const { path, line, file: named } = onlyFinding({ file });
    assert.deepEqual([named, path], [file, "spec.featureFlagSpec.flags.café.state"]);
    assert.match(text.split("\n")[line! - 1]!, /"state"/);
  });
});

describe("what lies beside flags", () => {
  it("may have faults that kubectl lets pass", () => {
    const labels = "  labels:\n    team: web\n    team: shop\n";
    const other = `${service}metadata:\n${labels}spec: {a: !Ref b, c: "{{ .Values.c }}"}\n`;
    const document = `${other}---\n${featureFlag.replace("spec:", `${labels}spec:`)}`;
    assert.equal(deliver({ document }), deliver({ document: json }));
    assert.deepEqual(verdicts({ document: `${featureFlag}  flagSpec: {flags: {}}` }), ["error duplicate-key"]);
  });

  it("is skipped if it is another tool's file, and not if it may be meant as flags", () => {
    const codes = (file: string, text: string) => inspectFlags({ file, text }).findings.map(({ code }) => code);
    assert.deepEqual(codes("<stdin>", "resources:\n  - flags.yaml"), []);
    assert.deepEqual(codes("base/kustomization.yml", "namespace: web"), []);
    assert.deepEqual(codes("values.yaml", "# Nothing yet\n"), []);
    assert.deepEqual(codes("flags.yaml", featureFlag.replace("FeatureFlag", "$&\u00a0")), ["invisible-character"]);
    assert.deepEqual(codes("patch.yaml", "- {op: remove, path: /spec}"), []);
    assert.deepEqual(codes("values-prod.yaml", "replicas: 2"), []);
    assert.deepEqual(codes("values.yaml", JSON.stringify({ f: onOff })), ["missing-flags"]);
    assert.deepEqual(codes("flags.yaml", "replicas: 2"), ["missing-flags"]);
  });

  it("is skipped with a warning if it is a ConfigMap with flags under a key that flagd would not read", () => {
    const findingsOf = (key: string, content: string) =>
      inspectFlags({
        file: "a.yaml",
        text: `kind: ConfigMap\napiVersion: v1\ndata:\n  ${key}: |\n${indent(content, 4)}`,
      }).findings;
    assert.deepEqual(
      findingsOf("flags.flagd", json).map(({ code, line }) => [code, line]),
      [["misplaced-flag", 4]],
    );
    assert.deepEqual(findingsOf("app.conf", "flags: --verbose"), []);
  });
});

describe("limits", () => {
  const nested = (depth: number) => `{"flags": {}, "a": ${"[".repeat(depth - 1)}${"]".repeat(depth - 1)}}`;

  it("allows nesting of 100 and no more, in every form", () => {
    for (const prefix of ["", "// JSONC\n", "# YAML\n"]) {
      assert.deepEqual(verdicts({ document: prefix + nested(100) }), []);
      for (const depth of [101, 100_000])
        assert.deepEqual(verdicts({ document: prefix + nested(depth) }), ["error nesting-too-deep"]);
    }
    assert.deepEqual(verdicts({ flags: { f: { value: JSON.parse(nested(200)) } } }), ["error nesting-too-deep"]);
    const aliases = Array.from({ length: 200 }, (_, at) => `a${at + 1}: &a${at + 1} [*a${at}]`);
    assert.deepEqual(verdicts({ document: `a0: &a0 1\n${aliases.join("\n")}` }), ["error nesting-too-deep"]);
  });

  it("refuses input over 16 MiB", () => {
    const text = " ".repeat(16 * 2 ** 20 + 1);
    for (const input of [{ document: text }, { file: saved("large.json", text) }, { flags: { f: { value: text } } }]) {
      assert.deepEqual(verdicts(input), ["error input-too-large"]);
    }
  });

  it("refuses runaway aliases, and allows one anchor for a thousand flags", () => {
    const laughs = Array.from({ length: 40 }, (_, at) => `a${at + 1}: &a${at + 1} [*a${at}, *a${at}]`);
    assert.deepEqual(verdicts({ document: `a0: &a0 ha\n${laughs.join("\n")}` }), ["error expansion-too-large"]);
    const flags = Array.from({ length: 1000 }, (_, at) => `  f${at}: *flag`);
    assert.deepEqual(verdicts({ document: `flag: &flag ${JSON.stringify(onOff)}\nflags:\n${flags.join("\n")}` }), []);
  });

  it("refuses runaway and endless $refs", () => {
    const chain = (length: number, link: (next: object) => object) => {
      const links = Array.from({ length }, (_, at) => [`e${at}`, link({ $ref: `e${at + 1}` })]);
      const $evaluators = { ...Object.fromEntries(links), [`e${length}`]: isPro };
      return { document: documentOf({ targeting: { if: [{ $ref: "e0" }, "on"] } }, { $evaluators }) };
    };
    assert.deepEqual(verdicts(chain(40, (next) => ({ and: [next, next] }))), ["error expansion-too-large"]);
    assert.deepEqual(verdicts(chain(60, (next) => ({ "!": [next] }))), ["error nesting-too-deep"]);
    assert.deepEqual(verdicts(chain(20_000, (next) => next)), ["error nesting-too-deep"]);
  });

  it("refuses to deliver over 1 MiB, counted in bytes, and only warns when nothing is delivered", () => {
    const sized = (length: number) => ({ flags: { f: { value: "é".repeat(length) } }, validation: "warn" as const });
    const fits = Math.floor((2 ** 20 - deliver(sized(0)).length) / 2);
    assert.ok(compileFlagSet(sized(fits)).compiled);
    const { severity, message } = onlyFinding(sized(fits + 1));
    assert.equal(severity, "error");
    assert.match(message, /1\.00 MiB \(104857[78] bytes\).* Split it/);
    const { findings } = inspectFlags({ text: deliver(sized(fits)).replace("é", "éé") }, {}, warnOfSize);
    assert.deepEqual(
      findings.map(({ severity, code }) => `${severity} ${code}`),
      ["warning set-too-large"],
    );
  });
});
