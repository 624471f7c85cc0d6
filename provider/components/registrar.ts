import * as pulumi from "@pulumi/pulumi";
import { isDnsSubdomain } from "../args/checks/names";
import { derive, peek, type Value, Veiled } from "../args/values";
import { type Finding, formatFinding } from "../flags";
import type { Placed } from "../manifests/assemble";
import type { Child, Manifest } from "../manifests/child";
import { contentHash } from "../manifests/render";
import { type Inputs, settleOutput } from "./inputs";
import { createResource, type KubernetesMetadata, type KubernetesResource } from "./kubernetes";

export interface Registered extends Placed {
  resource: pulumi.Resource;
  namespace(): Promise<Value<string>>;
}

/** What an import records of a ConfigMap, and its shell would otherwise give up by being updated or replaced. */
const IMPORTED_CONTENT = [
  "data",
  "binaryData",
  "immutable",
  ...["labels", "annotations", "ownerReferences", "finalizers"].map((field) => `metadata.${field}`),
];

/** The provider tries for a minute to create an object of a kind that the cluster lacks. */
const SLOW_SECONDS = 10;

/** Registers manifests as the children of one component. */
export class Registrar {
  private providerNamespace: Value<string> | undefined;

  constructor(
    readonly parent: pulumi.Resource,
    readonly resourceName: string,
    readonly inputs: Inputs<unknown>,
  ) {}

  warn(findings: Finding[]): void {
    for (const finding of findings) void pulumi.log.warn(formatFinding(finding), this.parent);
  }

  /**
   * Call this before reading or adopting: both go by id, and an id without a namespace means `default`, whatever the
   * provider's is. The provider tells its own only by filling it in, here on an empty Patch that changes nothing.
   */
  async findNamespace(given: Value<string> | undefined): Promise<Value<string>> {
    if (given !== undefined) return given;
    const probe = { metadata: { name: "kube-root-ca.crt" } };
    const options = { parent: this.parent, retainOnDelete: true };
    this.providerNamespace ??= await this.chosen(
      this.create("ConfigMapPatch", `${this.resourceName}.namespace`, probe, options).metadata.namespace,
      "default",
    );
    return this.providerNamespace;
  }

  place(child: Child, after: Registered[] = []): Registered {
    const { manifest, ignoreChanges, hideDiffs, retainOnDelete } = child;
    const name = this.resourceName + (child.suffix ?? "");
    const options: pulumi.CustomResourceOptions = {
      parent: this.parent,
      dependsOn: [...after.map(({ resource }) => resource), ...this.inputs.dependencies()],
      ignoreChanges,
      hideDiffs,
      import: child.adopt ? this.importId(manifest) : undefined,
      ...(retainOnDelete && { retainOnDelete }),
    };
    if (child.style === "versioned") return this.registerVersioned(manifest, name, options);
    if (child.style === "patched") return this.registerPatched(child, name, options);
    const resource = this.create(manifest.kind, name, manifest, options);
    if (child.adopt) this.warnOfOwner(resource, manifest);
    return this.describe(resource, manifest);
  }

