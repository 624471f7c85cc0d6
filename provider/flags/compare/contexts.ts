import { toFinding, type RawFinding } from "../raw-finding";
import type { Finding } from "../../base/finding";
import { isObject, kindOf, type Json, type JsonObject } from "../../base/json";
import { textOf, type DocumentInput } from "../read/text";
import { ReadError } from "../read/tree";

const FORM = 'Write one JSON object on each line, such as {"targetingKey": "user-1"}.';

/** Reads JSON Lines of evaluation contexts. They are people's data, so a finding quotes none of them. */
export function readContexts(input: DocumentInput): { contexts: JsonObject[]; findings: Finding[] } {
  const contexts: JsonObject[] = [];
  const refuse = (code: RawFinding["code"], message: string, line?: number): ReturnType<typeof readContexts> => ({
    contexts: [],
    findings: [toFinding({ code, message, level: "fatal", path: [], file: input.file, line })],
  });
  let line = 0;
  try {
    for (const text of textOf(input).split(/\r\n?|\n/)) {
      line++;
      // This also drops a byte order mark.
      const trimmed = text.trim();
      if (trimmed === "") continue;
      const context = JSON.parse(trimmed) as Json;
      if (!isObject(context)) return refuse("wrong-type", `The context is ${kindOf(context)}. ${FORM}`, line);
      contexts.push(context);
    }
  } catch (error) {
    if (error instanceof ReadError) return refuse(error.code, error.message);
    if (error instanceof SyntaxError) return refuse("syntax-error", `The line is not valid JSON. ${FORM}`, line);
    throw error;
  }
  return contexts.length > 0 ? { contexts, findings: [] } : refuse("syntax-error", `There is no context. ${FORM}`);
}
