import type { Finding } from "../flags";

/** Carries findings out of pure code, to be worded by the component or the command. */
export class InvalidArguments extends Error {
  constructor(readonly findings: Finding[]) {
    super(findings.map((finding) => `${finding.path}: ${finding.message}`).join("\n"));
  }
}
