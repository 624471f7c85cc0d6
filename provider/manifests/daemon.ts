import { parseQuantity } from "../args/quantity";
import { ifEnabled, portOf, type Settings, versionOf } from "../args/settings";
import { concat, derive, peek, type Value, within } from "../args/values";
import { isAtLeast, parseFlagdVersion } from "../flags/flagd-version";
import { escapeVariables } from "./escape";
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

function telemetryArguments(settings: Settings): Value<string>[] {
  if (settings.otelCollectorUri === undefined) return [];
  const version = parseFlagdVersion(peek(versionOf(settings, settings.defaults)) ?? "");
  // From v0.13.0 the address goes to the OpenTelemetry SDK, which reads it as a URL.
  const needsScheme = !version || isAtLeast(version, "v0.13.0");
  const uri = derive(settings.otelCollectorUri, (text) =>
    needsScheme && !text.includes("://") ? `http://${text}` : text,
  );
  // The otel exporter takes the place of /metrics.
  return [option("otel-collector-uri", uri), ...(isScraped(settings) ? [] : ["--metrics-exporter=otel"])];
}

function isScraped(settings: Settings): boolean {
  const { defaults, annotations, podAnnotations, serviceAnnotations, serviceMonitor } = settings;
  const maps = [defaults.annotations, annotations, podAnnotations, serviceAnnotations];
  return ifEnabled(serviceMonitor) !== undefined || maps.some((map) => peek(map?.["prometheus.io/scrape"]) === "true");
}

function goMemoryLimit(settings: Settings): Value<object[]> {
  if (peek(settings.env)?.some((variable) => peek(peek(variable)?.name) === "GOMEMLIMIT")) return [];
  const share = (limit: string): string => String(Math.floor((parseQuantity(limit) ?? 0) * GO_MEMORY_SHARE));
  return within(settings.resources, (resources) =>
    within(resources?.limits, (limits): Value<object[]> =>
      limits?.memory ? [{ name: "GOMEMLIMIT", value: derive(limits.memory, share) }] : [],
    ),
  );
}
