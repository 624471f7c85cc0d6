import * as pulumi from "@pulumi/pulumi";
import { peek } from "../args/values";
import { settleOutput } from "./inputs";

/** Whether the component's provider writes files. A provider that comes through the plugin does not say. */
export async function rendersOnly(component: pulumi.Resource): Promise<boolean> {
  const provider = component.getProvider("kubernetes:apps/v1:Deployment");
  if (!provider) return Boolean(pulumi.runtime.getConfig("kubernetes:renderYamlToDirectory"));
  const { renderYamlToDirectory } = provider as { renderYamlToDirectory?: pulumi.Output<string | undefined> };
  return Boolean(renderYamlToDirectory && peek(await settleOutput(renderYamlToDirectory)));
}
