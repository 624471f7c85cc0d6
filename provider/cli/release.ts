import { release } from "../cluster/kill-switch";
import { quote } from "../base/wording";
import { EDIT_OPTIONS, onFlagd, printOutcome, readSeconds } from "./cluster-command";
import { EXIT_OK, parseCall, print, UsageError } from "./command";

export function run(argv: string[]): Promise<number> {
  const { values, positionals } = parseCall(argv, EDIT_OPTIONS);
  const [name, flag, surplus] = positionals;
  if (name === undefined || flag === undefined || surplus !== undefined)
    throw new UsageError("Name the Deployment and one FLAG.");
  const request = { flag, set: values.set, timeoutSeconds: readSeconds(values.timeout) };

  return onFlagd(name, values, async (kubectl, flagd) => {
    const outcome = await release(kubectl, flagd, request);
    if (outcome) return printOutcome(`Released ${quote(flag)}`, outcome);
    print(`Flag ${quote(flag)} is not killed, so it stays as it is.\n`);
    return EXIT_OK;
  });
}
