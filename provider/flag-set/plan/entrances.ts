/**
 * The one rule for exposures: wherever an update stops, each Ingress, route and Service shows its callers only what
 * the old program or the new one shows them. One is normally changed after the flags and the pods, and otherwise first.
 */
import type { Finding } from "../../base/finding";
import { canonicalJson, isSameJson, type Json } from "../../base/json";
import { quoteAll } from "../../base/wording";
import { isAtLeast, parseFlagdVersion } from "../../flags/flagd-version";
import { SELECTORS_SINCE, withCopies } from "../../flags/public-flags";
import { deliveredFlags } from "../delivered";
import {
  type Entrance,
  type Exposed,
  isInPlace,
  type Live,
  type Next,
  type ObjectId,
  type Previous,
  type Served,
  type ServedSet,
  setIn,
} from "./served";

export interface EntranceOrder {
  /** The objects that must be in force before any flag or pod changes. */
  first: string[];
  /** Present where the others must wait until no pod serves an old flag: the sets that running pods have to reload. */
  reloaded?: ObjectId[];
  findings: Finding[];
}

/** A flag, or all that an outside source has for one selector. */
interface Item {
  selector: string | undefined;
  /** The same before and after an edit. */
  identity: string;
  content: string;
  key?: string;
  set?: ServedSet;
}

/** A deployment before or after the update. */
interface Side {
  entrances: Entrance[];
  items: Item[];
}

/** By `content`, an edited flag counts as another. */
type Likeness = "identity" | "content";

const ANY_ORDER: EntranceOrder = { first: [], findings: [] };

/** `recorded` differs from `before` after a failed update, and pods may still serve either. */
export function orderEntrances(
  recorded: Served,
  before: Served,
  after: Next,
  kubectlFault: string | undefined,
): EntranceOrder {
  if (!before.exposed || !after.exposed || isSameExposed(before.exposed, after.exposed)) return ANY_ORDER;
  const selectors = [...before.exposed.entrances, ...after.exposed.entrances].map(({ selector }) => selector);
  const [was, is] = [sideOf(before, selectors), sideOf(after, selectors)];
  const held = { ...was, items: [...was.items, ...sideOf({ ...recorded, exposed: before.exposed }, []).items] };
  const version = parseFlagdVersion(before.flagdVersion);
  const order: EntranceOrder = { first: [], findings: [] };

  for (const object of new Set([...was.entrances, ...is.entrances].map((entrance) => entrance.object))) {
    const [old, updated] = [was, is].map(({ entrances }) => entrances.find((entrance) => entrance.object === object));
    const ifLast = (by: Likeness): Item[] => leaksOf(old, was, is, by);
    const ifFirst = (by: Likeness): Item[] => leaksOf(updated, is, was, by);
    // Pulumi deletes last, and the deployment's own Service is always made first.
    const isMain = object === `Service ${after.deployment}`;
    const canGoFirst = updated && (!updated.selector || !version || isAtLeast(version, SELECTORS_SINCE));
    const choices = (["content", "identity"] as const).flatMap((by) => [
      ...(ifLast(by).length === 0 && (!isMain || ifFirst(by).length === 0) ? ["last"] : []),
      ...(canGoFirst && ifFirst(by).length === 0 ? ["first"] : []),
    ]);

    const refuse = (leaks: Item[], cause: string, steps: string): number =>
      order.findings.push(refusal(`${object} would serve ${describe(leaks)} ${cause}. Make two updates: ${steps}.`));
    const [gained, lost] = [ifLast("identity"), ifFirst("identity")];
    const lingering = leaksOf(updated, is, held, "identity");
    const reloaded = inPlace(lingering, after);
    const streamed = old?.hasSync ? inPlace(leaksOf({ ...old, hasSync: false }, was, is, "identity"), before) : [];
    if (choices.length === 0 && lost.length === 0) {
      const change = updated ? "upgrade flagd and change" : "remove";
      refuse(gained, "until the end of this update", `first ${change} the exposure, and then add the flags`);
    } else if (choices.length === 0) {
      const steps = "first remove the flags that it must not serve, then change the exposure and add the new ones";
      refuse([...lost, ...gained], "at some point of this update, in either order", steps);
    } else if (streamed.length > 0) {
      const steps = `first narrow the exposure and run \`kubectl rollout restart deployment/${after.deployment}\`, and then add the flags`;
      refuse(streamed, "on the sync streams that are already open", steps);
    } else if (old && updated && changesInTwoSteps(old, updated)) {
      const cause =
        "its Middleware and its Ingress change one after the other, so one audience would get the other's flags";
      order.findings.push(
        refusal(
          `${object} gets other callers and another scope: ${cause}. Make two updates: first remove the exposure, and then add it anew.`,
        ),
      );
    } else if (choices[0] === "first") {
      order.first.push(object);
    } else if (reloaded.length > 0 && kubectlFault !== undefined) {
      const steps = "first change the flags, and two minutes later the exposure";
      refuse(
        reloaded,
        `until the pods have reloaded, which only kubectl can tell (${kubectlFault.replace(/\.$/, "")})`,
        steps,
      );
    } else if (lingering.length > 0) {
      order.reloaded = [...new Set([...(order.reloaded ?? []), ...reloaded.map(({ set }) => set!.object)])];
    }
  }
  return order;
}

