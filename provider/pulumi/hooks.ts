import * as pulumi from "@pulumi/pulumi";
import type { LiveObject } from "../flag-set/live/managed-fields";
import type { Earlier, Review } from "../core/child";
import { reveal } from "../core/values";
import { type Finding, formatFinding, isError } from "../base/finding";
import type { JsonObject } from "../base/json";
import { type Hooked, settleOutput, withUpdateHook } from "./sdk-workarounds";

/** What the state holds of a resource that is about to be updated, with its secrets revealed. */
export interface Stored {
  inputs: JsonObject;
  outputs: JsonObject;
  secret: boolean;
}

/**
 * Resource options that call `inspect` before the resource is updated, and at that point of a preview. If `inspect`
 * throws, the update stops and the resource's state stays as it was.
 */
export function beforeUpdate<O extends pulumi.ResourceOptions>(
  options: O,
  resourceName: string,
  inspect: (stored: Stored) => Promise<void>,
): Hooked<O> {
  return withUpdateHook(options, resourceName, async ({ oldInputs, oldOutputs }) => {
    const [inputs, outputs] = await Promise.all([settleAll(oldInputs), settleAll(oldOutputs)]);
    await inspect({ inputs: inputs.content, outputs: outputs.content, secret: inputs.secret });
  });
}

export function hooksWork(): Promise<boolean> {
  return withUpdateHook({}, "probe", () => undefined).ready;
}

/** The `hooks` option that runs a child's reviews. Warnings go to its component, as the child's update may fail. */
export async function reviewing(
  resourceName: string,
  reviews: Review[],
  component: pulumi.Resource,
): Promise<pulumi.ResourceHookBinding | undefined> {
  if (reviews.length === 0) return undefined;
  const { options, ready } = beforeUpdate<pulumi.ResourceOptions>(
    {},
    resourceName,
    async ({ inputs, outputs, secret }) => {
      const { managedFields = [], ...metadata } = outputs.metadata as unknown as LiveObject["metadata"];
      const earlier: Earlier = { manifest: inputs, managedFields, metadata, secret };
      const findings = (await Promise.all(reviews.map(async (review) => review(earlier)))).flat();
      for (const finding of findings.filter((each) => !isError(each))) {
        await pulumi.log.warn(formatFinding(finding), component);
      }
      throwErrors(findings);
    },
  );
  return (await ready) ? options.hooks : undefined;
}

export function throwErrors(findings: Finding[]): void {
  const errors = findings.filter(isError);
  if (errors.length > 0) throw new Error(errors.map(formatFinding).join("\n"));
}

/** A property that holds a secret reaches a hook as an Output. */
async function settleAll(properties: pulumi.Inputs = {}): Promise<{ content: JsonObject; secret: boolean }> {
  const entries = Object.entries(properties).map(async ([key, value]: [string, unknown]) => [
    key,
    pulumi.Output.isInstance(value) ? await settleOutput(value) : value,
  ]);
  const { content, secret } = reveal<unknown>(Object.fromEntries(await Promise.all(entries)));
  return { content: content as JsonObject, secret };
}
