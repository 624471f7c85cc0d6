import { parseQuantity } from "../args/quantity";
import { ifEnabled, portOf, type Settings, versionOf } from "../args/settings";
import { concat, derive, peek, type Value, within } from "../args/values";
import { isAtLeast, parseFlagdVersion } from "../flags/flagd-version";
import { escapeVariables } from "./escape";
import { deploymentScope, labelsAndAnnotations } from "./metadata";
import { PORT_NAMES, PORTS } from "./ports";
import { sourceSettings } from "./sources";

/** The share of the memory limit at which Go's collector starts to work harder, leaving room for the rest. */
const GO_MEMORY_SHARE = 0.9;

/** Every port is an argument, because an argument beats a `FLAGD_PORT` that a Service's name injects. */
export function flagdArguments(settings: Settings): Value<Value<string>[]> {
  const { logFormat, debugLogging, cors, streamDeadlineSeconds, extraArgs } = settings;
  return concat<Value<string>>(
    ["start", ...PORT_NAMES.map((name) => option(PORTS[name].option, portOf(settings, name)))],
    logFormat && [option("log-format", logFormat)],
    within(debugLogging, (on) => (on ? ["--debug"] : [])),
    within(cors, (origins = []) => origins.map((origin) => option("cors-origin", derive(origin, csvField)))),
    within(streamDeadlineSeconds, (seconds) => (seconds ? [option("stream-deadline", `${seconds}s`)] : [])),
    telemetryArguments(settings),
    within(extraArgs, (extra = []) => extra.map((argument) => derive(argument, escapeVariables))),
  );
}

export function flagdEnvironment(settings: Settings, secretName: Value<string> | undefined): Value<object[]> {
  const { text, credentials, references } = sourceSettings(settings);
  const own = Object.keys(credentials).map((key): [string, object] => [
    key,
    { secretKeyRef: { name: secretName, key } },
  ]);
  return concat<object>(
    // A variable can refer only to those before it.
    [...own, ...Object.entries(references)].map(([name, valueFrom]) => ({ name, valueFrom })),
    [{ name: "FLAGD_SOURCES", value: text }],
    jsonVariable("FLAGD_CONTEXT_VALUE", settings.contextValues),
    jsonVariable("FLAGD_CONTEXT_FROM_HEADER", settings.headerToContextMappings),
    goMemoryLimit(settings),
    within(settings.env, (variables = []) =>
      variables.map((variable) =>
        within(variable, ({ value, ...rest }) => ({
          ...rest,
          value: derive(value, (text) => text && escapeVariables(text)),
        })),
      ),
    ),
  );
}

function option(name: string, value: Value<string | number>): Value<string> {
  return derive(value, (known) => `--${name}=${escapeVariables(String(known))}`);
}

/** flagd reads a list option as CSV. */
function csvField(text: string): string {
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** As `key=value` arguments, flagd would split these at `,` and `=` and trim `]`. As JSON they arrive whole. */
function jsonVariable(name: string, map: Settings["contextValues"]): object[] {
  const known = peek(map);
  if (map === undefined || (known && Object.keys(known).length === 0)) return [];
  // Sorted, because some languages' maps have no order, and another text would roll the pods.
  const value = derive(map, (fields) => escapeVariables(JSON.stringify(fields, Object.keys(fields).sort())));
  return [{ name, value }];
}

function telemetryArguments(settings: Settings): Value<Value<string>[]> {
  if (settings.otelCollectorUri === undefined) return [];
  const uri = derive([settings.otelCollectorUri, versionOf(settings, settings.defaults)], ([text, tag]) => {
    const version = parseFlagdVersion(tag);
    // From v0.13.0 the address goes to the OpenTelemetry SDK, which reads it as a URL. Before, it is a gRPC target.
    if (version && !isAtLeast(version, "v0.13.0")) return text.replace(/^http:\/\//, "");
    return text.includes("://") ? text : `http://${text}`;
  });
  // The otel exporter takes the place of /metrics.
  return within(isScraped(settings), (scraped) => [
    option("otel-collector-uri", uri),
    ...(scraped ? [] : ["--metrics-exporter=otel"]),
  ]);
}

function isScraped(settings: Settings): Value<boolean> {
  if (ifEnabled(settings.serviceMonitor)) return true;
  const answers = (["pod", "service"] as const).map((target) => {
    const object = { target, annotations: settings[`${target}Annotations`] };
    const { annotations } = labelsAndAnnotations(deploymentScope(settings), object);
    return within(annotations, (merged) => merged?.["prometheus.io/scrape"]);
  });
  return derive(answers, (known) => known.includes("true"));
}

function goMemoryLimit(settings: Settings): Value<object[]> {
  if (peek(settings.env)?.some((variable) => peek(peek(variable)?.name) === "GOMEMLIMIT")) return [];
  // To Kubernetes a limit of 0 is none; to Go it means collecting without pause.
  const share = (limit: string): string => String(Math.floor((parseQuantity(limit) ?? 0) * GO_MEMORY_SHARE) || "off");
  return within(settings.resources, (resources) =>
    within(resources?.limits, (limits): Value<object[]> =>
      limits?.memory ? [{ name: "GOMEMLIMIT", value: derive(limits.memory, share) }] : [],
    ),
  );
}
