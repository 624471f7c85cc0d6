import { kill } from "../cluster/kill-switch";
import { quote, quoteAll } from "../base/wording";
import { EDIT_OPTIONS, onFlagd, printOutcome, readSeconds } from "./cluster-command";
import { parseCall, print, UsageError } from "./command";

export function run(argv: string[]): Promise<number> {
  const { values, positionals } = parseCall(argv, { ...EDIT_OPTIONS, reason: { type: "string" } });
  const [name, flag, variant, surplus] = positionals;
  if (name === undefined || flag === undefined || variant === undefined) {
    throw new UsageError("Name the Deployment, the FLAG, and the VARIANT that everyone is to get.");
  }
  if (surplus !== undefined)
    throw new UsageError(`${quote(surplus)} is one argument too many. Put --reason's text in quotes.`);
  const request = {
    flag,
    variant,
    set: values.set,
    reason: values.reason,
    timeoutSeconds: readSeconds(values.timeout),
  };

  return onFlagd(name, values, async (kubectl, flagd) => {
    const outcome = await kill(kubectl, flagd, request);
    if (outcome.shadowingSources.length > 0) {
      print(
        `warning: A later outside source (${quoteAll(outcome.shadowingSources)}) has ${quote(flag)} too, and a client that sends no selector still gets that one. Change it there as well.\n`,
        process.stderr,
      );
    }
    return printOutcome(`Killed ${quote(flag)} to ${quote(variant)}`, outcome);
  });
}
