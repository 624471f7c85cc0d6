import { inspectFlags } from "../flags";
import { checkStatedFields, manifestOf } from "../flags/app-manifest";
import {
  EXIT_BAD_INPUT,
  EXIT_OK,
  hasErrors,
  inputOf,
  parseCall,
  print,
  printFindings,
  refuse,
  UsageError,
} from "./command";
import { WITH } from "./flag-options";

export async function run(argv: string[]): Promise<number> {
  const { values, positionals } = parseCall(argv, WITH);
  const [path, surplus] = positionals;
  if (path === undefined || surplus !== undefined)
    throw new UsageError("Name one file or folder. Add others with --with.");
  const { findings, sets } = inspectFlags(
    await inputOf(path),
    { shared: values.with, skipsTests: true },
    checkStatedFields,
  );
  printFindings(findings);
  if (hasErrors(findings)) return EXIT_BAD_INPUT;
  if (sets.length === 0)
    return refuse(`${path} holds only manifests of other kinds. Name a flag file or a FeatureFlag.`);
  print(`${JSON.stringify(manifestOf(sets.flatMap(({ flags }) => flags)), null, 2)}\n`);
  return EXIT_OK;
}
