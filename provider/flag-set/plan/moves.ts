/**
 * flagd keeps one definition of a flag: that of the last source which has it. When that source drops the flag, flagd
 * does not go back to the one before, and answers FLAG_NOT_FOUND until it restarts.
 */
import type { Earlier, Review } from "../../core/child";
import { peek, Veiled } from "../../core/values";
import type { Finding } from "../../base/finding";
import { identityOf } from "../../flags/model";
import { quoteAll } from "../../base/wording";
import type { CheckedFlagSet } from "../check";
import { deliveredFlags, documentIn } from "../delivered";

/** Flags' keys, by `identityOf`. */
type Keys = Map<string, string>;

/** For each of a deployment's sets, the review of an update in place. A `rollout` set has none, as its pods restart. */
export function reviewsOfMoves(sets: CheckedFlagSet[]): Review[][] {
  const keysNow = (set: CheckedFlagSet): Keys => toKeys(peek(set.content)?.keys ?? []);
  /** The sets whose update has begun, with the flags that they held. */
  const held = new Map<CheckedFlagSet, Keys>();

  function review(set: CheckedFlagSet, index: number, earlier: Earlier): Finding[] {
    if (!peek(set.content)) return [];
    held.set(set, toKeys(deliveredFlags(documentIn(earlier.manifest))));
    const [before, after] = [sets.slice(0, index), sets.slice(index + 1)];
    const dropped = (from: CheckedFlagSet): Keys => without(held.get(from) ?? new Map<string, string>(), keysNow(from));
    const gained = (by: CheckedFlagSet): Keys => without(keysNow(by), held.get(by) ?? keysNow(by));
    const unserved = without(dropped(set), ...after.map(keysNow));
    const name = (keys: Keys, ...owners: CheckedFlagSet[]): string =>
      earlier.secret || owners.some(({ content }) => content instanceof Veiled)
        ? "A flag"
        : quoteAll([...keys.values()]);

    const refusals = before.flatMap((lower) => {
      const keys = common(unserved, keysNow(lower));
      return keys.size > 0 ? [refusal(name(keys, set, lower), set, lower)] : [];
    });
    // The two updates run side by side, so the second one to begin sees the move.
    const pairs = [...before.map((lower) => [lower, set] as const), ...after.map((higher) => [set, higher] as const)];
    const warnings = pairs.flatMap(([from, to]) => {
      const keys = common(dropped(from), gained(to));
      return keys.size > 0 ? [warning(name(keys, from, to), from, to)] : [];
    });
    return [...refusals, ...warnings];
  }

  return sets.map((set, index) =>
    sets.length > 1 && set.delivery !== "rollout" ? [(earlier: Earlier) => review(set, index, earlier)] : [],
  );
}

function refusal(flags: string, from: CheckedFlagSet, to: CheckedFlagSet): Finding {
  const message =
    `${flags} would leave the set "${from.name}" and stay in the earlier set "${to.name}". A running flagd does not ` +
    "fall back to an earlier set: it would answer FLAG_NOT_FOUND until it restarts. For this one update, set " +
    `delivery: "rollout" on "${from.name}"${from.path === "flags" ? " (as the last of flagSets, in place of flags)" : ""}, ` +
    "so that new pods take over. Change it back afterwards.";
  return { severity: "error", code: "unsafe-flag-move", path: from.path, message };
}

function warning(flags: string, from: CheckedFlagSet, to: CheckedFlagSet): Finding {
  const message =
    `${flags} would move from the set "${from.name}" to "${to.name}" in one update. A pod that sees the removal first ` +
    `answers FLAG_NOT_FOUND until it sees the rest. Add to "${to.name}" in one update, and remove in the next.`;
  return { severity: "warning", code: "unsafe-flag-move", path: from.path, message };
}

function toKeys(flags: { key: string; flagSetId?: string }[]): Keys {
  return new Map(flags.map((flag) => [identityOf(flag), flag.key]));
}

function without(keys: Keys, ...others: Keys[]): Keys {
  return new Map([...keys].filter(([identity]) => !others.some((other) => other.has(identity))));
}

function common(keys: Keys, other: Keys): Keys {
  return new Map([...keys].filter(([identity]) => other.has(identity)));
}