/** The entrances that are in force. Where neither the cluster nor the record tells, each may be there with no scope. */
export function exposedBefore(previous: Previous, next: Next, live: Live): Exposed | undefined {
  if (!next.exposed) return undefined;
  const { sources } = previous.exposed ?? next.exposed;
  if (live.entrances) return { sources, entrances: live.entrances };
  const recorded = previous.exposed?.entrances.filter(({ isDropped }) => !isDropped) ?? [];
  if (!previous.isStale) return { sources, entrances: recorded };
  const unscoped = next.exposed.entrances
    .filter(({ selector }) => selector !== undefined || !previous.exposed)
    .map(({ selector, ...entrance }) => ({ ...entrance, hasSync: false }));
  const others = recorded.filter(({ object }) => !unscoped.some((each) => each.object === object));
  return { sources, entrances: [...unscoped, ...others] };
}

export function isSameExposed(a: Exposed | undefined, b: Exposed | undefined): boolean {
  const open = (exposed?: Exposed): Json =>
    (exposed?.entrances ?? []).flatMap((each) => (each.hosts.length > 0 ? { ...each } : []));
  return isSameJson(open(a), open(b));
}

function sideOf({ sets, exposed }: Served, selectors: (string | undefined)[]): Side {
  const flags = sets.flatMap((set) => {
    const secret = new Set(set.secretFlags === "all" ? [] : set.secretFlags);
    return withCopies(deliveredFlags(set.document)).map(({ key, flagSetId, definition }): Item => {
      const { metadata, ...answers } = definition;
      const isSecret = set.secretFlags === "all" || secret.has(key);
      return {
        selector: flagSetId && `flagSetId=${flagSetId}`,
        identity: JSON.stringify([set.name, key, isSecret]),
        content: canonicalJson([key, answers]),
        key,
        set,
      };
    });
  });
  const unseen = exposed!.sources.flatMap((source) =>
    [...new Set(selectors)].map((selector) => {
      const identity = JSON.stringify([source, selector]);
      return { selector, identity, content: identity };
    }),
  );
  return { entrances: exposed!.entrances, items: [...flags, ...unseen] };
}

/** What an entrance of one side would show of the other side's flags, and its callers get on neither side. */
function leaksOf(entrance: Entrance | undefined, own: Side, other: Side, by: Likeness): Item[] {
  if (!entrance) return [];
  const alike = other.entrances.filter((each) => admits(each, entrance));
  const allowed = [...shownBy(entrance, own), ...alike.flatMap((each) => shownBy(each, other))];
  const known = new Set(allowed.map((item) => item[by]));
  return shownBy(entrance, other).filter((item) => !known.has(item[by]));
}

function shownBy({ hosts, selector }: Entrance, { items }: Side): Item[] {
  return hosts.length === 0 ? [] : items.filter((item) => selector === undefined || item.selector === selector);
}

/** Whether every caller of `inner` can use `outer`. A class and a Gateway cannot be compared, nor can a default class. */
function admits(outer: Entrance, inner: Entrance): boolean {
  const isWithin = (some: string[], all: string[]): boolean => some.every((each) => all.includes(each));
  const isComparable = kindOf(outer) === kindOf(inner) && outer.proxies.length > 0;
  const takesAll = outer.hosts.includes("") && kindOf(inner) !== "Service";
  return (
    (takesAll || isWithin(inner.hosts, outer.hosts)) &&
    (!isComparable || isWithin(inner.proxies, outer.proxies)) &&
    isWithin(outer.guards, inner.guards) &&
    (outer.hasSync || !inner.hasSync)
  );
}

/** An Ingress's selector is in another object, which is written before it. */
function changesInTwoSteps(old: Entrance, updated: Entrance): boolean {
  const isRescoped = old.selector !== undefined && updated.selector !== undefined && old.selector !== updated.selector;
  return kindOf(old) === "Ingress" && isRescoped && !admits(updated, { ...old, hasSync: false });
}

function kindOf({ object }: Entrance): string {
  return object.replace(/ .*/, "").replace(/^(HTTP|GRPC)/, "");
}

/** Those in a set that `served` has too, and that running pods reload. */
function inPlace(items: Item[], served: Served): Item[] {
  return items.filter(({ set }) => set && isInPlace(set) && setIn(served, set.object));
}

function describe(items: Item[]): string {
  const keys = new Set(items.flatMap(({ key, set }) => (set && set.secretFlags !== "all" ? key! : [])));
  if (keys.size > 0) return quoteAll([...keys]);
  return items.some(({ set }) => set) ? "secret flags" : "the flags of one of sources";
}

function refusal(message: string): Finding {
  return { severity: "error", code: "unsafe-exposure-change", path: "", message };
}
