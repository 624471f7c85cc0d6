/** A program before it has a language. Arguments are plain data, with these classes as leaves. */

export type DeclarationKind = "FlagdDeployment" | "FlagSet" | "Secret" | "flagdSidecar";

export interface Declaration {
  kind: DeclarationKind;
  /** The Pulumi name. */
  name: string;
  /** The variable that holds it. */
  identifier: string;
  args: object;
}

/** An output of an earlier declaration. */
export class Reference {
  constructor(
    readonly expression: string,
    /** A value of the same form, for the checks. */
    readonly standIn: string,
  ) {}
}

/** A secret of the stack's configuration, after a fixed prefix such as `Bearer `. */
export class SecretSetting {
  constructor(
    readonly key: string,
    readonly prefix: string = "",
  ) {}
}

/** Text of several lines. */
export class TextBlock {
  constructor(readonly text: string) {}
}

const LONGEST_IDENTIFIER = 40;

const RESERVED =
  "arguments await break case catch class config const continue debugger default delete do else enum eval export " +
  "exports extends false finally flagdSidecar for function if implements import in instanceof interface k8s let " +
  "module new null package private protected public pulumi require return static super switch this throw true try " +
  "typeof undefined var void while with yield";

/** Hands out names, none of them twice. */
export class Names {
  private readonly taken: Set<string>;

  constructor(reserved: string[] = []) {
    this.taken = new Set(reserved);
  }

  /** The first wish that is free, or else the last one with a number. */
  claim(wishes: string[], separator: string = "-"): string {
    let name = wishes.find((wish) => !this.taken.has(wish));
    for (let number = 2; name === undefined || this.taken.has(name); number++) {
      name = `${wishes.at(-1)}${separator}${number}`;
    }
    this.taken.add(name);
    return name;
  }
}

export class Program {
  readonly declarations: Declaration[] = [];
  /** Configuration keys, by what they stand for. */
  readonly secrets = new Map<string, string>();
  readonly outputs = new Map<string, Reference>();
  private readonly identifiers = new Names(RESERVED.split(" "));
  private readonly names = new Names();

  declare(kind: DeclarationKind, wishes: string[], args: object): Declaration {
    const name = this.names.claim(wishes);
    const declaration = { kind, name, identifier: this.identifier(name), args };
    this.declarations.push(declaration);
    return declaration;
  }

  /** One key for each `identity`, however many deployments use it. */
  secretKey(identity: string, words: string): string {
    const key = this.secrets.get(identity) ?? this.identifier(words);
    this.secrets.set(identity, key);
    return key;
  }

  export(words: string, value: Reference): void {
    this.outputs.set(this.identifier(words), value);
  }

  private identifier(words: string): string {
    const parts: string[] = words.toLowerCase().match(/[a-z0-9]{1,30}/g) ?? [];
    // The last words are the ones that tell a token from a Secret or an output.
    while (parts.join("").length > LONGEST_IDENTIFIER) parts.shift();
    if (!/^[a-z]/.test(parts[0] ?? "")) parts.unshift("flags");
    const camel = parts.map((part, index) => (index === 0 ? part : part.charAt(0).toUpperCase() + part.slice(1)));
    return this.identifiers.claim([camel.join("")], "");
  }
}

export type Leaf = Reference | SecretSetting | TextBlock | string;

/** A plain copy without undefined fields, in which `leaf` has replaced every string and every class of this file. */
export function mapLeaves(
  value: unknown,
  leaf: (value: Leaf) => unknown,
  key = (name: string): string => name,
): unknown {
  if (isLeaf(value)) return leaf(value);
  if (Array.isArray(value)) return value.map((item) => mapLeaves(item, leaf, key));
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(entriesOf(value).map(([name, field]) => [key(name), mapLeaves(field, leaf, key)]));
}

export function isLeaf(value: unknown): value is Leaf {
  return typeof value === "string" || [Reference, SecretSetting, TextBlock].some((type) => value instanceof type);
}

export function entriesOf(object: object): [string, unknown][] {
  return Object.entries(object).filter(([, field]) => field !== undefined);
}

/** The arguments as the checks take them. */
export function withStandIns(args: object): unknown {
  return mapLeaves(args, (leaf) => {
    if (leaf instanceof Reference) return leaf.standIn;
    if (leaf instanceof SecretSetting) return `${leaf.prefix}secret`;
    return leaf instanceof TextBlock ? leaf.text : leaf;
  });
}
