export type { ChildArgs } from "./common";
export type * from "./daemon";
export type * from "./deployment";
export type * from "./exposure";
export type * from "./flag-set";
export type * from "./operations";
export type * from "./outputs";
export type * from "./sources";
