export { DEFAULT_FLAGD_VERSION, isAtLeast, parseFlagdVersion, type FlagdVersion } from "./flagd-version";
export { inspectFlags } from "./inspect";
export { readDocuments, type DocumentInput, type SourceDocument } from "./read/documents";
