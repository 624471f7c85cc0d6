/** `allowBreaking` at the top of a flag file. */
import { type Json, kindOf } from "../base/json";
import { child, type Place, type Report } from "./model";

export const NO_LIST_OF_KEYS = 'Make it a list of flags\' keys, as in ["old-checkout"].';

export function readAllowBreaking(written: Json, report: Report): { key: string; place: Place }[] {
  const list = child(undefined, "allowBreaking");
  if (written !== null && !Array.isArray(written)) {
    report("invalid-argument", list, `"allowBreaking" is ${kindOf(written)}. ${NO_LIST_OF_KEYS}`);
  }
  return (Array.isArray(written) ? written : []).flatMap((key, index) => {
    if (typeof key === "string") return { key, place: child(list, index) };
    report("invalid-argument", child(list, index), `This is ${kindOf(key)}. Give a flag's key, in quotes.`);
    return [];
  });
}
