import type { Revealed, Settled } from "../../core/values";
import type { Finding } from "../../base/finding";
import type { DaemonArgs } from "../../daemon/arguments";
import type { Source } from "../../daemon/source-arguments";

export type MappedSource = Revealed<Source>;

/** One of `args.sources`, with where the spec has it and the provider that read it. */
export interface MappedEntry {
  source: MappedSource;
  path: string;
  provider: string;
}

export interface MappedVariable {
  name: string;
  value?: string;
  valueFrom?: object;
}

type Setting =
  "ports" | "logFormat" | "debugLogging" | "otelCollectorUri" | "cors" | "contextValues" | "headerToContextMappings";

export type Resources = Partial<Record<"requests" | "limits", Record<string, string>>>;

/** Plain FlagdDeployment arguments. A field that would only repeat a default is absent. */
export interface MappedArguments extends Revealed<Settled<Pick<DaemonArgs, Setting>>> {
  resources?: Resources;
  env?: MappedVariable[];
  sources: MappedSource[];
}

export interface MappedFeatureFlagSource {
  /** The only credentials in here are `sources[].http.authHeader`. */
  args: MappedArguments;
  /** Variables whose literal value is a credential. They are not in `args.env`, as they belong in a Secret. */
  secretEnv: Record<string, string>;
  entries: MappedEntry[];
  /** The fields that ask for what holds anyway, and so need neither an argument nor a warning. */
  implied: string[];
  /** Paths are relative to the spec. No finding quotes a token, a URL or a variable's value. */
  findings: Finding[];
}
