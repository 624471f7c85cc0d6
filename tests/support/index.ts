export { checkout } from "../../tools/toolchain";
export { type Operation, Run, RunFailure, unknownValue, type Untyped } from "./run";
export { createStack, type Program, pulumiEnvironment, scratchFolder, type StackOptions, TestStack } from "./stack";
