// The ordinary changes that a sequence is drawn from, and the program that they edit.
import fc from "fast-check";

export const keys = ["f", "g", "h"];
export const colors = ["red", "green", "blue"];
const setNames = ["a", "b", "c", "d"];
const deliveries = ["reload", "reload", "live", "live", "rollout"] as const;

export interface Flag {
  color: string;
  /** Who gets blue: gold users, or everyone where `environment` is "production". */
  rule?: "gold" | "production";
  forced?: string;
}

export interface FlagSet {
  name: string;
  delivery: (typeof deliveries)[number];
  flagSetId?: string;
  label: number;
  overwrites: boolean;
  flags: Record<string, Flag>;
}

export interface Program {
  environment?: string;
  sets: FlagSet[];
}

/** Where an update fails, or what its `--target` names. */
export type Part = "first set" | "last set" | "Deployment" | "something else";

export interface Mode {
  fails?: Part;
  target?: Exclude<Part, "something else"> | "Kubernetes";
  refresh?: boolean;
}

const EDITS = {
  edit: 4,
  add: 3,
  move: 2,
  remove: 1,
  force: 1,
  label: 1,
  overwrite: 1,
  addSet: 1,
  renameSet: 1,
  removeSet: 1,
  reorder: 1,
  delivery: 3,
  contextValues: 1,
  // The same program again, and the last one that was applied whole.
  retry: 3,
  revert: 2,
};
const ACTS = { kill: 8, release: 2, editByHand: 1 };

export interface Step {
  kind: keyof typeof EDITS | keyof typeof ACTS;
  /** They choose the set, the flag and the value, among those that there are when the step's turn comes. */
  picks: [number, number, number];
  mode: Mode;
}

export const pick = <T>(items: readonly T[], index: number): T => items[index % items.length]!;

const weighted = <T>(weights: [T, number][]) =>
  fc.constantFrom(...weights.flatMap(([value, weight]) => Array<T>(weight).fill(value)));

const modes = weighted<Mode>([
  [{}, 12],
  [{ refresh: true }, 3],
  ...(["first set", "last set", "Deployment", "something else"] as const).map((fails): [Mode, number] => [
    { fails },
    1,
  ]),
  ...(["first set", "last set", "Deployment", "Kubernetes"] as const).map((target): [Mode, number] => [{ target }, 1]),
]);

const step = fc.record({
  kind: weighted(Object.entries({ ...EDITS, ...ACTS }) as [Step["kind"], number][]),
  picks: fc.tuple(fc.nat(59), fc.nat(59), fc.nat(59)),
  mode: modes,
});

/** The same steps for one seed, in every run. */
export function drawSteps(seed: number, length: number): Step[] {
  return fc.sample(step, { seed, numRuns: length, unbiased: true });
}

export function firstProgram(seed: number): Program {
  const set = (name: string, delivery: FlagSet["delivery"], flags: FlagSet["flags"]) =>
    ({ name, delivery, flags, label: 0, overwrites: seed % 5 === 0 }) satisfies FlagSet;
  return {
    environment: "staging",
    sets: [
      set("a", seed % 2 ? "live" : "reload", { f: { color: "red", rule: "gold" }, g: { color: "red" } }),
      {
        ...set("b", "reload", { h: { color: "green", rule: "production" } }),
        ...(seed % 3 === 0 && { flagSetId: "web" }),
      },
    ],
  };
}

export function edited(given: Program, { kind, picks: [first, second, third] }: Step): Program {
  const program = structuredClone(given);
  const { sets } = program;
  const [set, other] = [pick(sets, first), pick(sets, third)];
  const key = pick(Object.keys(set.flags), second);
  const flag = set.flags[key];
  const fresh = { color: pick(colors, third), rule: pick([undefined, "gold", "production"] as const, third >> 2) };
  const freeName = pick(
    setNames.filter((name) => !sets.some((each) => each.name === name)),
    second,
  );

  if (kind === "edit" && flag) Object.assign(flag, fresh);
  if (kind === "add") set.flags[pick(keys, second)] ??= fresh;
  if ((kind === "move" || kind === "remove") && flag) delete set.flags[key];
  if (kind === "move" && flag) other.flags[key] = flag;
  if (kind === "force" && flag) flag.forced = flag.forced ? undefined : pick(colors, third);
  if (kind === "label") set.label++;
  if (kind === "overwrite") set.overwrites = !set.overwrites;
  if (kind === "addSet" && freeName) {
    const added = { name: freeName, delivery: pick(deliveries, first), label: 0, overwrites: false };
    sets.push({ ...added, flags: { [pick(keys, second)]: fresh }, ...(third % 4 === 0 && { flagSetId: "web" }) });
  }
  if (kind === "renameSet" && freeName) set.name = freeName;
  if (kind === "removeSet" && sets.length > 1) sets.splice(sets.indexOf(set), 1);
  if (kind === "reorder") sets.reverse();
  if (kind === "delivery") set.delivery = pick(deliveries, second);
  if (kind === "contextValues") program.environment = pick([undefined, "staging", "production"], first);
  return program;
}

const CONDITIONS = {
  gold: { "==": [{ var: "tier" }, "gold"] },
  production: { "==": [{ var: "environment" }, "production"] },
};

export function argumentsOfSet({ name, delivery, flagSetId, label, overwrites, flags }: FlagSet) {
  const variants = Object.fromEntries(colors.map((color) => [color, color]));
  const entries = Object.entries(flags);
  return {
    name,
    delivery,
    flagSetId,
    labels: { revision: String(label) },
    overwriteManualEdits: overwrites,
    flags: Object.fromEntries(
      entries.map(([key, { color, rule }]) => [
        key,
        { variants, defaultVariant: color, ...(rule && { targeting: { if: [CONDITIONS[rule], "blue", null] } }) },
      ]),
    ),
    overrides: Object.fromEntries(
      entries.flatMap(([key, { forced }]) => (forced ? [[key, { forceVariant: forced }]] : [])),
    ),
  };
}

export const contextValuesOf = ({ environment }: Program) => (environment ? { environment } : undefined);
