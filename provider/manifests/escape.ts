/** Kubernetes expands `$(NAME)` and turns `$$` into `$` in arguments and variables; this undoes both. */
export function escapeVariables(text: string): string {
  return text.replaceAll("$", () => "$$");
}
