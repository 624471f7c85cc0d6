import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createEvaluator } from "../../../provider/flags/evaluate";
import { pulumiFlagd } from "../flags/cli";
import { flag, is, onIf, read, rollout } from "../flags/compare/support";

describe("pulumi-flagd diff", () => {
  let root: string;
  let ten: string;
  let fifty: string;
  const write = (name: string, content: object | string) => {
    const path = join(root, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, typeof content === "string" ? content : JSON.stringify(content));
    return path;
  };
  const diff = (...args: string[]) => pulumiFlagd(["diff", ...args]);

  before(() => {
    root = mkdtempSync(join(tmpdir(), "diff-"));
    ten = write("ten.json", { flags: { f: flag(rollout(10)) } });
    fifty = write("fifty.json", { flags: { f: flag(rollout(50)) } });
  });
  after(() => rmSync(root, { recursive: true }));

  it("prints a change as text, Markdown or JSON, and exits with 0", () => {
    const stdout = "1 flag changes\n  f   40% of users go off -> on (10% -> 50%); nobody loses on\n";
    assert.deepEqual(diff(ten, fifty), { status: 0, stdout, stderr: "" });
    assert.equal(
      diff(ten, fifty, "--format", "markdown").stdout,
      "### 1 flag changes\n\n- `f`: 40% of users go `off` -> `on` (10% -> 50%); nobody loses `on`\n",
    );
    const [{ flag, change, breaking, undecided, moves }] = JSON.parse(diff(ten, fifty, "--format", "json").stdout);
    assert.deepEqual([flag, change, breaking, undecided, moves[0].percent], ["f", "changed", false, false, 40]);
  });

  it("pairs one key's flags by namespace, name and ConfigMap key, whatever their order", () => {
    const set = (percent: number) => ({ metadata: { flagSetId: "web" }, flags: { f: flag(rollout(percent)) } });
    const forms = {
      "prod/x": (sets: [string, number][]) => ({
        kind: "List",
        items: sets.map(([namespace, percent]) => ({
          kind: "FeatureFlag",
          metadata: { name: "x", namespace },
          spec: { flagSpec: set(percent) },
        })),
      }),
      "x/prod.json": (sets: [string, number][]) => ({
        kind: "ConfigMap",
        metadata: { name: "x" },
        data: Object.fromEntries(sets.map(([key, percent]) => [`${key}.json`, JSON.stringify(set(percent))])),
      }),
    };
    for (const [label, form] of Object.entries(forms)) {
      const file = (name: string, sets: object) => write(name, form(Object.entries(sets)));
      const old = file("old.json", { staging: 50, prod: 10 });
      assert.equal(diff(old, file("reordered.json", { prod: 10, staging: 50 })).stdout, "No flag changes.\n");
      const { stdout } = diff(old, file("swapped.json", { prod: 50, staging: 10 }));
      assert.match(stdout, new RegExp(`^2 flags change\\n.*\\n  f \\(${label}\\) +40% of users go off -> on`));
    }
  });

  it("says why an edit does nothing, and refuses to compare without a shared evaluator", () => {
    const slip = write("slip.json", { flags: { f: { ...flag(rollout(10)), rolout: { variant: "on", percent: 5 } } } });
    assert.match(diff(ten, slip).stderr, /^warning: .*"rolout", which is ignored/);

    const [some, most] = [10, 90].map((percent) =>
      write(`ref-${percent}.json`, { flags: { f: flag({ if: [{ $ref: "staff" }, "on", rollout(percent)] }) } }),
    ) as [string, string];
    const { status, stdout, stderr } = diff(some, most);
    assert.deepEqual([status, stdout], [1, ""]);
    assert.match(stderr, /unknown-ref[^]*error: OLD and NEW both lack an evaluator.*--with/);
    assert.match(diff(ten, some).stdout, /to an error/);
  });

  it("shows the values of edited variants, and where two long values differ", () => {
    const file = (name: string, variants: object) =>
      write(name, { flags: { f: { state: "ENABLED", variants, defaultVariant: Object.keys(variants)[0] } } });
    const renamed = diff(file("a.json", { a: "red" }), file("b.json", { b: "blue" }));
    assert.match(renamed.stdout, /all users go a = "red" -> b = "blue"\n/);
    const [v1, v2] = ["v1", "v2"].map((end) => file(`${end}.json`, { a: `${"/path".repeat(30)}/${end}` }));
    assert.match(diff(v1!, v2!).stdout, /whose value changes: …\S{1,30}\/v1" -> …\S{1,30}\/v2"\n/);
  });

  it("finds no change between JSON on standard input and the same flags in a FeatureFlag", () => {
    const spec = { flagSpec: { flags: { f: flag(rollout(10)) } } };
    const manifest = JSON.stringify({ apiVersion: "core.openfeature.dev/v1beta1", kind: "FeatureFlag", spec });
    assert.equal(pulumiFlagd(["diff", "-", ten], manifest).stdout, "No flag changes.\n");
    assert.equal(diff(ten, ten, "--format", "json").stdout, "[]\n");
  });

  it("lists each flag of a folder that one changed evaluator moves", () => {
    const [before, after] = ["DE", "FR"].map((country) => {
      write(`${country}/segments.json`, { $evaluators: { local: is("country", country) } });
      write(`${country}/team/a.json`, { flags: { a: flag(onIf({ $ref: "local" })), b: flag(rollout(5)) } });
      return dirname(write(`${country}/c.json`, { flags: { c: flag(onIf({ $ref: "local" }, rollout(5))) } }));
    });
    assert.deepEqual(
      JSON.parse(diff(before!, after!, "--format", "json").stdout).map((each: { flag: string }) => each.flag),
      ["a", "c"],
    );
  });

  it("fails on what it is told to", () => {
    const none = write("none.json", { flags: {} });
    const rewritten = write("rewritten.json", { flags: { f: flag({ if: [true, rollout(10)] }) } });
    const statuses = (level: string) =>
      [rewritten, fifty, none].map((path) => diff(ten, path, "--fail-on", level).status);
    assert.deepEqual(
      [statuses("breaking"), statuses("any")],
      [
        [0, 0, 1],
        [0, 1, 1],
      ],
    );
  });

  it("takes both versions of flagd, and a moment", () => {
    assert.match(diff(ten, ten, "--old-flagd-version", "v0.16.1").stdout, /BREAKING: reshuffled.* 18% of users/);
    assert.equal(diff(ten, ten, "--flagd-version", "v0.16.1").stdout, "No flag changes.\n");
    const later = write("later.json", {
      flags: { f: flag({ if: [{ ">=": [read("$flagd.timestamp"), 4e9] }, "on", rollout(10)] }) },
    });
    assert.match(diff(ten, later, "--at", "2100-01-01").stdout, /f {3}90% of users go off -> on/);
  });

  it("counts the real contexts that move, as the evaluator does", () => {
    const contexts = Array.from({ length: 500 }, (_, index) => ({ targetingKey: `customer-${index}` }));
    const evaluate = createEvaluator("v0.19.0");
    const on = (percent: number) => contexts.filter((each) => evaluate("f", flag(rollout(percent)), each).value).length;
    const file = write("contexts.jsonl", `\uFEFF${contexts.map((each) => JSON.stringify(each)).join("\r\n")}\r\n\r\n`);
    assert.match(
      diff(ten, fifty, "--contexts", file).stdout,
      new RegExp(` ${on(50) - on(10)} of the 500 given contexts move`),
    );
  });

  it("compares faulty flags as flagd would serve them, and warns of the faults that remain", () => {
    const faulty = write("faulty.json", { flags: { f: flag(onIf(rollout(10))) } });
    const { status, stdout, stderr } = diff(ten, faulty);
    assert.deepEqual([status, /90% of users go off -> on/.test(stdout), diff(faulty, ten).stderr], [0, true, ""]);
    assert.match(stderr, /^warning: .*\[split-as-condition\]\n$/);
  });

  it("names the place of bad input, quotes no context, and prints no result", () => {
    const contexts = write("bad.jsonl", '{"targetingKey": "a"}\n{email: ann@example.com}\n');
    const { status, stdout, stderr } = diff(join(root, "absent.json"), fifty, "--contexts", contexts);
    assert.deepEqual([status, stdout], [1, ""]);
    assert.match(stderr, /absent\.json.*\[unreadable-file\]\n.*bad\.jsonl:2: The line is not valid JSON/);
    assert.doesNotMatch(stderr, /ann@/);
  });

  it("fails on an undecided flag with a split, and says why", () => {
    const computed = write("computed.json", { flags: { f: flag({ cat: ["o", read("ending")] }) } });
    const { status, stderr } = diff(ten, computed, "--fail-on", "breaking");
    assert.equal(status, 1);
    assert.match(stderr, /error: Flag f is undecided and has a split/);
  });

  it("passes the repair of flags that flagd could not load, and says what is served now", () => {
    const faulty = write("no-default.json", { flags: { f: flag(undefined, { defaultVariant: "no" }), g: flag() } });
    for (const old of [faulty, write("cut-short.json", '{"flags": {')]) {
      const { status, stdout, stderr } = diff(old, ten, "--fail-on", "breaking");
      assert.equal(status, 0);
      assert.match(stdout, /^OLD cannot be loaded[^]*f +added; 10% of users get on, 90% off/);
      assert.match(stderr, /^warning: /);
    }
    assert.match(diff(faulty, ten).stdout, /NEW lacks 1 of the flags/);
    assert.equal(JSON.parse(diff(faulty, ten, "--format", "json").stdout)[0].change, "added");
    assert.deepEqual([diff(ten, faulty).status, pulumiFlagd(["diff", "-", ten], "").status], [1, 1]);
  });

  it("compares OLD without a malformed field that flagd ignores, so that its repair hides no break", () => {
    const mended = write("mended.json", { flags: { f: flag(rollout(10)), g: { value: "1" } } });
    for (const fault of [
      { rollout: { variant: "on", percent: "10%" } },
      { split: { on: 1 } },
      { rules: [{ serve: "no" }] },
    ]) {
      const old = write("malformed.json", { flags: { f: { ...flag(), ...fault }, g: { value: 1 } } });
      const { status, stdout, stderr } = diff(old, mended, "--fail-on", "breaking");
      assert.equal(status, 1);
      assert.match(
        stdout,
        /^2 flags change, 1 breaking\n +g +BREAKING: was a number.*\n +f +10% of users go off -> on/,
      );
      assert.match(stderr, /^warning: .* OLD is compared without it/);
      assert.deepEqual([diff(mended, old).status, diff(mended, old).stdout], [1, ""]);
    }
  });

  describe("with flags inside a manifest", () => {
    const text = (percent: number) => JSON.stringify({ flags: { f: flag(rollout(percent)) } });
    const manifest = (kind: string, data: object) => JSON.stringify({ apiVersion: "v1", kind, data });
    const other = { "other.json": JSON.stringify({ flags: { g: flag() } }) };

    it("reads a ConfigMap's key whatever it ends in", () => {
      const [a, b] = [10, 50].map((each) =>
        write(`${each}.yaml`, manifest("ConfigMap", { ...other, flags: text(each) })),
      );
      const { stdout, stderr } = diff(a!, b!);
      assert.deepEqual([/40% of users go off -> on/.test(stdout), stderr], [true, ""]);
    });

    it("refuses where flags that it does not read have changed, and only there", () => {
      const inFolder = (percent: number) =>
        dirname(write(`map-${percent}/map.yaml`, manifest("ConfigMap", { ...other, flags: text(percent) })));
      const inSecret = (percent: number) => {
        const secret = manifest("Secret", { "other.json": Buffer.from(text(percent)).toString("base64") });
        return write(`secret-${percent}.yaml`, `${manifest("ConfigMap", other)}\n---\n${secret}`);
      };
      for (const place of [inFolder, inSecret]) {
        const { status, stdout, stderr } = diff(place(10), place(50));
        assert.deepEqual([status, stdout], [1, ""]);
        assert.match(stderr, /error: .* seems to hold flags and has changed, but is not read/);
        assert.equal(diff(place(10), place(10)).stdout, "No flag changes.\n");
      }
      const service = write("service.yaml", manifest("Service", {}));
      assert.match(diff(service, service).stderr, /error: Neither OLD nor NEW holds flags/);
    });

    it("reads flags that have only a value, or no default, and leaves other data alone", () => {
      const map = (content: string, index: number) =>
        write(`short-${index}.yaml`, manifest("ConfigMap", { ...other, "more.yaml": content }));
      for (const form of ["{ value: N }", "{ variants: { a: N } }"]) {
        const [a, b] = ["1", "one"].map((value) => `flags: { f: ${form.replace("N", value)} }`).map(map);
        assert.match(diff(a!, b!).stdout, /f +BREAKING: was a number/);
      }
      const [a, b] = [1, 2].map((value) => `flags: [{ name: verbosity, value: ${value} }]`).map(map);
      assert.deepEqual(diff(a!, b!), { status: 0, stdout: "No flag changes.\n", stderr: "" });
    });

    it("refuses where two manifests that it does not read swap their flags", () => {
      const secret = (value: number, index: number) =>
        JSON.stringify({
          kind: "Secret",
          metadata: { name: `s${index}` },
          stringData: { f: `flags: { f: { value: ${value} } }` },
        });
      const [a, b] = [
        [1, 2],
        [2, 1],
      ].map((values) =>
        write(`swap-${values[0]}.yaml`, [manifest("ConfigMap", other), ...values.map(secret)].join("\n---\n")),
      );
      assert.match(diff(a!, b!).stderr, /^error: stringData.f in .* seems to hold flags and has changed/);
    });

    it("warns of text that flagd itself cannot load, also where the change mends it", () => {
      const [sound, comma] = [text(10), text(10).replace(/}$/, ",}")].map((each, index) =>
        write(`comma-${index}.yaml`, manifest("ConfigMap", { "flags.json": each })),
      );
      for (const { stderr } of [diff(sound!, comma!), diff(comma!, sound!)]) assert.match(stderr, /\[needs-flag-set\]/);
    });
  });

  it("refuses a folder with a dangling link or a pipe in it", () => {
    const [linked, piped] = ["linked", "piped"].map((name) => dirname(write(`${name}/a.json`, { flags: {} })));
    symlinkSync(join(root, "gone"), join(linked!, "team"));
    execFileSync("mkfifo", [join(piped!, "b.json")]);
    for (const [folder, message] of [
      [linked!, /team: The link leads to/],
      [piped!, /b\.json: This is a pipe/],
    ] as const) {
      const { status, stdout, stderr } = diff(folder, folder);
      assert.deepEqual([status, stdout], [1, ""]);
      assert.match(stderr, message);
    }
  });

  it("writes no control character in its JSON, which still holds the key", () => {
    const key = "a\u009b\u202e\u{e0041}";
    const { stdout } = diff(ten, write("odd.json", { flags: { [key]: flag() } }), "--format", "json");
    assert.doesNotMatch(stdout, /[^\P{C}\n]/u);
    assert.equal(JSON.parse(stdout)[0].flag, key);
  });

  it("refuses a wrong call", () => {
    for (const args of [
      [ten],
      ["-", "-"],
      [ten, ten, ten],
      [ten, ten, "--at", "2027-03-01 09:00"],
      [ten, ten, "--fail-on", "all"],
    ]) {
      assert.equal(diff(...args).status, 2, args.join(" "));
    }
  });
});
