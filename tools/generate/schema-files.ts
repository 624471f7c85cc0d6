import { format } from "prettier";
import manifest from "../../package.json";
import { readExample } from "../schema/examples";
import { flagFileSchema, projectFileSchema } from "../schema/file-schemas";
import { ADDRESS, locationsAt } from "../schema/identity";
import { kubernetesTypes } from "../schema/kubernetes-types";
import { packageSchema } from "../schema/package-schema";
import { argumentReference } from "./argument-reference";
import type { Files } from "./files";

export const SCHEMA_FILE = "provider/schema.json";

function editorSchema(schema: object): Promise<string> {
  return format(JSON.stringify(schema, undefined, 2), { parser: "json", printWidth: 120 });
}

/** The generated files that need Node alone. */
export async function schemaFiles(): Promise<Files & Record<typeof SCHEMA_FILE, string>> {
  const schema = packageSchema();
  const text = `${JSON.stringify(schema, undefined, 2)}\n`;
  return {
    [SCHEMA_FILE]: text,
    "provider/core/kubernetes-types.json": await format(JSON.stringify(kubernetesTypes(text), undefined, 2), {
      parser: "json",
    }),
    "flags.schema.json": await editorSchema(flagFileSchema(schema)),
    "project.schema.json": await editorSchema(projectFileSchema(schema)),
    "package.json": `${JSON.stringify({ ...manifest, repository: locationsAt(ADDRESS).repository }, undefined, 2)}\n`,
    "examples/go/go.mod": readExample("go/go.mod"),
    "examples/go/main.go": readExample("go/main.go"),
    "docs/arguments.md": await format(argumentReference(schema), { parser: "markdown" }),
  };
}
