/** Files that lie beside flags in a repository, so that a glob such as `check deploy/*` takes them in. */
import { basename } from "node:path";
import { isObject, type Json } from "../../base/json";

const KUSTOMIZE_FIELDS =
  /^(?:resources|bases|components|patches\w*|\w+Generator|generators|transformers|replacements|helmCharts|nameReference|varReference)$/;

const BY_NAME: [RegExp, string][] = [
  [/^kustomiz(?:ation|econfig)(?:\.ya?ml)?$/i, "Kustomization"],
  [/^(?:Chart|helmfile|values(?:[-_.].*)?)\.(?:ya?ml|lock)$|^values\.schema\.json$/, "Helm file"],
  [/^Pulumi(?:\..*)?\.ya?ml$/, "Pulumi file"],
  [/^pulumi-flagd\.(?:ya?ml|json)$/, "project file"],
  [/^(?:docker-)?compose(?:\..*)?\.ya?ml$/, "Compose file"],
  [/^(?:package(?:-lock)?|tsconfig(?:\..*)?)\.json$/, "Node.js file"],
];

/** What a document without a `kind` is, if it is surely not meant as flags. Any other is a flag document, maybe a faulty one. */
export function otherToolOf(value: Json, file = ""): string | undefined {
  if (Array.isArray(value)) {
    const isPatch = value.length > 0 && value.every((item) => isObject(item) && "op" in item && "path" in item);
    return isPatch ? "JSON patch" : undefined;
  }
  if (!isObject(value) || "flags" in value || Object.values(value).some(hasVariants)) return undefined;
  if (Object.keys(value).some((key) => KUSTOMIZE_FIELDS.test(key) && Array.isArray(value[key]))) return "Kustomization";
  return BY_NAME.find(([pattern]) => pattern.test(basename(file)))?.[1];
}

function hasVariants(value: Json): boolean {
  return isObject(value) && "variants" in value;
}

/** Whether it is the OpenFeature CLI's manifest, which has "flags" too: each with a `flagType`, and nothing to serve. */
export function isAppManifest(value: Json): boolean {
  if (!isObject(value) || !isObject(value.flags)) return false;
  const isNeed = (flag: Json): boolean =>
    isObject(flag) && "flagType" in flag && !["variants", "value", "state"].some((field) => field in flag);
  const flags = Object.values(value.flags);
  return flags.length > 0 && flags.every(isNeed);
}

/** Continues a sentence that starts with such a file. */
export const IS_APP_MANIFEST =
  "is an application's manifest, as the OpenFeature CLI writes it, and defines no flag for flagd. To hold flags to it, name it with --used-by, or in usedBy.";
