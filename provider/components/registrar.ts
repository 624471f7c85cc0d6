import * as k8s from "@pulumi/kubernetes";
import * as pulumi from "@pulumi/pulumi";
import { isDnsSubdomain } from "../args/checks/names";
import { derive, peek, type Value, Veiled } from "../args/values";
import { type Finding, formatFinding } from "../flags";
import type { Placed } from "../manifests/assemble";
import type { Child, Manifest } from "../manifests/child";
import { contentHash } from "../manifests/render";
import type { Inputs } from "./inputs";

export interface Registered extends Placed {
  resource: pulumi.Resource;
  namespace(): Promise<Value<string>>;
}

type KubernetesResource = pulumi.CustomResource & { metadata: pulumi.Output<k8s.types.output.meta.v1.ObjectMeta> };
type ResourceClass = new (name: string, args: never, opts: pulumi.CustomResourceOptions) => pulumi.CustomResource;

/** Functions, because the SDK loads a class when it is first named. Any other kind is a custom resource. */
const CLASSES: Record<string, () => ResourceClass> = {
  ConfigMap: () => k8s.core.v1.ConfigMap,
  ConfigMapPatch: () => k8s.core.v1.ConfigMapPatch,
  CustomResourceDefinition: () => k8s.apiextensions.v1.CustomResourceDefinition,
  Deployment: () => k8s.apps.v1.Deployment,
  FeatureFlagPatch: () => k8s.apiextensions.CustomResourcePatch,
  HorizontalPodAutoscaler: () => k8s.autoscaling.v2.HorizontalPodAutoscaler,
  Ingress: () => k8s.networking.v1.Ingress,
  NetworkPolicy: () => k8s.networking.v1.NetworkPolicy,
  PodDisruptionBudget: () => k8s.policy.v1.PodDisruptionBudget,
  Role: () => k8s.rbac.v1.Role,
  RoleBinding: () => k8s.rbac.v1.RoleBinding,
  Secret: () => k8s.core.v1.Secret,
  Service: () => k8s.core.v1.Service,
  ServiceAccount: () => k8s.core.v1.ServiceAccount,
};

/** Registers manifests as the children of one component. */
export class Registrar {
  private readonly registered = new Map<string, Registered>();

  constructor(
    readonly parent: pulumi.Resource,
    readonly resourceName: string,
    readonly inputs: Inputs<unknown>,
  ) {}

  warn(findings: Finding[]): void {
    for (const finding of findings) void pulumi.log.warn(formatFinding(finding), this.parent);
  }

  /** A child that was placed before is not registered again. */
  place(child: Child, after: Registered[] = []): Registered {
    const name = this.resourceName + (child.suffix ?? "");
    const key = `${child.manifest.kind}/${name}`;
    const registered = this.registered.get(key) ?? this.register(child, name, after);
    this.registered.set(key, registered);
    return registered;
  }

  private register(child: Child, name: string, after: Registered[]): Registered {
    const { manifest, ignoreChanges, retainOnDelete } = child;
    const dependsOn = [...after.map(({ resource }) => resource), ...this.inputs.dependencies()];
    const options = { parent: this.parent, dependsOn, ignoreChanges, ...(retainOnDelete && { retainOnDelete }) };
    if (child.style === "versioned") return this.registerVersioned(manifest, name, options);
    if (child.style !== "patched") return this.describe(this.create(manifest.kind, name, manifest, options), manifest);

    // A changed ConfigMap would be replaced, and an ordinary update takes over kubectl's fields. A Patch does neither.
    const { apiVersion, kind, metadata } = manifest;
    const empty = { apiVersion, kind, metadata: { name: metadata.name, namespace: metadata.namespace } };
    const shell = this.create(kind, `${name}.shell`, empty, options);
    // Without `deletedWith`, giving up the fields of an object that was edited by hand fails a destroy.
    const patch = this.create(`${kind}Patch`, name, manifest, { ...options, dependsOn: [shell], deletedWith: shell });
    return { ...this.describe(shell, manifest), resource: patch };
  }

  private registerVersioned(manifest: Manifest, name: string, options: pulumi.CustomResourceOptions): Registered {
    const { name: baseName, ...metadata } = manifest.metadata;
    // Pulumi makes the object's name from the resource's. Where that is no valid name, the content gives both.
    if (!isDnsSubdomain(`${name}-00000000`)) {
      const hash = derive({ ...manifest, metadata: { name: "" } }, (known) => contentHash(known));
      const objectName = peek(hash) ? `${peek(baseName)}-${peek(hash)}` : Veiled.unknown<string>();
      const named = { ...manifest, metadata: { ...metadata, name: objectName } };
      return this.describe(this.create(manifest.kind, `${name}-${peek(hash) ?? "next"}`, named, options), named);
    }
    const resource = this.create(manifest.kind, name, { ...manifest, metadata }, options);
    return { ...this.describe(resource, manifest), name: () => this.chosen(resource.metadata.name, name) };
  }

  private create(kind: string, name: string, body: object, options: pulumi.CustomResourceOptions): KubernetesResource {
    const Resource = CLASSES[kind]?.() ?? k8s.apiextensions.CustomResource;
    return new Resource(name, this.inputs.toPulumi<never>(body), options) as KubernetesResource;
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
