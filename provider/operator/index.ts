export { convert, type ConvertInput } from "./convert";
export { type ConvertOptions, type Language, LANGUAGES, OPERATOR_FLAGD_VERSION } from "./options";
