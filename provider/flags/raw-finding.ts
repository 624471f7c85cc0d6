import type { Finding } from "../base/finding";
import { CODES, type Code, type Level } from "./codes";
import { formatPath, type Path } from "../base/json";

/** A finding before it is known whether errors are downgraded. */
export interface RawFinding {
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

export function levelOf(raw: RawFinding): Level {
  return raw.level ?? CODES[raw.code][0];
}

export function toFinding(raw: RawFinding, { validation }: Presentation = {}): Finding {
  const { code, message, path, file, line } = raw;
  const level = levelOf(raw);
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
