import { inspect } from "node:util";
import { RunError } from "@pulumi/pulumi";
import { isError, type Finding, formatFinding } from "../flags";

/** Faults in a component's arguments or flags. Pulumi prints it without a stack trace. */
export class FlagdError extends RunError {
  override readonly name = "FlagdError";

  constructor(
    subject: string,
    /** Every finding, the warnings too. */
    readonly findings: Finding[],
  ) {
    const errors = findings.filter(isError);
    const count = errors.length === 1 ? "1 problem" : `${errors.length} problems`;
    super([`${subject} has ${count}:`, ...errors.map((error) => `  - ${formatFinding(error)}`)].join("\n"));
    // Pulumi's serializer puts its own words in front of the message of an error that passes through it.
    const { message } = this;
    Object.defineProperty(this, "message", { get: () => message, set: () => undefined });
  }

  /** Pulumi hangs a promise on an error that passes through it, and inspecting that never ends inside a plugin. */
  [inspect.custom](): string {
    return this.message;
  }
}
