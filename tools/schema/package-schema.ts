import { join } from "node:path";
import { TypeConverter } from "./type-converter";

const COMPONENTS = ["FlagdDeployment", "FlagSet", "FeatureFlagCrd"];

/** The Pulumi schema of the package, from the TypeScript arguments. */
export function packageSchema(): object {
  const converter = new TypeConverter(join(__dirname, "../../provider/args/types"));
  const resources = COMPONENTS.map((component): [string, object] => {
    const inputs = converter.object(`${component}Args`, true);
    const outputs = converter.object(`${component}Outputs`, false);
    return [
      `flagd:index:${component}`,
      {
        isComponent: true,
        description: inputs.description,
        inputProperties: inputs.properties,
        requiredInputs: inputs.required,
        properties: outputs.properties,
        required: outputs.required,
      },
    ];
  });
  return {
    name: "flagd",
    config: { variables: converter.object("StackDefaults", true).properties },
    resources: Object.fromEntries(resources),
    types: converter.types,
  };
}
