/** A document of flags that each have a rule and a split. `changed` flips the default of the first alone. */
export function flagDocument(count: number, changed: boolean = false): { flags: Record<string, object> } {
  const flag = (index: number): object => ({
    state: "ENABLED",
    variants: { red: "red", blue: "blue" },
    defaultVariant: changed && index === 0 ? "blue" : "red",
    targeting: {
      if: [
        { in: [{ var: "plan" }, ["pro", `plan-${index}`]] },
        {
          fractional: [
            ["red", index % 100],
            ["blue", 100 - (index % 100)],
          ],
        },
        null,
      ],
    },
  });
  return { flags: Object.fromEntries(Array.from({ length: count }, (_, index) => [`flag-${index}`, flag(index)])) };
}
