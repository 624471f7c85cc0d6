import { isCredential, prefixOf, readVariables } from "../children/feature-flag-source/variables";
import { quote } from "../base/wording";
import type { Manifest } from "./manifest";
import { reportUnusedMetadata } from "./metadata";

/** An InProcessConfiguration only told the webhook which variables to give a pod, so it becomes advice. */
export function reportInProcess(manifest: Manifest, flagds: Manifest[]): void {
  const spec = manifest.fields.object("spec");
  const prefix = prefixOf(spec);
  const [host = "localhost", port = 8015] = [spec.text("host"), spec.integer("port")];
  const settings = {
    TLS: spec.boolean("tls") ? "true" : undefined,
    SOURCE_SELECTOR: spec.text("selector"),
    CACHE: spec.text("cache"),
    MAX_CACHE_SIZE: spec.integer("cacheMaxSize")?.toString(),
    SOCKET_PATH: spec.text("socketPath"),
    OFFLINE_FLAG_SOURCE_PATH: spec.text("offlineFlagSourcePath"),
  };
  const variables = [
    ...Object.entries(settings).flatMap(([name, value]) =>
      value ? [`${prefix}${name}=${JSON.stringify(value)}`] : [],
    ),
    ...readVariables(spec, (name) => prefix + name).map(([variable]) =>
      variable.valueFrom || isCredential(variable)
        ? `${variable.name} (as in envVars)`
        : `${variable.name}=${JSON.stringify(variable.value)}`,
    ),
  ];
  spec.finish();
  reportUnusedMetadata(manifest);

  const [service, namespace = manifest.namespace] = host.split(".");
  const flagd = flagds.find(
    (each) => each.name === service && (each.namespace ?? namespace) === (namespace ?? each.namespace),
  );
  const address = `${prefix}RESOLVER="in-process", ${prefix}HOST=${JSON.stringify(host)}, ${prefix}PORT="${port}"`;
  const owner = flagd ? `the deployment ${quote(flagd.name)}` : "the deployment that serves them";
  const message =
    `Nothing injects InProcessConfiguration ${quote(manifest.id)} any more. Give its pods the inProcessEnv of ` +
    `${owner}, in place of ${address}.${variables.length > 0 ? ` Keep ${variables.join(", ")}.` : ""}`;
  manifest.warn("not-carried-over", "", message);
}
