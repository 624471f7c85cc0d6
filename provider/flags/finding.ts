import { CODES, type Code, type Level } from "./codes";
import { formatPath, type Path } from "./json";
import type { Veils } from "./veils";
import { FLAGD_WORDS } from "./vocabulary";

export interface Finding {
  severity: "error" | "warning";
  /** Stable, and listed in docs/findings.md. */
  code: string;
  /** Names the flag, what would happen in production, and the mend. */
  message: string;
  /** Where in the document or the arguments; empty for the whole of it. */
  path: string;
  file?: string;
  line?: number;
}

export function isError(finding: Finding): boolean {
  return finding.severity === "error";
}

/** A finding before it is known whether errors are downgraded and whether the input may be quoted. */
export interface Problem {
  code: Code;
  message: string;
  path: Path;
  /** Replaces the code's own level. */
  level?: Level;
  file?: string;
  line?: number;
}

export interface Presentation {
  validation?: "error" | "warn";
  secrets?: Veils;
}

export function levelOf(problem: Problem): Level {
  return problem.level ?? CODES[problem.code][0];
}

export function toFinding(problem: Problem, { validation, secrets }: Presentation = {}): Finding {
  const { code, file, line } = problem;
  const level = levelOf(problem);
  const blocks = level === "fatal" || (level === "error" && validation !== "warn");
  const secret = secrets?.touch(problem) ?? false;
  const shown = secrets && secret ? secrets.plainSteps(problem.path) : Infinity;
  const path = problem.path.map((step, index) => (index < shown ? step : maskStep(step)));
  return {
    severity: blocks ? "error" : "warning",
    code,
    message: secret ? `${CODES[code][1]} Details are withheld because a secret is involved.` : problem.message,
    path: formatPath(path),
    ...(file === undefined ? {} : { file }),
    ...(line === undefined ? {} : { line }),
  };
}

function maskStep(step: string | number): string | number {
  return typeof step === "number" || FLAGD_WORDS.has(step) ? step : "***";
}

/** One line: `flags.yaml:12: flags.f.state: The message. [code]`. */
export function formatFinding({ file, line, path, message, code }: Finding): string {
  const lineAlone = line === undefined ? undefined : `line ${line}`;
  const place = file === undefined ? lineAlone : line === undefined ? file : `${file}:${line}`;
  return `${[place, path, message].filter(Boolean).join(": ")} [${code}]`;
}
