import { isError, type Finding } from "../base/finding";
import {
  formatMarkdown,
  formatText,
  judgeSets,
  mayAffectUsers,
  type ComparedFlag,
  type Verdict,
} from "../flags/compare";
import { readContexts } from "../flags/compare/contexts";
import { compileDocument } from "../flags/compile";
import { type RawFinding, toFinding } from "../flags/raw-finding";
import { documentsOf } from "../flags/inspect";
import { quote } from "../base/wording";
import {
  EXIT_BAD_INPUT,
  EXIT_OK,
  UsageError,
  hasErrors,
  inputOf,
  oneOf,
  parseCall,
  printFindings,
  refuse,
} from "./command";
import { FLAGD_VERSION, readMoment, WITH } from "./flag-options";

const FORMATS = {
  text: formatText,
  markdown: formatMarkdown,
  json: (verdicts: Verdict[]): string =>
    JSON.stringify(
      verdicts.map((verdict) => verdict.explain()),
      null,
      2,
    ),
};

export async function run(argv: string[]): Promise<number> {
  const { values, positionals } = parseCall(argv, {
    format: { type: "string", default: "text" },
    ...FLAGD_VERSION,
    ...WITH,
    "old-with": WITH.with,
    "old-flagd-version": { type: "string" },
    at: { type: "string" },
    contexts: { type: "string" },
    "fail-on": { type: "string" },
  });
  const [oldPath, newPath, surplus] = positionals;
  if (oldPath === undefined || newPath === undefined) {
    throw new UsageError("Name OLD and NEW: each a file, a folder, or - for standard input.");
  }
  if (surplus !== undefined) {
    throw new UsageError(`${quote(surplus)} is one argument too many. To compare several files, name their folder.`);
  }
  if ([oldPath, newPath, values.contexts].filter((path) => path === "-").length > 1) {
    throw new UsageError("Only one input can be -, as standard input is read once.");
  }
  const format = oneOf("format", values.format, ["text", "markdown", "json"]);
  const failOn = values["fail-on"] === undefined ? undefined : oneOf("fail-on", values["fail-on"], ["breaking", "any"]);
  const at = values.at === undefined ? undefined : readMoment(values.at);

  const [before, after] = [
    await readFlags(oldPath, values["old-with"] ?? values.with),
    await readFlags(newPath, values.with),
  ];
  const real = values.contexts === undefined ? undefined : readContexts(await inputOf(values.contexts));
  // A fault in the new flags often explains a surprising result. One in the old flags may be what the change mends.
  const findings = [...before.findings.filter(isError), ...after.findings, ...(real?.findings ?? [])];
  printFindings(findings);
  if (hasErrors(findings)) return EXIT_BAD_INPUT;
  if ([before, after].every((side) => side.findings.some(({ code }) => code === "unknown-ref"))) {
    return refuse(
      "OLD and NEW both lack an evaluator, so a change to a flag that uses it would look harmless. Name its file with --with.",
    );
  }

  const flagdVersion = values["flagd-version"];
  const changes = judgeSets(
    { flags: before.flags, flagdVersion: values["old-flagd-version"] ?? flagdVersion },
    { flags: after.flags, flagdVersion },
    { time: at ? { at } : { from: new Date() }, contexts: real?.contexts },
  );
  const text = FORMATS[format](changes);
  process.stdout.write(`${text || "No flag changes."}\n`);

  const fails = failOn && changes.some(failOn === "any" ? mayAffectUsers : ({ breaking }) => breaking);
  return fails ? EXIT_BAD_INPUT : EXIT_OK;
}

/** What flagd would load is compared, faults and all, so that the mend of a fault shows whom it moves. */
async function readFlags(path: string, shared?: string[]): Promise<{ flags: ComparedFlag[]; findings: Finding[] }> {
  const rawFindings: RawFinding[] = [];
  const documents = documentsOf(await inputOf(path), { shared }, rawFindings);
  if (documents.length + rawFindings.length === 0) {
    process.stderr.write(
      `warning: ${path === "-" ? "<stdin>" : path} holds no flags, only manifests of other kinds.\n`,
    );
  }
  const flags = documents.flatMap((document) => {
    const checked = compileDocument(document, { skipsTests: true }, rawFindings)?.set.flags ?? [];
    return checked.map(({ key, flagSetId, definition }) => ({ key, flagSetId, definition, manifest: document.name }));
  });
  return { flags, findings: rawFindings.map((raw) => toFinding(raw, { validation: "warn" })) };
}
