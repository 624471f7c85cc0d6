import type { Finding } from "../../../provider/base/finding";
import { type Contents, Repository } from "../../support/repository";

export const PROJECT = {
  flagSets: [
    { name: "shop", flagSetId: "shop", files: ["flags/shop", "flags/segments.yaml"] },
    { name: "search", flagSetId: "search", files: ["flags/search", "flags/segments.yaml"] },
  ],
  environments: {
    staging: { contextValues: { environment: "staging" } },
    production: { contextValues: { environment: "production" }, onBreakingChange: "error" },
  },
};

export const rollout = (percent: number) => ({ rollout: { variant: "on", percent } });

/** The file of the flag `pay`. */
export const pay = (fields: object = {}, top: object = {}): Contents => ({
  "flags/shop/pay.yaml": { flags: { pay: { value: false, ...fields } }, ...top },
});

/** Two sets with a flag each, in two environments. `top` changes the project file. */
export function project(contents: Contents = {}, top: object = {}): Repository {
  return new Repository({
    "pulumi-flagd.yaml": { ...PROJECT, ...top },
    "flags/segments.yaml": { conditions: { staff: { attribute: "email", endsWith: "@example.com" } } },
    "flags/search/fuzzy.yaml": { flags: { fuzzy: { value: true } } },
    ...pay(),
    ...contents,
  });
}

export const needs = (...keys: string[]) =>
  JSON.stringify({ flags: Object.fromEntries(keys.map((key) => [key, { flagType: "boolean", defaultValue: false }])) });

export const codes = (findings: Finding[]) => findings.map(({ severity, code }) => `${severity} ${code}`);
