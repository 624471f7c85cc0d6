/**
 * A document of flags that each have a rule and a split. `changed` flips the default of the first alone, and `raise`
 * moves that many percent of every split to its first side.
 */
export function flagDocument(
  count: number,
  changed: boolean = false,
  raise: number = 0,
): { flags: Record<string, object> } {
  const flag = (index: number): object => ({
    state: "ENABLED",
    variants: { red: "red", blue: "blue" },
    defaultVariant: changed && index === 0 ? "blue" : "red",
    targeting: {
      if: [
        { in: [{ var: "plan" }, ["pro", `plan-${index}`]] },
        {
          fractional: [
            ["red", (index % 100) + raise],
            ["blue", 100 - (index % 100) - raise],
          ],
        },
        null,
      ],
    },
  });
  return { flags: Object.fromEntries(Array.from({ length: count }, (_, index) => [`flag-${index}`, flag(index)])) };
}

/** A document of one flag, whose `if` has a branch for each tenant. */
export function flagWithRules(count: number): object {
  const branch = (index: number): unknown[] => [{ "==": [{ var: "tenant" }, `tenant-${index}`] }, "blue"];
  const targeting = { if: Array.from({ length: count }, (_, index) => branch(index)).flat() };
  return { flags: { color: { ...flagDocument(1).flags["flag-0"], targeting } } };
}

/** A document of flags that share one evaluator, which looks for each of `members` domains in an address. */
export function flagsSharingSearch(count: number, members: number, percent: number): object {
  const or = Array.from({ length: members }, (_, index) => ({ in: [`@customer-${index}.example`, { var: "email" }] }));
  const flag = {
    state: "ENABLED",
    variants: { on: true, off: false },
    defaultVariant: "off",
    targeting: {
      if: [
        { $ref: "customers" },
        "on",
        {
          fractional: [
            ["on", percent],
            ["off", 100 - percent],
          ],
        },
      ],
    },
  };
  const flags = Object.fromEntries(Array.from({ length: count }, (_, index) => [`flag-${index}`, flag]));
  return { $evaluators: { customers: { or } }, flags };
}

/** The flags of `flagDocument`, written with `rules` in place of JsonLogic. */
export function readableDocument(count: number): object {
  const flag = (index: number): object => ({
    variants: { red: "red", blue: "blue" },
    defaultVariant: "red",
    rules: [
      {
        when: { attribute: "plan", oneOf: ["pro", `plan-${index}`] },
        split: {
          variants: [
            { variant: "red", weight: index % 100 },
            { variant: "blue", weight: 100 - (index % 100) },
          ],
        },
      },
    ],
  });
  return { flags: Object.fromEntries(Array.from({ length: count }, (_, index) => [`flag-${index}`, flag(index)])) };
}

/** A project of those flags, a file each, in sets of 1,000. All but the first differ between its three environments. */
export function projectFiles(count: number): Record<string, object> {
  const setOf = (index: number): string => `set-${Math.floor(index / 1000)}`;
  const environments = { development: { state: "DISABLED" }, staging: { defaultVariant: "blue" } };
  const files = Object.entries(flagDocument(count).flags).map(([key, flag], index): [string, object] => [
    `${setOf(index)}/${key}.yaml`,
    { flags: { [key]: index === 0 ? flag : { ...flag, environments } } },
  ]);
  const names = [...new Set(files.map((_, index) => setOf(index)))];
  const project = {
    flagSets: names.map((name) => ({ name, flagSetId: name, files: [name] })),
    environments: Object.fromEntries(
      ["development", "staging", "production"].map((environment) => [environment, { contextValues: { environment } }]),
    ),
  };
  return { "pulumi-flagd.yaml": project, ...Object.fromEntries(files) };
}
