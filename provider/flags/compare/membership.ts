import { lookUp } from "../evaluate/operators";
import type { Json, JsonObject } from "../../base/json";
import type { Attribute } from "./attribute";
import type { Variable } from "./diagram";
import { ALL, NONE, SOME, contains, type MemberGroup } from "./search";

/** How many members of a group an attribute contains, as a variable whose values are `NONE`, `SOME` and `ALL`. */
export class Membership implements Variable {
  readonly size: number;

  constructor(
    readonly attribute: Attribute,
    readonly group: MemberGroup,
    readonly order: number,
  ) {
    this.size = 1 + (group.countsAll ? ALL : SOME);
  }

  levelOf(value: Json): number {
    const { members, countsAll } = this.group;
    if (!members.some((member) => contains(value, member))) return NONE;
    return countsAll && members.every((member) => contains(value, member)) ? ALL : SOME;
  }

  valueIn(context: JsonObject): number {
    return this.levelOf(lookUp(this.attribute.name, context));
  }
}
