/** A line up to where its value starts: list dashes, a key, an anchor or tag. */
const BEFORE_VALUE =
  /[ \t]*(?:-[ \t]+)*(?:(?:"[^"\n]*"|'[^'\n]*'|[^\s"'[{#][^\n#]{0,1024}?)[ \t]{0,80}:[ \t]+)?(?:[&!]\S*[ \t]+)*/y;

/** Inside brackets: a quoted string, a comment, a word (which may hold quotes), or any one character. */
const FLOW_TOKEN = /"[^"\\]*(?:\\[^][^"\\]*)*"|'[^']*'|#.*|[^\s"'[\]{},:][^[\]{},:#\n]*|[^]/y;

/**
 * Indents the continuation lines of `[...]`, `{...}` and quoted strings, which changes neither values nor line numbers.
 * YAML 1.2 wants them deeper than their key, but flagd and kubectl do not, and people close a bracket under its key.
 */
export function indentContinuations(text: string): string {
  let result = "";
  let at = 0;
  while (at < text.length) {
    BEFORE_VALUE.lastIndex = at;
    const prefix = BEFORE_VALUE.exec(text)?.[0] ?? "";
    const start = at + prefix.length;
    const first = text.charAt(start);
    const end = /["'[{]/.test(first) ? endOfFlow(text, start) : start;
    if (end < 0) return result + text.slice(at);
    const next = /[|>]/.test(first) ? endOfBlock(text, start, prefix) : endOfLine(text, end);
    const margin = " ".repeat(/^[\s-]*/.exec(prefix)?.[0].length ?? 0);
    result += prefix + text.slice(start, end).replaceAll("\n", `\n ${margin}`) + text.slice(end, next);
    at = next;
  }
  return result;
}

function endOfLine(text: string, from: number): number {
  return text.indexOf("\n", from) + 1 || text.length;
}

function endOfFlow(text: string, start: number): number {
  let depth = 0;
  FLOW_TOKEN.lastIndex = start;
  for (let token; (token = FLOW_TOKEN.exec(text)?.[0]) !== undefined;) {
    if (token === "[" || token === "{") depth++;
    else if (token === "]" || token === "}") depth--;
    if (depth === 0) return FLOW_TOKEN.lastIndex;
  }
  // It is never closed. Left as it is, the parser stops near the place where it should have been.
  return -1;
}

/** The text of a `|` or `>` block is the user's, whatever it looks like. */
function endOfBlock(text: string, start: number, prefix: string): number {
  const parentIndent = prefix.includes(":") ? prefix.search(/[^\s-]/) : prefix.lastIndexOf("-");
  let at = endOfLine(text, start);
  while (at < text.length) {
    const next = endOfLine(text, at);
    const indent = text.slice(at, next).search(/\S/);
    if (indent >= 0 && indent <= parentIndent) break;
    at = next;
  }
  return at;
}
