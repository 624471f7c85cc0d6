import { readFileSync } from "node:fs";
import ts from "typescript";
import type { ObjectSpec, PropertySpec, TypeDefinition, TypeSpec } from "../../provider/core/schema";
import { kubernetesVersion } from "../toolchain/programs";

const ANY: TypeSpec = { $ref: "pulumi.json#/Any" };
const KUBERNETES_GROUPS: Record<string, string> = { core: "core", networking: "networking.k8s.io" };

type Declaration = ts.InterfaceDeclaration | ts.TypeAliasDeclaration;

/** Turns the interfaces under some folders into Pulumi schema types. It reads syntax alone, so it takes only a portable subset. */
export class TypeConverter {
  /** Every named type that a converted interface reaches, by token. */
  readonly types: Record<string, TypeDefinition> = {};
  /** Those, and the ones still being converted: a type may hold itself. */
  private readonly reached = new Set<string>();
  private readonly declarations: Declaration[] = [];

  constructor(...folders: string[]) {
    const files = folders.flatMap((folder) => ts.sys.readDirectory(folder, [".ts"]));
    for (const file of files) {
      const source = ts.createSourceFile(file, readFileSync(file, "utf8"), ts.ScriptTarget.Latest, true);
      this.declarations.push(
        ...source.statements.filter((node) => ts.isInterfaceDeclaration(node) || ts.isTypeAliasDeclaration(node)),
      );
    }
  }

  /** With `inputs`, whatever is not wrapped in `Input` is marked plain. */
  object(name: string, inputs: boolean): ObjectSpec {
    const declaration = this.declarationOf(name);
    if (!declaration || !ts.isInterfaceDeclaration(declaration)) throw new Error(`${name} is not an interface.`);
    const properties: Record<string, PropertySpec> = {};
    const required = new Set<string>();
    for (const member of this.members(declaration)) {
      const key = member.name.getText();
      if (!member.type) throw unsupported(member);
      const secret = ts.getJSDocTags(member).some((tag) => tag.tagName.text === "secret");
      properties[key] = {
        ...this.type(member.type, inputs, inputs),
        description: describe(member),
        ...(secret && { secret }),
      };
      if (!member.questionToken) required.add(key);
    }
    return { type: "object", description: describe(declaration), properties, required: [...required] };
  }

  private declarationOf(name: string): Declaration | undefined {
    const [first, second] = this.declarations.filter((declaration) => declaration.name.text === name);
    if (first && second) throw new Error(`${place(first)} and ${place(second)} both declare ${name}. Rename one.`);
    return first;
  }

  private members(declaration: ts.InterfaceDeclaration): ts.PropertySignature[] {
    const own = declaration.members.filter(ts.isPropertySignature);
    const inherited = (declaration.heritageClauses ?? [])
      .flatMap((clause) => [...clause.types])
      .flatMap((base) => this.members(this.declarationOf(base.getText()) as ts.InterfaceDeclaration));
    return [...inherited.filter(({ name }) => !own.some((member) => member.name.getText() === name.getText())), ...own];
  }

  private type(node: ts.TypeNode, inputs: boolean, plain: boolean): TypeSpec {
    if (ts.isTypeReferenceNode(node) && node.typeName.getText() === "Input") {
      return this.type(typeArgument(node, 0), inputs, false);
    }
    const spec = this.unmarkedType(node, inputs);
    return plain && spec !== ANY ? { ...spec, plain } : spec;
  }

  private unmarkedType(node: ts.TypeNode, inputs: boolean): TypeSpec {
    if (node.kind === ts.SyntaxKind.StringKeyword) return { type: "string" };
    if (node.kind === ts.SyntaxKind.NumberKeyword) return { type: "number" };
    if (node.kind === ts.SyntaxKind.BooleanKeyword) return { type: "boolean" };
    if (ts.isArrayTypeNode(node)) return { type: "array", items: this.type(node.elementType, inputs, inputs) };
    if (ts.isUnionTypeNode(node)) {
      const oneOf = node.types
        .filter((type) => !["null", "undefined"].includes(type.getText()))
        .map((type) => this.type(type, inputs, false));
      return oneOf.length === 1 && oneOf[0] ? oneOf[0] : { oneOf };
    }
    if (!ts.isTypeReferenceNode(node)) throw unsupported(node);

    const name = node.typeName.getText();
    if (name === "Integer") return { type: "integer" };
    if (["AnyValue", "Rule", "RuleOperand"].includes(name)) return ANY;
    if (name === "Record") {
      return { type: "object", additionalProperties: this.type(typeArgument(node, 1), inputs, inputs) };
    }
    const [, group = "", version, kind] = /^types\.input\.(\w+)\.(\w+)\.(\w+)$/.exec(name) ?? [];
    if (KUBERNETES_GROUPS[group]) {
      const token = `kubernetes:${KUBERNETES_GROUPS[group]}%2F${version}:${kind}`;
      return { $ref: `/kubernetes/v${kubernetesVersion}/schema.json#/types/${token}` };
    }

    const declaration = this.declarationOf(name);
    if (!declaration) throw unsupported(node);
    const token = `flagd:index:${name.replace(/Args$/, "")}`;
    if (!this.reached.has(token)) {
      this.reached.add(token);
      this.types[token] = ts.isInterfaceDeclaration(declaration) ? this.object(name, inputs) : enumeration(declaration);
    }
    return { $ref: `#/types/${token}` };
  }
}

function enumeration(alias: ts.TypeAliasDeclaration): TypeDefinition {
  if (!ts.isUnionTypeNode(alias.type)) throw unsupported(alias);
  const members = alias.type.types.map((member) => {
    if (!ts.isLiteralTypeNode(member) || !ts.isStringLiteral(member.literal)) throw unsupported(member);
    return { value: member.literal.text };
  });
  return { type: "string", description: describe(alias), enum: members };
}

/** Defaults are applied by the component alone, so they are prose here and not the schema's `default`. */
function describe(node: ts.Node): string {
  const comment = ts.getJSDocCommentsAndTags(node).find(ts.isJSDoc)?.comment;
  const fallback = ts.getJSDocTags(node).find((tag) => tag.tagName.text === "default")?.comment;
  const text = ts.getTextOfJSDocComment(comment);
  if (!text) throw new Error(`${place(node)} has no doc comment. Add one: it becomes the description in every SDK.`);
  const suffix = fallback ? ` Default: ${ts.getTextOfJSDocComment(fallback)?.replace(/^"(.*)"$/, "`$1`")}.` : "";
  return (text + suffix).replace(/\s*\n\s*/g, " ");
}

function typeArgument(node: ts.TypeReferenceNode, index: number): ts.TypeNode {
  const argument = node.typeArguments?.[index];
  if (!argument) throw unsupported(node);
  return argument;
}

function place(node: ts.Node): string {
  const source = node.getSourceFile();
  return `${source.fileName}:${source.getLineAndCharacterOfPosition(node.getStart()).line + 1}`;
}

function unsupported(node: ts.Node): Error {
  return new Error(
    `${place(node)}: a Pulumi schema cannot express ${node.getText()}. ` +
      "Use named interfaces, named unions of strings, arrays and records.",
  );
}
