import assert from "node:assert/strict";
import { isError } from "../../provider/base/finding";
import { planUpdate } from "../../provider/flag-set/plan";
import { nextOf } from "../../provider/flag-set/plan/next";
import type { Live, Previous } from "../../provider/flag-set/plan/served";
import { requestOf } from "../../provider/pulumi/update/request";
import { check } from "./support";

/** A deployment named `app`, as a plan sees its arguments. */
export function described(args: object) {
  const { findings, value } = check({ namespace: "shop", flags: undefined, ...args });
  assert.deepEqual(findings.filter(isError), []);
  return nextOf(requestOf(value));
}

export const recorded = (args: object): Previous => ({
  ...described(args),
  isRecorded: true,
  isStale: false,
  attempted: [],
});

export const plan = (before: object, after: object, live: Live = { objects: new Map() }) =>
  planUpdate(recorded(before), described(after), live);
