/** Data as TypeScript expressions, by Prettier's rules for the few forms that data has. */
import { entriesOf, isLeaf, type Leaf, Reference, SecretSetting, TextBlock } from "../program";
import { unicodeEscape } from "../../flags/json";

export const WIDTH = 80;

/** Below this length, Prettier never moves a value to the line under its key. */
const SHORT_KEY = 5;

/** Characters that would be invisible in a source file, or would reorder or break its lines. */
const UNPRINTABLE = /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu;

/** The value on one line if that is at most `room` long, and otherwise with its members on lines under `indent`. */
export function printValue(value: unknown, indent: string, room: number): string {
  if (isLeaf(value) || typeof value !== "object" || value === null) return scalar(value);
  const flat = oneLine(value, room);
  if (flat !== undefined) return flat;
  const inner = `${indent}  `;
  if (!Array.isArray(value)) {
    const lines = entriesOf(value).map(([key, field]) => `${inner}${property(key, field, inner)},\n`);
    return lines.length > 0 ? `{\n${lines.join("")}${indent}}` : "{}";
  }
  const items = value.map((item) => `${printValue(item, inner, WIDTH - inner.length - 1)},`);
  const lines = value.every((item) => typeof item === "number") ? fill(items, WIDTH - inner.length) : items;
  return lines.length > 0 ? `[\n${lines.map((line) => `${inner}${line}\n`).join("")}${indent}]` : "[]";
}

export function stringLiteral(text: string): string {
  const mark = text.split('"').length > text.split("'").length ? "'" : '"';
  const escaped = text.replaceAll("\\", "\\\\").replaceAll(mark, `\\${mark}`);
  return mark + escaped.replace(UNPRINTABLE, escapeCharacter) + mark;
}

function property(key: string, value: unknown, indent: string): string {
  const name = keyLiteral(key);
  const room = WIDTH - indent.length - name.length - ": ,".length;
  const printed = printValue(value, indent, room);
  const canMove = value instanceof Reference || (typeof value === "string" && name.length >= SHORT_KEY);
  return canMove && printed.length > room ? `${name}:\n${indent}  ${printed}` : `${name}: ${printed}`;
}

/** Written plainly or in quotes, `__proto__` would set the prototype. */
function keyLiteral(key: string): string {
  if (key === "__proto__") return '["__proto__"]';
  return /^[A-Za-z_$][\w$]*$/.test(key) ? key : stringLiteral(key);
}

function oneLine(value: unknown, room: number): string | undefined {
  if (value instanceof TextBlock || room <= 0) return undefined;
  if (isLeaf(value) || typeof value !== "object" || value === null) return scalar(value);
  const isList = Array.isArray(value);
  if (isList && isTable(value)) return undefined;
  let members = "";
  for (const [key, member] of entriesOf(value)) {
    const text = oneLine(member, room - members.length - 2);
    if (text === undefined) return undefined;
    members += `${members && ", "}${isList ? "" : `${keyLiteral(key)}: `}${text}`;
  }
  const text = isList ? `[${members}]` : members ? `{ ${members} }` : "{}";
  return text.length <= room ? text : undefined;
}

/** Several lists, or several objects, of several members each: Prettier gives each a line. */
function isTable(items: unknown[]): boolean {
  const isRow = (item: unknown): boolean =>
    typeof item === "object" &&
    item !== null &&
    !isLeaf(item) &&
    Array.isArray(item) === Array.isArray(items[0]) &&
    entriesOf(item).length > 1;
  return items.length > 1 && items.every(isRow);
}

function fill(words: string[], room: number): string[] {
  const lines: string[] = [];
  for (const word of words) {
    const last = lines.at(-1);
    if (last !== undefined && last.length + 1 + word.length <= room) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push(word);
  }
  return lines;
}

function scalar(value: unknown): string {
  return isLeaf(value) ? leaf(value) : JSON.stringify(value).replace("e+", "e");
}

function leaf(value: Leaf): string {
  if (value instanceof Reference) return value.expression;
  if (value instanceof SecretSetting)
    return value.prefix ? `pulumi.interpolate\`${value.prefix}\${${value.key}}\`` : value.key;
  if (!(value instanceof TextBlock)) return stringLiteral(value);
  const lines = value.text.replace(/\\|`|\$(?=\{)/g, "\\$&").split("\n");
  return `\`${lines.map((line) => line.replace(UNPRINTABLE, escapeCharacter)).join("\n")}\``;
}

function escapeCharacter(character: string): string {
  const short = { "\n": "\\n", "\r": "\\r", "\t": "\\t" }[character];
  const units = character.split("").map(unicodeEscape);
  return short ?? units.join("");
}
