import { type Finding, formatFinding, isError } from "../base/finding";
import { VerbatimError, withoutMarkup } from "./sdk-workarounds";

/** Faults in a component's arguments or flags. Pulumi prints it without a stack trace. */
export class FlagdError extends VerbatimError {
  override readonly name = "FlagdError";

  constructor(
    subject: string,
    /** Every finding, the warnings too. */
    readonly findings: Finding[],
  ) {
    const errors = findings.filter(isError);
    const count = errors.length === 1 ? "1 problem" : `${errors.length} problems`;
    super(
      withoutMarkup([`${subject} has ${count}:`, ...errors.map((error) => `  - ${formatFinding(error)}`)].join("\n")),
    );
  }
}
