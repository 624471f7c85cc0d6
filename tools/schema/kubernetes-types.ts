import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import ts from "typescript";

/** By type, then by field. A field's name ends in `!` if it is required. */
type Table = Record<string, Record<string, string>>;

/** The SDK calls these strings, but Kubernetes takes a number too, and YAML gives `cpu: 1` as one. */
const QUANTITIES = ["limits", "requests", "sizeLimit", "divisor"];

/** The fields of each Kubernetes type that an argument can hold, from the SDK's declarations. */
export function kubernetesTypes(
  schema: string = readFileSync(join(__dirname, "../../provider/schema.json"), "utf8"),
): Table {
  const declarations = readDeclarations();
  const table: Table = {};
  const add = (name: string): string => {
    if (name in table) return name;
    const fields: Table[string] = (table[name] = {});
    for (const member of declarations.get(name)!.members.filter(ts.isPropertySignature)) {
      const field = member.name.getText();
      const type = describe(member.type!);
      fields[member.questionToken ? field : `${field}!`] = QUANTITIES.includes(field)
        ? type.replace("string", "string|number")
        : type;
    }
    return name;
  };
  const describe = (type: ts.TypeNode): string => {
    if (ts.isArrayTypeNode(type)) return `${describe(type.elementType)}[]`;
    if (ts.isTypeLiteralNode(type)) return `${describe(type.members.find(ts.isIndexSignatureDeclaration)!.type)}{}`;
    if (ts.isUnionTypeNode(type)) {
      const choices = type.types.filter(({ kind }) => kind !== ts.SyntaxKind.UndefinedKeyword);
      return choices.map(describe).join("|");
    }
    if (type.kind === ts.SyntaxKind.AnyKeyword) return "object";
    if (!ts.isTypeReferenceNode(type)) return type.kind === ts.SyntaxKind.NumberKeyword ? "integer" : type.getText();
    return type.typeArguments ? describe(type.typeArguments[0]!) : add(type.getText().replace("inputs.", ""));
  };

  for (const [, group, version, name] of schema.matchAll(/#\/types\/kubernetes:(\w+)[.\w]*%2F(\w+):(\w+)/g)) {
    add(`${group}.${version}.${name}`);
  }
  return Object.fromEntries(Object.entries(table).sort(([a], [b]) => (a < b ? -1 : 1)));
}

function readDeclarations(): Map<string, ts.InterfaceDeclaration> {
  const file = join(dirname(require.resolve("@pulumi/kubernetes")), "types/input.d.ts");
  const declarations = new Map<string, ts.InterfaceDeclaration>();
  const visit = (node: ts.Node, prefix: string): void => {
    if (ts.isInterfaceDeclaration(node)) declarations.set(prefix + node.name.text, node);
    else
      node.forEachChild((child) => visit(child, ts.isModuleDeclaration(node) ? `${prefix}${node.name.text}.` : prefix));
  };
  visit(ts.createSourceFile(file, readFileSync(file, "utf8"), ts.ScriptTarget.Latest, true), "");
  return declarations;
}
