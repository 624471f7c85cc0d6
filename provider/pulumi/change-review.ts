import * as pulumi from "@pulumi/pulumi";
import type { FlagSetObject } from "../flag-set";
import {
  changesBetween,
  type Delivered,
  type DeliveredSet,
  deliveredSet,
  type SetChange,
} from "../flag-set/plan/changes";
import type { CheckedFlagSet } from "../flag-set/check";
import { documentIn } from "../flag-set/delivered";
import type { Earlier } from "../core/child";
import { peek, type Value, Veiled } from "../core/values";
import type { Finding } from "../base/finding";
import { parseFlagdVersion } from "../flags/flagd-version";
import { hooksWork } from "./hooks";

/**
 * Prints whom an update affects, and finds the breaking changes that must stop it.
 *
 * It compares with the last update that succeeded, before any object is touched. A failed update may since have
 * written a `reload` or `live` set, so its Patch's hook has the last word on a set that is updated in place.
 */
export class ChangeReview {
  /** What this update delivers. Flags that are not known yet stand as they were. */
  readonly next: Delivered;
  /** Why the update must stop, if it must. */
  readonly refusals: Finding[];
  private readonly changes: SetChange[];
  private readonly printed = new Set<string>();

  constructor(
    private readonly last: Delivered | undefined,
    private readonly sets: CheckedFlagSet[],
    flagdVersion: Value<string>,
    namespace?: Value<string>,
  ) {
    this.next = {
      flagdVersion: versionToShow(flagdVersion) ?? last?.flagdVersion ?? "",
      sets: sets.flatMap((set) => deliveredSet(set, peek(namespace)) ?? find(last, set.name) ?? []),
    };
    this.changes = last ? changesBetween(last, this.next, sets) : [];
    this.refusals = this.changes.flatMap((change) => change.refusals);
  }

  /** Prints the changes that no Patch's hook will. Without a component, they go under the stack. */
  async announce(component?: pulumi.Resource): Promise<void> {
    for (const { name } of this.last ? this.sets.filter(({ content }) => !peek(content)) : []) {
      await pulumi.log.info(`${name}: the flags are not known yet, so the update will compare them`, component);
    }
    const reachesHooks = this.changes.length > 0 && this.refusals.length === 0 && (await hooksWork());
    for (const change of this.changes) {
      if (!reachesHooks || !this.isPatched(change.name)) await this.print(change, component);
    }
  }

  /** The set's object, with its part of the review. */
  watch(object: FlagSetObject, component: pulumi.Resource): FlagSetObject {
    if (object.style !== "patched" || !peek(object.set.content)) return object;
    const review = async (earlier: Earlier): Promise<Finding[]> => {
      const change = this.changeSince(earlier, object.set.name);
      if (change && !this.printed.has(change.name)) await this.print(change, component);
      return change?.refusals ?? [];
    };
    return { ...object, beforeUpdate: [...(object.beforeUpdate ?? []), review] };
  }

  /** Whether the change is all in an update of the set's Patch. */
  private isPatched(name: string): boolean {
    const [was, is] = [find(this.last, name), find(this.next, name)];
    const isInPlace = this.sets.some((set) => set.name === name && set.delivery !== "rollout");
    const isEdited = was?.object === is?.object && was?.document !== is?.document;
    return isInPlace && isEdited && this.last?.flagdVersion === this.next.flagdVersion;
  }

  private changeSince({ manifest, secret }: Earlier, name: string): SetChange | undefined {
    const [document, recorded] = [documentIn(manifest), find(this.last, name)];
    if (document === recorded?.document) return this.changes.find((change) => change.name === name);
    // These are not the recorded flags, so nothing tells which of them are secret.
    const held = { document, secretFlags: secret ? ("all" as const) : [], object: undefined };
    const { flagdVersion, sets } = this.last && recorded ? this.last : this.next;
    const before = { flagdVersion, sets: sets.map((set) => (set.name === name ? { ...set, ...held } : set)) };
    return changesBetween(before, this.next, this.sets).find((change) => change.name === name);
  }

  private print({ name, summary, needsAttention }: SetChange, component?: pulumi.Resource): Promise<void> {
    this.printed.add(name);
    return (needsAttention ? pulumi.log.warn : pulumi.log.info)(summary, component);
  }
}

function find(delivered: Delivered | undefined, name: string): DeliveredSet | undefined {
  return delivered?.sets.find((set) => set.name === name);
}

/** The summary quotes a tag that is no version. */
function versionToShow(version: Value<string>): string | undefined {
  const text = peek(version);
  return text !== undefined && version instanceof Veiled && !parseFlagdVersion(text) ? "[secret]" : text;
}
