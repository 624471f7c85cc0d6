import { scryptSync } from "node:crypto";
import { shortHash } from "../args/layout";
import type { Settings } from "../args/settings";
import { peek, reveal } from "../args/values";
import { assemble, type Placed } from "./assemble";
import type { Child, Manifest } from "./child";

/** A name for a versioned object where Pulumi does not choose one. Labels and annotations can change in place. */
export function contentHash({ metadata, ...content }: Manifest): string {
  const text = JSON.stringify(reveal(content).content);
  // The name is in the pod spec, so a guess at a credential has to be slow to try.
  return content.kind === "Secret" ? scryptSync(text, peek(metadata.name) ?? "", 4).toString("hex") : shortHash(text);
}

/** The objects that `pulumi up` applies, as plain data, in an order in which they can be applied. */
export async function renderManifests(settings: Settings): Promise<Manifest[]> {
  const manifests: Manifest[] = [];
  const place = (child: Child): Placed => {
    const manifest = reveal<unknown>(child.manifest).content as Manifest;
    const { metadata } = manifest;
    if (child.style === "versioned") metadata.name = `${metadata.name as string}-${contentHash(manifest)}`;
    manifests.push(manifest);
    return { name: () => Promise.resolve(metadata.name), namespace: () => Promise.resolve(metadata.namespace) };
  };
  await assemble(settings, { place, placeFlagSet: (_set, child) => place(child) });
  return manifests;
}
