import * as k8s from "@pulumi/kubernetes";
import type * as pulumi from "@pulumi/pulumi";
import type { Given } from "../args/check";
import { checkWithFeatureFlagSource } from "../args/feature-flag-source/check";
import { InvalidArguments } from "../args/invalid-arguments";
import type { Settings } from "../args/settings";
import { derive, peek, type Value, Veiled } from "../args/values";
import { FEATURE_FLAG_GROUP } from "../manifests/flag-set";
import type { Registrar } from "./registrar";
import { isError } from "../flags";

/** Reads the FeatureFlagSource that `featureFlagSource` names, and returns the settings with it merged in. */
export async function withClusterSource(own: Settings, registrar: Registrar, given: Given): Promise<Settings> {
  const reference = own.featureFlagSource;
  const namespace = peek(reference)?.includes("/") ? undefined : await registrar.findNamespace(own.namespace);
  const id = peek(derive([namespace, reference], (parts) => parts.filter(Boolean).join("/")));
  const spec = id === undefined ? Veiled.unknown() : await read(id, registrar);

  const { findings, value } = checkWithFeatureFlagSource(given, id, spec);
  if (findings.some(isError)) throw new InvalidArguments(findings);
  registrar.warn(findings);
  return value;
}

function read(id: string, registrar: Registrar): Promise<Value<unknown>> {
  const source = new k8s.apiextensions.CustomResource(
    registrar.resourceName,
    { apiVersion: `${FEATURE_FLAG_GROUP}/v1beta1`, kind: "FeatureFlagSource", metadata: {}, spec: {} },
    {
      id,
      parent: registrar.parent,
      dependsOn: registrar.inputs.dependencies(),
      // The spec may hold a token, and kubectl keeps a copy of the spec in an annotation.
      additionalSecretOutputs: ["spec", "metadata"],
    },
  );
  return registrar.inputs.watch((source as unknown as { spec: pulumi.Output<unknown> }).spec);
}
