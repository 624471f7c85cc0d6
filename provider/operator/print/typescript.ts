import { type Declaration, mapLeaves, type Program, Reference } from "../program";
import { printValue, stringLiteral, WIDTH } from "./typescript-value";

const CALLEES = {
  FlagdDeployment: "new FlagdDeployment",
  FlagSet: "new FlagSet",
  Secret: "new k8s.core.v1.Secret",
  flagdSidecar: "flagdSidecar",
};

/** An index.ts, laid out as Prettier would with its defaults. */
export function printTypeScript({ declarations, secrets, outputs }: Program): string {
  const kinds = new Set(declarations.map(({ kind }) => kind));
  const own = (["FlagdDeployment", "FlagSet", "flagdSidecar"] as const).filter((kind) => kinds.has(kind));
  const imports = [
    ...(kinds.has("Secret") ? ['import * as k8s from "@pulumi/kubernetes";'] : []),
    ...(secrets.size > 0 ? ['import * as pulumi from "@pulumi/pulumi";'] : []),
    `import { ${own.join(", ")} } from "pulumi-flagd";`,
  ];
  const settings = [...secrets.values()].map((key) =>
    fitting(`const ${key} = config.requireSecret("${key}");`, `const ${key} = config.requireSecret(\n  "${key}",\n);`),
  );
  const exported = [...outputs].map(([name, { expression }]) =>
    fitting(`export const ${name} = ${expression};`, `export const ${name} =\n  ${expression};`),
  );
  const used = usedIdentifiers([...declarations.map(({ args }) => args), ...outputs.values()]);
  const paragraphs = [
    imports,
    secrets.size > 0 ? ["const config = new pulumi.Config();", ...settings] : [],
    ...declarations.map((declaration) => [statement(declaration, used.has(declaration.identifier))]),
    exported,
  ];
  return `${paragraphs.flatMap((lines) => (lines.length > 0 ? [lines.join("\n")] : [])).join("\n\n")}\n`;
}

function usedIdentifiers(values: unknown[]): Set<string | undefined> {
  const used = new Set<string | undefined>();
  mapLeaves(values, (leaf) => leaf instanceof Reference && used.add(leaf.expression.split(".")[0]));
  return used;
}

function statement({ kind, name, identifier, args }: Declaration, isUsed: boolean): string {
  const binding = kind === "flagdSidecar" ? `export const ${identifier} = ` : isUsed ? `const ${identifier} = ` : "";
  const head = `${binding}${CALLEES[kind]}(`;
  const first = kind === "flagdSidecar" ? [] : [`${stringLiteral(name)},`];
  const hugged = [head + first.join(""), printValue(args, "", 0)].join(first.length > 0 ? " " : "");
  if (hugged.indexOf("\n") <= WIDTH) return `${hugged});`;
  return [head, ...[...first, `${printValue(args, "  ", 0)},`].map((line) => `  ${line}`), ");"].join("\n");
}

function fitting(oneLine: string, broken: string): string {
  return oneLine.length <= WIDTH ? oneLine : broken;
}
