/** kubectl, aimed at the cluster of a component's Kubernetes provider. */
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import * as pulumi from "@pulumi/pulumi";
import type { LiveObject } from "../flag-set/live/managed-fields";
import { ClusterError, Kubectl } from "../cluster/kubectl";
import { describeObject, getObject } from "../cluster/objects";
import type { ObjectReference } from "../cluster/pod-spec";
import { peek } from "../core/values";
import { readOutputs } from "./last-update";
import { settleOutput } from "./sdk-workarounds";

const SETTINGS = ["kubeconfig", "context", "cluster", "renderYamlToDirectory"] as const;

/** A provider that comes through the plugin is only a reference, so its settings are read from the engine. */
export async function providerSettings(
  component: pulumi.Resource,
): Promise<Partial<Record<(typeof SETTINGS)[number], string>>> {
  const provider = component.getProvider("kubernetes:apps/v1:Deployment");
  const config = new pulumi.Config("kubernetes");
  const values = await (provider
    ? readOutputs(provider, SETTINGS)
    : Promise.all(SETTINGS.map((key) => settleOutput(pulumi.output(config.getSecret(key))))));
  return Object.fromEntries(SETTINGS.map((key, index) => [key, peek(values[index]) || undefined]));
}

/**
 * Calls `work` with an object that the provider made. The object's `uid` proves that kubectl has the same cluster, which
 * is not given: the Automation API can give the provider a `KUBECONFIG` that the program does not see.
 */
export async function withLiveObject<T>(
  component: pulumi.Resource,
  { uid, ...reference }: ObjectReference & { uid: string },
  work: (kubectl: Kubectl, object: LiveObject) => T | Promise<T>,
): Promise<T> {
  const { kubeconfig, context, cluster } = await providerSettings(component);
  // The setting is a path, or the file's text. That holds credentials, so it goes into a folder of this user's alone.
  const folder =
    kubeconfig !== undefined && /[\n{]/.test(kubeconfig) ? await mkdtemp(join(tmpdir(), "pulumi-flagd-")) : undefined;
  try {
    const path = folder ? join(folder, "kubeconfig") : kubeconfig?.replace(/^~(?=\/)/, homedir());
    if (folder) await writeFile(path!, kubeconfig!, { mode: 0o600 });
    const options = Object.entries({ context, cluster }).flatMap(([name, value]) =>
      value ? `--${name}=${value}` : [],
    );
    const kubectl = new Kubectl(options, path === undefined ? process.env : { ...process.env, KUBECONFIG: path });
    const object = await getObject(kubectl, reference);
    if (object?.metadata.uid === uid) return await work(kubectl, object);
    throw new ClusterError(
      `kubectl does not find the ${describeObject(reference)} that Pulumi made, so it may be aimed at another cluster. ` +
        "Set kubeconfig and context on the Kubernetes provider, or as kubernetes:kubeconfig and kubernetes:context.",
    );
  } finally {
    if (folder) await rm(folder, { recursive: true });
  }
}
