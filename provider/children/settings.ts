import type { Owner } from "../core/metadata";
import type { Settled } from "../core/values";
import type { FlagdDeploymentArgs } from "./arguments";
import type { OrderedSettings } from "./exposure";
import type { DaemonSettings } from "../daemon/arguments";
import type { OwnFlagsArguments } from "../flag-set/arguments";

/** A FlagdDeployment's arguments, once their Outputs have settled and their shape is checked. */
export type DeploymentArguments = Settled<Omit<FlagdDeploymentArgs, keyof OwnFlagsArguments>> & OwnFlagsArguments;

/** The checked arguments, with the flags compiled and the stack's defaults at hand. */
export interface Settings
  extends
    DeploymentArguments,
    Pick<DaemonSettings, "sets" | "defaults" | "secretEnv">,
    Pick<Owner, "ownLabels">,
    Pick<OrderedSettings, "goesFirst"> {
  name: string;
}
