import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { type Address, Caller, tryWays, type Way, ways } from "./calls";
import { eventually } from "./wait";

/** Waits until a string flag has the value in every way, several times running, so as to hear from every pod. */
export async function served(
  address: Address,
  flag: string,
  value: string,
  chosen: readonly Way[] = ways,
): Promise<void> {
  const expected = Object.fromEntries(chosen.map((way) => [way, value]));
  await eventually(`${flag} to be "${value}"`, async () => {
    for (let round = 0; round < 4; round++) assert.deepEqual(await tryWays(address, flag, chosen), expected);
  });
}

export interface LoadOptions {
  address: Address;
  /** A string flag. */
  flag: string;
  /** Any other answer is a failure. */
  values: readonly string[];
  /** @default all seven */
  ways?: readonly Way[];
}

export interface LoadResult {
  sent: number;
  failures: string[];
}

/** Runs `work` under load: for each way, one request at a time and at most ten a second, with no retries. */
export async function measureLoad(options: LoadOptions, work: () => Promise<unknown>): Promise<LoadResult> {
  const caller = new Caller(options.address);
  const result: LoadResult = { sent: 0, failures: [] };
  let running = true;
  const senders = (options.ways ?? ways).map(async (way) => {
    for (; running; await sleep(100)) {
      result.sent += 1;
      const answer = await caller.call(way, options.flag).catch((error: Error) => error.message);
      if (!options.values.includes(answer)) result.failures.push(`${new Date().toISOString()} ${way}: ${answer}`);
    }
  });
  try {
    await work();
  } finally {
    running = false;
    await Promise.all(senders);
    caller.close();
  }
  return result;
}

/** Runs `work` under load, prints the counts, and fails if any request did. */
export async function underLoad(label: string, options: LoadOptions, work: () => Promise<unknown>): Promise<void> {
  const { sent, failures } = await measureLoad(options, work);
  console.log(`\n  ${label}: ${sent} requests sent, ${failures.length} failed`);
  assert.equal(failures.length, 0, `${failures.length} of ${sent} failed:\n${failures.slice(0, 12).join("\n")}`);
}
