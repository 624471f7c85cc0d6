/** A rule, in the forms that the comparison can reason about. */
import type { EAGER_OPERATORS } from "../evaluate/operators";
import type { Json } from "../../base/json";
import type { AttributeTest, Read } from "./attribute-test";
import type { MemberGroup, Search } from "./search";

export type Expression =
  | { kind: "constant"; value: Json }
  | { kind: "failure" }
  | { kind: "test"; test: AttributeTest }
  | { kind: "search"; search: Search }
  /** Whether an attribute holds at `least` so many of a group's members. */
  | { kind: "members"; group: MemberGroup; least: number }
  /** A condition that is not looked into. It is known only to give the same result wherever its text is the same. */
  | { kind: "opaque"; rule: Json }
  /** A value that is not looked into. */
  | { kind: "unknown"; rule: Json }
  /** An attribute inside what a split hashes. */
  | ({ kind: "hashed"; rule: Json } & Read)
  | { kind: "if" | "and" | "or"; rule: Json; operands: Expression[] }
  | { kind: "call"; rule: Json; operator: EagerOperator; operands: Expression[]; isBare: boolean }
  /** `operands` holds what is hashed, if that is given, and then each side and its weight. */
  | { kind: "split"; rule: Json; operands: Expression[]; hasInput: boolean };

export type EagerOperator = keyof typeof EAGER_OPERATORS;
