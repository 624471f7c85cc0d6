import assert from "node:assert/strict";
import { checkDeployment } from "../../provider/children/check";
import { renderManifests } from "../../provider/children/render";
import type { Untyped } from "../support/run";
import { isError } from "../../provider/base/finding";

export const flags = { banner: { value: true } };

/** Checks a deployment named `app` that has one flag, unless `args` says otherwise. */
export function check(args: object, defaults: object = {}) {
  return checkDeployment({ resourceName: "app", args: { flags, ...args }, defaults });
}

/** Each error as `path: message`. */
export function errorsOf(args: object, defaults?: object): string[] {
  return check(args, defaults)
    .findings.filter(isError)
    .map(({ path, message }) => `${path}: ${message}`);
}

export function warningsOf(args: object, defaults?: object): string[] {
  return check(args, defaults)
    .findings.filter((finding) => !isError(finding))
    .map(({ path, message }) => `${path}: ${message}`);
}

/** Asserts that the arguments have exactly one error, and that it matches. */
export function assertRefused(args: object, expected: RegExp, defaults?: object) {
  const errors = errorsOf(args, defaults);
  assert.equal(errors.length, 1, `Expected one error, got:\n${errors.join("\n")}`);
  assert.match(errors.join(), expected);
}

/** The objects of valid arguments. */
export async function render(args: object, defaults?: object) {
  const { findings, value } = check(args, defaults);
  assert.deepEqual(findings.filter(isError), []);
  const all: Untyped[] = await renderManifests(value);
  const find = (kind: string, name?: string): Untyped => {
    const found = all.filter((object) => object.kind === kind && (!name || object.metadata.name === name));
    assert.equal(found.length, 1, `Expected one ${kind} ${name ?? ""}`);
    return found[0];
  };
  const pod = find("Deployment").spec.template;
  return { all, find, kinds: all.map(({ kind }) => kind).sort(), pod, container: pod.spec.containers[0] };
}
