import { randomUUID } from "node:crypto";
import * as pulumi from "@pulumi/pulumi";

/**
 * Makes the engine end an inline program's update, for a component that fails after its constructor has returned. A
 * rejected promise is not enough: the Automation API reports the program as complete before it looks at those, and
 * the engine then deletes the children that were never registered. A step that fails comes before any deletion.
 */
export function stopUpdate(component: pulumi.Resource, error: unknown): void {
  if (!isInlineProgram()) return;
  const name = `flagd-${randomUUID()}`;
  const hook = new pulumi.ResourceHook(
    name,
    () => {
      throw error;
    },
    { onDryRun: true },
  );
  new pulumi.ComponentResource("flagd:index:Stop", name, {}, { parent: component, hooks: { beforeCreate: [hook] } });
}

/** Mocks have no engine, a plugin has no stack, and a program that the CLI started has its stack in the environment. */
function isInlineProgram(): boolean {
  if (!pulumi.runtime.getEngine() || !pulumi.runtime.getStackResource()) return false;
  const { PULUMI_NODEJS_PROJECT, PULUMI_NODEJS_STACK } = process.env;
  return PULUMI_NODEJS_PROJECT !== pulumi.getProject() || PULUMI_NODEJS_STACK !== pulumi.getStack();
}
