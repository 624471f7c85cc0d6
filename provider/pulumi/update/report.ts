/** Tells the user of a plan. */
import type * as pulumi from "@pulumi/pulumi";
import { type Finding, formatFinding, isError } from "../../base/finding";
import { isSameJson } from "../../base/json";
import type { Plan } from "../../flag-set/plan";
import { gainedKeys } from "../../flag-set/plan/reads";
import { isInPlace, type Live, type Next, orderOf, type Previous, setIn } from "../../flag-set/plan/served";
import { log } from "../log";

/** Prints each thing once, though a Patch's hook may plan its set again. */
export class Reporter {
  private readonly told = new Set<string>();

  constructor(private readonly component: pulumi.Resource) {}

  /** Prints all but the errors, and returns those. `isLeftOut` takes a set's name. */
  async report({ changes, keptKills, findings }: Plan, isLeftOut: (name: string) => boolean): Promise<Finding[]> {
    for (const { summary, needsAttention } of changes.filter(({ name }) => !isLeftOut(name))) {
      await this.tell(needsAttention ? "warn" : "info", summary);
    }
    const warnings = findings.filter((finding) => !isError(finding)).map(formatFinding);
    for (const text of [...keptKills, ...warnings]) await this.tell("warn", text);
    return findings.filter(isError);
  }

  async tell(level: "info" | "warn", text: string): Promise<void> {
    if (this.told.has(text)) return;
    this.told.add(text);
    await log(level, text, this.component);
  }
}

/** What the plan could not see, a sentence each. */
export function blindSpotsOf(previous: Previous, next: Next, { kubectlFault }: Live): string[] {
  const unknown = next.sets.filter(({ isKnown }) => previous.isRecorded && !isKnown);
  const hasSources = (previous.sources ?? []).length > 0;
  const mayHideSource =
    hasSources && (gainedKeys(previous, next).length > 0 || !isSameJson(previous.sources, next.sources));
  const isLeft = previous.attempted.some(
    (set) => isInPlace(set) && !setIn(previous, set.object) && !orderOf(next).includes(set.object),
  );
  const unread = mayHideSource ? "sources" : isLeft ? "the sets that a failed update made" : undefined;
  const isContextNew = previous.context && !isSameJson({ ...previous.context }, { ...next.context });
  return [
    ...unknown.map(({ name }) => `${name}: the flags are not known yet, so the update will compare them`),
    ...(hasSources && isContextNew ? ["What the new contextValues do to the flags of sources is not compared."] : []),
    ...(kubectlFault && unread ? [`Kills in ${unread} are not checked, as that takes kubectl. ${kubectlFault}`] : []),
  ];
}
