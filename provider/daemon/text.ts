/** Users' text on its way into a pod spec. */
import type { TextCursor } from "../core/cursor";

/** Kubernetes expands `$(NAME)` and turns `$$` into `$` in arguments and variables; this undoes both. */
export function escapeVariables(text: string): string {
  return text.replaceAll("$", () => "$$");
}

/** Anyone who may list pods can read their spec. */
export function refuseSecret(text: TextCursor): void {
  if (!text.secret || !text.given) return;
  text.error(
    "A Pulumi secret here would be plain text in the pod spec. Put it in a Secret, and name that in env with valueFrom.",
  );
}
