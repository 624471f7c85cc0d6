import { randomUUID } from "node:crypto";
import * as pulumi from "@pulumi/pulumi";

/**
 * Makes the engine end the update, for a component that fails after its constructor has returned. A rejected promise
 * is not enough: the Automation API's host reports an inline program as complete before it looks at those, and the
 * engine then deletes the children that were never registered. A step that fails comes before any deletion.
 */
export function stopUpdate(component: pulumi.Resource): void {
  // Mocks have no engine. A plugin has no stack, and the engine stops at its error.
  if (!pulumi.runtime.getEngine() || !pulumi.runtime.getStackResource()) return;
  const refuse = (): never => {
    throw new Error("The component has failed, so the update stops here and deletes nothing.");
  };
  const hook = new pulumi.ResourceHook(`flagd-${randomUUID()}`, refuse, { onDryRun: true });
  new pulumi.ComponentResource(
    "flagd:index:Stop",
    hook.name,
    {},
    { parent: component, hooks: { beforeCreate: [hook] } },
  );
}
