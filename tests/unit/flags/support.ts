import assert from "node:assert/strict";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { compileFlagSet, type DeliveryInput } from "../../../provider/flag-set/compile";

export const onOff = { state: "ENABLED", variants: { on: true, off: false }, defaultVariant: "off" };
export const isPro = { "==": [{ var: "plan" }, "pro"] };

export function halves(a: unknown = "on", b: unknown = "off") {
  return {
    fractional: [
      [a, 50],
      [b, 50],
    ],
  };
}

/** A document with the one flag `f`. */
export function documentOf(flag: object, rest: object = {}): string {
  return JSON.stringify({ flags: { f: { ...onOff, ...flag } }, ...rest });
}

/** Each finding as "severity code". */
export function verdicts(input: DeliveryInput): string[] {
  return compileFlagSet(input).findings.map(({ severity, code }) => `${severity} ${code}`);
}

/** The delivered text of a set that has no findings. */
export function deliver(input: DeliveryInput): string {
  const { findings, compiled } = compileFlagSet(input);
  assert.deepEqual(findings, []);
  return compiled!.text;
}

export function onlyFinding(input: DeliveryInput) {
  const { findings } = compileFlagSet(input);
  assert.equal(findings.length, 1, JSON.stringify(findings));
  return findings[0]!;
}

const folder = mkdtempSync(join(tmpdir(), "pulumi-flagd-flags-"));
process.on("exit", () => rmSync(folder, { recursive: true, force: true }));

export function saved(name: string, content: string | Buffer): string {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}
