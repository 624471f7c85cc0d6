import type { Place } from "../place";
import type { DeploymentArguments } from "../settings";
import { refuseSecret } from "./daemon";
import { checkDistinct } from "./names";
import type { VersionGate } from "./version";

type Arguments = Place<DeploymentArguments>;

interface FlagdOption {
  short?: string;
  /** The argument that sets this option. */
  argument?: keyof DeploymentArguments;
  /** Whether the component sets it even when that argument is not given. */
  always?: boolean;
  /** Why it can never be set. */
  forbidden?: string;
  since?: string;
}

const NO_TCP = "it replaces the TCP port that the Service leads to";

/** flagd reads each option from `--name`, and from `FLAGD_NAME`. */
const FLAGD_OPTIONS: Record<string, FlagdOption> = {
  port: { short: "p", argument: "ports", always: true },
  "management-port": { short: "m", argument: "ports", always: true },
  "sync-port": { short: "g", argument: "ports", always: true },
  "ofrep-port": { short: "r", argument: "ports", always: true },
  sources: { short: "s", argument: "sources", always: true },
  "log-format": { short: "z", argument: "logFormat" },
  debug: { short: "x", argument: "debugLogging" },
  "cors-origin": { short: "C", argument: "cors" },
  "context-value": { short: "X", argument: "contextValues", since: "v0.11.5" },
  "context-from-header": { short: "H", argument: "headerToContextMappings", since: "v0.12.5" },
  "otel-collector-uri": { short: "o", argument: "otelCollectorUri" },
  "metrics-exporter": { short: "t", argument: "otelCollectorUri" },
  "stream-deadline": { argument: "streamDeadlineSeconds", since: "v0.12.5" },
  config: { forbidden: "flagd cannot read a config file together with the sources that it is given" },
  "socket-path": { short: "d", forbidden: NO_TCP },
  "sync-socket-path": { short: "e", forbidden: NO_TCP },
  "sync-provider-args": { forbidden: "flagd has not had it since v0.8.0, and would not start" },
  "disable-sync-metadata": { since: "v0.12.9" },
  "max-request-body": { short: "B", since: "v0.14.2" },
  "max-request-header": { short: "R", since: "v0.14.2" },
  "keep-alive-min-time": { since: "v0.16.1" },
  "keep-alive-permit-without-stream": { since: "v0.16.1" },
};

/** The variables through which the component hands values to `FLAGD_SOURCES`. */
export const INTERNAL_VARIABLE_PREFIX = "PULUMI_FLAGD_";

export function optionOfVariable(name: string | undefined): FlagdOption | undefined {
  return Object.entries(FLAGD_OPTIONS).find(
    ([long]) => name === `FLAGD_${long.toUpperCase().replaceAll("-", "_")}`,
  )?.[1];
}

export function optionOfArgument(argument: string | undefined): FlagdOption | undefined {
  const [, long, short] = /^--([^=]+)|^-([A-Za-z])/.exec(argument ?? "") ?? [];
  return Object.entries(FLAGD_OPTIONS).find(
    ([name, option]) => name === long || (short && option.short === short),
  )?.[1];
}

/** `env` and `extraArgs`, which go to flagd as they are. */
export function checkPassthrough(args: Arguments, needs: VersionGate): void {
  const checkOption = <T>(place: Place<T>, option: FlagdOption | undefined): void => {
    const { argument, always, forbidden, since } = option ?? {};
    if (forbidden) place.error(`This cannot be set: ${forbidden}. Remove it.`);
    else if (argument && (always || args.at(argument).given)) {
      place.error(`This fights the argument ${argument}. Remove it, and use ${argument} alone.`);
    } else if (since) needs(place, since);
  };

  const variables = args.at("env").items();
  const names = variables.map((variable) => variable.at("name"));
  checkDistinct(names, (earlier) => `is already ${earlier}. Remove one.`);
  for (const variable of variables) {
    const name = variable.at("name");
    if (name.absent || name.value === "") name.error("A variable needs a name. Add one.");
    name.require((text) => !`${text}`.startsWith(INTERNAL_VARIABLE_PREFIX), "has a reserved prefix. Rename it.");
    checkOption(variable.holding(name.value), optionOfVariable(name.value));

    const value = variable.at("value");
    value.require((text) => typeof text === "string", "is not a string. Put it in quotes.");
    refuseSecret(value);
    if (value.value && variable.at("valueFrom").given) variable.error("Give value or valueFrom, not both.");
  }

  for (const argument of args.at("extraArgs").items()) {
    refuseSecret(argument);
    checkOption(argument, optionOfArgument(argument.value));
  }
}
