import manifest from "../../package.json";

/**
 * The project has no public address. This placeholder, in a domain reserved for examples, is the root of the Go SDK's
 * import path. After changing it, run `npm run generate` and change the import in examples/go.
 */
export const ADDRESS = "example.com/pulumi-flagd";

/** The Pulumi package. */
export const PACKAGE = "flagd";

export const { name: PROJECT, version: VERSION, description: DESCRIPTION, license: LICENSE } = manifest;
