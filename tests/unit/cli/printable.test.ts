import assert from "node:assert/strict";
import { parse } from "yaml";
import { formatFinding } from "../../../provider/base/finding";
import { yamlText } from "../../../provider/core/yaml-text";
import { pulumiFlagd } from "../flags/cli";

const HOSTILE = "a\u009b2J\u202eb\u2066\u{e0041}";
const RAW = /[\u009b\u202e\u2066\u{e0041}]/u;

describe("users' text", () => {
  const document = JSON.stringify({
    flags: { [HOSTILE]: { variants: { [HOSTILE]: HOSTILE }, defaultVariant: HOSTILE } },
  });

  it("is escaped in findings, results and refusals, and JSON keeps its value", () => {
    const [check, answer, refusal] = [["check", "-"], ["eval", "-", HOSTILE], [HOSTILE]].map((call) =>
      pulumiFlagd(call, document),
    );
    assert.doesNotMatch([check, answer, refusal].map((run) => run!.stdout + run!.stderr).join(), RAW);
    assert.match(check!.stdout, /Flag "a\\u009b2J\\u202eb/);
    assert.equal(JSON.parse(answer!.stdout).value, HOSTILE);
  });

  it("is escaped in YAML, which keeps its value", () => {
    const value = { [HOSTILE]: [HOSTILE, "line\n\u202e\n", "\\0\u202e", "\0\u202e", "\\0"] };
    assert.doesNotMatch(yamlText(value), RAW);
    assert.deepEqual(parse(yamlText(value)), value);
  });

  it("cannot colour Pulumi's log, and keeps its scripts and emoji", () => {
    const text = formatFinding({ severity: "error", code: "c", path: "", message: "<{%fg 1%}> 旗 👩‍💻" });
    assert.equal(text, "\\u003c{%fg 1%}> 旗 👩‍💻 [c]");
  });
});
