/** Prints among an update's diagnostics. */
import * as pulumi from "@pulumi/pulumi";
import { type Finding, formatFinding } from "../base/finding";
import { withoutMarkup } from "./sdk-workarounds";

export function log(level: "info" | "warn", text: string, resource?: pulumi.Resource): Promise<void> {
  return pulumi.log[level](withoutMarkup(text), resource);
}

export function logWarnings(findings: Finding[], resource: pulumi.Resource): void {
  for (const finding of findings) void log("warn", formatFinding(finding), resource);
}
