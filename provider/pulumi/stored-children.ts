/** What a component last delivered, from its children in the state. For where it has no record, as in format version 1. */
import type * as pulumi from "@pulumi/pulumi";
import { imageOf, versionOf } from "../daemon/version";
import { tagOf } from "../core/names";
import type { Delivered, DeliveredSet } from "../flag-set/plan/changes";
import type { CheckedFlagSet } from "../flag-set/check";
import { documentIn } from "../flag-set/delivered";
import type { Settings } from "../children/settings";
import { selectorLabels } from "../core/metadata";
import { peek, reveal, type Value, Veiled } from "../core/values";
import { DEFAULT_FLAGD_VERSION } from "../flags/flagd-version";
import type { JsonObject } from "../base/json";
import { hasEngine, readStackState, settleOutput, type StoredResource } from "./sdk-workarounds";

export async function storedDeployment(
  component: pulumi.Resource,
  settings: Settings,
): Promise<Value<Delivered> | undefined> {
  const [state, { under, name }] = await Promise.all([readStackState(), urnParts(component)]);
  const deployment = state.find(({ urn }) => urn === `${under}kubernetes:apps/v1:Deployment::${name}`);
  if (!deployment) return undefined;
  const { template } = reveal(deployment.outputs.spec).content as {
    template: { spec: { containers: [{ image: string }] } };
  };
  const [{ image }] = template.spec.containers;

  const selector = Object.entries(selectorLabels(settings.name));
  const objects = state.filter(
    ({ urn }) => urn.startsWith(`${under}flagd:index:FlagSet$`) && !/\.(shell|takeover)$/.test(urn),
  );
  const setPrefix = `${under}flagd:index:FlagSet::${name}-`;
  const sets = state.flatMap(({ urn, outputs }) => {
    if (!urn.startsWith(setPrefix)) return [];
    // The labels tell this deployment's set `a-b` from the set `b` of one whose name ends in `-a`.
    const object = objects.find((child) => {
      const metadata = reveal(child.outputs.metadata).content as { name: string; labels?: JsonObject };
      return metadata.name === peek(outputs.name) && selector.every(([key, value]) => metadata.labels?.[key] === value);
    });
    return object ? setIn(object, urn.slice(setPrefix.length)) : [];
  });
  const rank = (set: DeliveredSet): number => settings.sets.findIndex((each) => each.name === set.name);
  const sameVersion = image === peek(imageOf(settings)) ? peek(versionOf(settings)) : undefined;
  return delivered(
    sameVersion ?? tagOf(image),
    sets.sort((a, b) => rank(a) - rank(b)),
  );
}

export async function storedFlagSet(
  component: pulumi.Resource,
  set: CheckedFlagSet,
): Promise<Value<Delivered> | undefined> {
  if (!hasEngine()) return undefined;
  const [state, { under, name }] = await Promise.all([readStackState(), urnParts(component)]);
  const patch = state.find(({ urn }) => urn.startsWith(under) && urn.endsWith(`Patch::${name}`));
  return patch && delivered(peek(set.flagdVersion) ?? DEFAULT_FLAGD_VERSION, [setIn(patch, set.name)]);
}

/** `under` is what the URN of each child starts with. */
async function urnParts(component: pulumi.Resource): Promise<{ under: string; name: string }> {
  const [stack, project, type, ...name] = ((await settleOutput(component.urn)) as string).split("::");
  return { under: `${stack}::${project}::${type}$`, name: name.join("::") };
}

function setIn({ outputs }: StoredResource, name: string): DeliveredSet {
  const { content, secret } = reveal({ data: outputs.data, spec: outputs.spec });
  return { name, document: documentIn(content), secretFlags: secret ? "all" : [], isGuarded: false };
}

function delivered(flagdVersion: string, sets: DeliveredSet[]): Value<Delivered> {
  return sets.some(({ secretFlags }) => secretFlags === "all")
    ? Veiled.secret({ flagdVersion, sets })
    : { flagdVersion, sets };
}