  /** A changed ConfigMap would be replaced, and an ordinary update takes over kubectl's fields. A Patch does neither. */
  private registerPatched(child: Child, name: string, options: pulumi.CustomResourceOptions): Registered {
    const { manifest, hideDiffs } = child;
    const { apiVersion, kind } = manifest;
    const identity = { name: manifest.metadata.name, namespace: manifest.metadata.namespace };
    const empty = { apiVersion, kind, metadata: identity };
    const shell = this.create(kind, `${name}.shell`, empty, { ...options, ignoreChanges: IMPORTED_CONTENT });
    if (child.adviceIfSlow)
      void this.adviseIfSlow(shell, `The ${kind} has not been created yet. ${child.adviceIfSlow}`);

    const { parent } = this;
    // Without `deletedWith`, giving up the fields of an object that was edited by hand fails a destroy.
    const patch = this.create(`${kind}Patch`, name, manifest, {
      parent,
      hideDiffs,
      dependsOn: shell,
      deletedWith: shell,
    });
    if (options.import === undefined || kind === "ConfigMap")
      return { ...this.describe(shell, manifest), resource: patch };

    // kubectl still co-owns the fields that it applied, so a flag could be neither changed nor removed. One ordinary
    // update takes them from it and drops them, which leaves the Patch as their only owner.
    const marked = { ...empty, metadata: { ...identity, annotations: { "pulumi-flagd/adopted": "true" } } };
    const takeoverOptions = { parent, dependsOn: patch, import: options.import, retainOnDelete: true };
    return {
      ...this.describe(shell, manifest),
      resource: this.create(kind, `${name}.takeover`, marked, takeoverOptions),
    };
  }

  private registerVersioned(manifest: Manifest, name: string, options: pulumi.CustomResourceOptions): Registered {
    const { name: baseName, ...metadata } = manifest.metadata;
    // Pulumi makes the object's name from the resource's. Where that is no valid name, the content gives both.
    if (!isDnsSubdomain(`${name}-00000000`)) {
      const hash = derive({ ...manifest, metadata: { name: baseName } }, (known) => contentHash(known));
      const objectName = peek(hash) ? `${peek(baseName)}-${peek(hash)}` : Veiled.unknown<string>();
      const named = { ...manifest, metadata: { ...metadata, name: objectName } };
      return this.describe(this.create(manifest.kind, `${name}-${peek(hash) ?? "next"}`, named, options), named);
    }
    const resource = this.create(manifest.kind, name, { ...manifest, metadata }, options);
    return { ...this.describe(resource, manifest), name: () => this.chosen(resource.metadata.name, name) };
  }

  private create(kind: string, name: string, body: object, options: pulumi.CustomResourceOptions): KubernetesResource {
    return createResource(kind, name, this.inputs.toPulumi(body), options);
  }

  private importId({ metadata }: Manifest): string | undefined {
    const namespace = peek(metadata.namespace ?? this.providerNamespace);
    return namespace && `${namespace}/${peek(metadata.name)}`;
  }

  private warnOfOwner(resource: KubernetesResource, { kind }: Manifest): void {
    resource.metadata.apply((metadata: KubernetesMetadata | undefined) => {
      const owner = metadata?.ownerReferences?.find((reference) => reference.kind === "Flagd");
      if (!owner) return;
      const remedy = `kubectl delete flagd ${owner.name} --cascade=orphan`;
      const danger = `The operator's Flagd still owns this ${kind}: deleting the Flagd the usual way deletes this too.`;
      void pulumi.log.warn(`${danger} Run: ${remedy}`, resource);
    });
  }

  private async adviseIfSlow(resource: pulumi.Resource, advice: string): Promise<void> {
    const settled = (of: pulumi.Resource): Promise<unknown> => settleOutput(of.urn).catch(() => undefined);
    if (pulumi.runtime.isDryRun()) return;
    await settled(this.parent);
    const timer = setTimeout(() => void pulumi.log.warn(advice, this.parent), SLOW_SECONDS * 1000).unref();
    await settled(resource);
    clearTimeout(timer);
  }

  private describe(resource: KubernetesResource, { metadata }: Manifest): Registered {
    return {
      resource,
      name: () => Promise.resolve(metadata.name),
      // A provider that only renders, and has no namespace, fills in none.
      namespace: async () => metadata.namespace ?? this.chosen(resource.metadata.namespace, "default"),
    };
  }

  /** What the provider chose is no secret, even beside a secret annotation. */
  private async chosen(output: pulumi.Output<string | undefined>, fallback: string): Promise<Value<string>> {
    return ((await this.inputs.watch(pulumi.unsecret(output))) as Value<string> | undefined) ?? fallback;
  }
}
