import * as pulumi from "@pulumi/pulumi";
import { formatFinding, isError } from "../base/finding";
import type { JsonObject } from "../base/json";
import type { Review } from "../core/child";
import { reveal } from "../core/values";
import type { LiveObject } from "../flag-set/live/managed-fields";
import { logWarnings } from "./log";
import { settleOutput, updateHook, withoutMarkup } from "./sdk-workarounds";

/**
 * The `hooks` option that runs a child's reviews before it is updated, and at that point of a preview. An error stops
 * the update. Warnings go to the component, as the child's update may fail.
 */
export async function reviewing(
  resourceName: string,
  reviews: Review[],
  component: pulumi.Resource,
): Promise<pulumi.ResourceHookBinding | undefined> {
  if (reviews.length === 0) return undefined;
  const hook = await updateHook(resourceName, async ({ oldInputs, oldOutputs }) => {
    const [inputs, outputs] = await Promise.all([settleAll(oldInputs), settleAll(oldOutputs)]);
    const { managedFields = [] } = outputs.content.metadata as unknown as LiveObject["metadata"];
    const earlier = { manifest: inputs.content, managedFields, secret: inputs.secret };
    const findings = (await Promise.all(reviews.map(async (review) => review(earlier)))).flat();
    logWarnings(
      findings.filter((finding) => !isError(finding)),
      component,
    );
    const errors = findings.filter(isError);
    if (errors.length > 0) throw new Error(withoutMarkup(errors.map(formatFinding).join("\n")));
  });
  return hook && { beforeUpdate: [hook] };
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
