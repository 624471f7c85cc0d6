/** Fields that act in other flag products, or elsewhere in a file, and do nothing where they stand. */
import { isObject, type Json, type JsonObject } from "../../base/json";
import { bare } from "../../base/suggest";
import { quote } from "../../base/wording";
import { child, type Place, type Report } from "../model";
import { anchored } from "../read/tree";

interface Foreign {
  /** In lower case and without punctuation. */
  names: RegExp;
  /** Whether text under such a name is more likely a note, as in `audience: sales`. */
  takesNotes?: true;
  advice: string;
}

const ON_A_FLAG: Foreign[] = [
  {
    names: /^(?:prerequisites?|dependson|dependencies|requires|parentflag)$/,
    advice: 'flagd has no prerequisites. Let both flags name one shared condition in their "rules".',
  },
  {
    names: /^(?:when|serve|(?:allow|deny|block|white|black)list|includedusers|excludedusers)$/,
    advice: 'Write it as one of the flag\'s "rules", each with "when" and "serve".',
  },
  {
    names: /^(?:conditions?|constraints|segments?|audiences?|targets|users|strategies|fallthrough)$/,
    takesNotes: true,
    advice: 'Say who gets a variant in the flag\'s "rules", each with "when" and "serve".',
  },
  {
    names: /^(?:(?:rollout|traffic)?percent(?:age)?|weights|seed|by|bucketby|stickiness)$/,
    advice: 'Shares of users belong inside "rollout" or "split".',
  },
  {
    names: /^(?:traffic|allocation|trafficallocation|distribution|experiment)$/,
    takesNotes: true,
    advice: 'To divide users among variants, use "split".',
  },
  {
    names: /^(?:after|before|(?:starts?|ends?|enable|disable|activate)at)$/,
    advice: 'To act at a time, use the "steps" of a rollout, or a rule with "after" or "before".',
  },
  { names: /^(?:schedule|steps)$/, takesNotes: true, advice: 'Dated shares are the "steps" inside a "rollout".' },
  { names: /^off(?:variant|variation)$/, advice: "Callers of a disabled flag get the default in their own code." },
  { names: /^allowbreaking$/, advice: 'Move it beside "flags", as a list of keys.' },
  { names: /^tests$/, takesNotes: true, advice: 'Move it beside "flags", and name the flag in each test.' },
];

const AT_THE_TOP: Foreign[] = [
  { names: /^(?:segments|audiences)$/, takesNotes: true, advice: 'Shared conditions stand under "conditions".' },
  {
    names: /^(?:rules|rollout|split|environments)$/,
    takesNotes: true,
    advice: "Move it into the flag that it is for.",
  },
];

/** Reports `key` if it is such a field. `place` is the flag's, and undefined at the top of a document. */
export function checkForeignField(owner: JsonObject, key: string, place: Place | undefined, report: Report): void {
  const value = owner[key] as Json;
  const word = bare(key);
  const foreign = (place ? ON_A_FLAG : AT_THE_TOP).find(({ names }) => names.test(word));
  if (!foreign || value === null || (foreign.takesNotes && typeof value === "string")) return;
  // An empty list asks for nothing, and a map of YAML anchors does its work where they are used.
  const members = typeof value === "object" ? Object.values(value) : [value];
  if (members.length === 0 || (isObject(value) && members.some((member) => anchored.has(member as object)))) return;
  report("ignored-field", child(place, key), `has the field ${quote(key)}, which does nothing. ${foreign.advice}`);
}
