import { existsSync } from "node:fs";
import { warnOfSize } from "../flag-set/compile";
import { inspectFlags } from "../flags";
import { UnpredictableSplit, createEvaluator } from "../flags/evaluate";
import { explain } from "../flags/evaluate/explain";
import { chooseFrom, quote } from "../base/wording";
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
import { FLAGD_VERSION, readAttributes, readMoment, WITH } from "./flag-options";
import { PROJECT, projectCall, projects } from "./project-options";

export async function run(argv: string[]): Promise<number> {
  const { values, positionals } = parseCall(argv, {
    context: { type: "string", default: "{}" },
    at: { type: "string" },
    explain: { type: "boolean" },
    ...FLAGD_VERSION,
    ...WITH,
    ...PROJECT,
  });
  const usage = "Name a FILE and a FLAG.";
  // With --project or --env, a first word that is no file is the flag, and a second is most likely a piece of a context.
  const hasPath =
    positionals.length > 1 && ((values.project ?? values.env) === undefined || existsSync(positionals[0]!));
  const [paths, [key, ...surplus]] = hasPath ? [positionals.slice(0, 1), positionals.slice(1)] : [[], positionals];
  if (key === undefined) throw new UsageError(`${usage} In a project, name a FLAG alone.`);
  if (surplus.length > 0)
    throw new UsageError(`${quote(surplus[0])} is one argument too many. Put --context's JSON in single quotes.`);
  const given = readAttributes("context", values.context);
  const at = values.at === undefined ? new Date() : readMoment(values.at);
  const call = projectCall({ argv, ...values, usage }, paths);

  // What flagd would load is evaluated, faults and all: that is how to see what a fault does.
  const inspection = { validation: "warn", shared: values.with, skipsTests: true } as const;
  const { findings, sets, contextValues, flagdVersion } = call
    ? projects().flagsOfEnvironment(call, { isLenient: true })
    : {
        ...inspectFlags(await inputOf(paths[0]!), inspection, warnOfSize),
        contextValues: {},
        flagdVersion: values["flagd-version"],
      };
  const context = { ...given, ...contextValues };
  printFindings(findings);
  if (hasErrors(findings)) return EXIT_BAD_INPUT;

  const flags = sets.flatMap((set) => set.flags);
  const flag = flags.findLast((each) => each.key === key);
  if (!flag) {
    const keys = flags.map((each) => each.key);
    return refuse(`There is no flag ${quote(key)}. ${chooseFrom(key, keys)}`);
  }

  try {
    const answer = createEvaluator(flagdVersion)(key, flag.definition, context, at);
    const set = sets.findLast((each) => each.flags.includes(flag))!;
    const explanation = values.explain && explain(set, flag, { context, at, flagdVersion }, answer);
    print(`${JSON.stringify({ ...answer, explanation }, null, explanation ? 2 : 0)}\n`);
    return answer.reason === "ERROR" ? EXIT_BAD_INPUT : EXIT_OK;
  } catch (error) {
    if (!(error instanceof UnpredictableSplit)) throw error;
    const setting = call ? "the project a flagdVersion of" : "--flagd-version";
    return refuse(`Flag ${quote(key)} ${error.message} Give ${setting} v0.15.0 or later.`);
  }
}
