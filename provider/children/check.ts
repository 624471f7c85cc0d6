import { type Checked, type Given, withName } from "../core/arguments";
import { Cursor, isEmpty } from "../core/cursor";
import { ownLabels } from "../core/metadata";
import { checkLabels, checkSharedAnnotations } from "../core/metadata-checks";
import { argumentsSpec } from "../core/schema";
import { checkShape } from "../core/shape";
import { checkDefaults } from "../core/stack-defaults";
import type { Finding } from "../base/finding";
import { versionOf } from "../daemon/version";
import { FLAG_DATA } from "../flag-set/arguments";
import { type CheckedFlagSet, checkOwnFlagSets } from "../flag-set/check";
import { checkApplications } from "../flag-set/used-by";
import { CHILDREN } from "./index";
import type { DeploymentArguments, Settings } from "./settings";

/** With `compiled`, the deployment's own sets are taken as they are, and not compiled again. */
export function checkDeployment(given: Given, compiled?: CheckedFlagSet[]): Checked<Settings> {
  const findings: Finding[] = [];
  const root = Cursor.root(withName(given), findings);
  const args = checkShape<DeploymentArguments>(root, argumentsSpec("FlagdDeployment"), FLAG_DATA);
  const name = args.at("name").value ?? "";
  const own = ownLabels(name);
  const common = { ...args.value, name, ownLabels: own, defaults: checkDefaults(given.defaults, own, findings) };
  checkLabels(args.at("labels"), own);
  checkSharedAnnotations(args.at("annotations"));
  checkHasFlags(args);

  const environment = { flagdVersion: versionOf(common), contextValues: common.contextValues };
  const settings = { ...common, sets: compiled ?? checkOwnFlagSets(args, name, environment) };
  const hasSources = !isEmpty(args.at("sources")) || args.at("featureFlagSource").given;
  if (!compiled)
    checkApplications(
      args.at("usedBy"),
      settings.sets.map(({ content }) => content),
      { hasSources },
    );
  for (const child of CHILDREN) child.check?.(args, settings);
  return { findings, value: settings };
}

function checkHasFlags(args: Cursor<DeploymentArguments>): void {
  const reference = args.at("featureFlagSource");
  reference.require(
    (text) => /^([a-z0-9][-a-z0-9]*\/)?[a-z0-9][-.a-z0-9]*$/.test(text),
    "does not name a FeatureFlagSource. Write name or namespace/name.",
  );
  if (reference.absent && args.at("flags").absent && isEmpty(args.at("flagSets")) && isEmpty(args.at("sources"))) {
    args.at("flags").error("flagd does not start without flags. Give flags, flagSets, sources or featureFlagSource.");
  }
}
