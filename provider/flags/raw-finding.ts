import type { Finding } from "../base/finding";
import { CODES, type Code, type Level } from "./codes";
import { formatPath, type Path } from "../base/json";

/** A finding before it is known whether errors are downgraded. */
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
}

export function levelOf(problem: Problem): Level {
  return problem.level ?? CODES[problem.code][0];
}

export function toFinding(problem: Problem, { validation }: Presentation = {}): Finding {
  const { code, message, path, file, line } = problem;
  const level = levelOf(problem);
  const blocks = level === "fatal" || (level === "error" && validation !== "warn");
  return {
    severity: blocks ? "error" : "warning",
    code,
    message,
    path: formatPath(path),
    ...(file === undefined ? {} : { file }),
    ...(line === undefined ? {} : { line }),
  };
}
