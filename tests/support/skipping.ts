/** `it` or `describe`, or a loud skip of it. */
export function skipping<T extends Mocha.TestFunction | Mocha.SuiteFunction>(define: T, reason: string | undefined): T {
  if (!reason) return define;
  return ((title: string, body: () => void) => {
    console.error(`SKIPPED "${title}": ${reason}`);
    return define.skip(`${title} (skipped: ${reason})`, body);
  }) as T;
}
