import assert from "node:assert/strict";
import { stalePaths } from "../../tools/generate/files";
import { SCHEMA_FILE, schemaFiles } from "../../tools/generate/schema-files";
import { sdkFiles } from "../../tools/generate/sdks";
import { checkout } from "../support";

describe("sdk/", () => {
  it("is what Pulumi's generators make of today's arguments", async () => {
    const files = await sdkFiles((await schemaFiles())[SCHEMA_FILE]);
    const languages = new Set(Object.keys(files).map((path) => path.split("/")[1]));

    assert.deepEqual([...languages].sort(), ["dotnet", "go", "java", "nodejs", "python"]);
    assert.deepEqual(stalePaths(checkout, files, ["sdk"]), [], "Run `npm run generate`.");
  });
});
