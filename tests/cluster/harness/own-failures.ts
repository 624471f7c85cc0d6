// The Automation API fails every inline program in the process when one of them throws, as docs/automation-api.md says.
// Tests that run side by side and expect a refusal would fail their neighbours, so here each program hears only its own.
import * as state from "@pulumi/pulumi/runtime/state";

type Listener = (...args: unknown[]) => void;

const { getStore } = state as unknown as { getStore: () => object };
const outside = getStore();
const wrapped = new WeakMap<Listener, Listener>();
const [on, off] = [process.on.bind(process), process.off.bind(process)];

Object.assign(process, {
  on(event: string, listener: Listener) {
    const run = getStore();
    const isOfProgram = run !== outside && process.listeners("uncaughtException").includes(listener);
    if (event !== "unhandledRejection" || !isOfProgram) return on(event, listener);
    // Node calls it in the context of the promise that was rejected.
    wrapped.set(listener, (...args) => [run, outside].includes(getStore()) && listener(...args));
    return on(event, wrapped.get(listener)!);
  },
  off: (event: string, listener: Listener) =>
    off(event, (event === "unhandledRejection" && wrapped.get(listener)) || listener),
});
