import { quote } from "../wording";
import type { Flaw } from "./tree";

/** Helm's own objects. Other braces in a string that parses, such as "Hello {{name}}", are the user's text. */
const HELM_OBJECT = /\{\{[^{}\r\n]{0,200}?\.(?:Values|Release|Chart|Capabilities|Files)\b/g;
const ANY_ACTION = /\{\{(?=[^{}\r\n]{1,200}\}\})/g;

/** A Helm expression in a text that parses all the same, because the expression is inside a string. */
export function findQuotedTemplate(text: string): Flaw | undefined {
  return find(text, HELM_OBJECT, () => true);
}

/** The template expression that is the likely cause of a syntax error: the first one outside quotes. */
export function findBrokenTemplate(text: string): Flaw | undefined {
  const flaw = find(text, ANY_ACTION, (before) => !/["']/.test(before.replace(/"(?:[^"\\]|\\.)*"|'[^']*'/g, "")));
  return flaw && { ...flaw, level: "fatal" };
}

function find(text: string, pattern: RegExp, counts: (before: string) => boolean): Flaw | undefined {
  for (const { index: offset } of text.matchAll(pattern)) {
    const window = text.slice(Math.max(0, offset - 1000), offset);
    const before = window.slice(window.lastIndexOf("\n") + 1);
    if (/(?:^|\s)(?:#|\/\/)/.test(before) || !counts(before)) continue;
    const action = /^.*?(?:\}\}|$)/m.exec(text.slice(offset, offset + 200))?.[0];
    const message = `${quote(action)} is an unrendered Helm template, which flagd cannot fill in. Render it first, with "helm template".`;
    return { code: "unrendered-template", message, offset };
  }
  return undefined;
}
