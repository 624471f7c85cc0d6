import * as pulumi from "@pulumi/pulumi";
import { booleanFlag, FlagdDeployment, rollout, when } from "pulumi-flagd";

/** Raising a percentage keeps the customers who have the feature already. */
const PERCENT_BY_ENVIRONMENT: Record<string, number> = { dev: 100, staging: 50, production: 10 };

const config = new pulumi.Config();
const environment: string = config.get("environment") ?? pulumi.getStack();
const percent: number | undefined = PERCENT_BY_ENVIRONMENT[environment];
if (percent === undefined) {
  throw new pulumi.RunError(`Name the stack dev, staging or production, or set "environment" to one of them.`);
}

const flag = "new-checkout";
const app = { appVersion: "2.4.0" };

const flagd = new FlagdDeployment("feature-flags", {
  flagSets: [
    {
      name: "checkout",
      evaluators: { staff: when.endsWith("email", "@example.com") },
      flags: {
        [flag]: booleanFlag(false, {
          description: "The one-page checkout. Apps before 2.3.0 cannot show it.",
          rules: [
            { when: when.not(when.version("appVersion", ">=", "2.3.0")), serve: "off" },
            { when: when.evaluator("staff"), serve: "on" },
            { serve: rollout("on", percent) },
          ],
        }),
      },
      // The kill switch: `pulumi config set killSwitch true`, then `pulumi up`.
      overrides: config.getBoolean("killSwitch") ? { [flag]: { forceVariant: "off" } } : {},
      // `pulumi preview` fails if flagd would answer otherwise.
      tests: [
        { flag, context: { ...app, email: "staff@example.com" }, variant: "on" },
        { flag, context: { appVersion: "2.2.9", email: "staff@example.com" }, variant: "off" },
        // One customer from the first 10%, one from the first 50%, and one from the rest.
        { flag, context: { ...app, targetingKey: "customer-17" }, value: true },
        { flag, context: { ...app, targetingKey: "customer-3" }, value: percent >= 50 },
        { flag, context: { ...app, targetingKey: "customer-0" }, value: percent === 100 },
      ],
    },
  ],
});

export const clientEnv = flagd.rpcEnv;
