import { execFile } from "node:child_process";
import { promisify } from "node:util";

export interface Sample {
  seconds: number;
  /** The peak resident memory of the largest process, where one was started. */
  megabytes?: number;
  /** User and system time together, where a process was started. */
  cpuSeconds?: number;
}

export interface Command {
  cwd?: string;
  env?: NodeJS.ProcessEnv;
}

/** Runs a command under GNU time, which reports the peak memory of it and of all that it started. */
export async function timed(words: string[], options: Command = {}): Promise<Sample> {
  const start = performance.now();
  const { stderr } = await promisify(execFile)("time", ["--format", "%M %U %S", ...words], {
    ...options,
    maxBuffer: 2 ** 28,
  });
  const seconds = (performance.now() - start) / 1000;
  const [kilobytes = NaN, user = NaN, system = NaN] = (stderr.trim().split("\n").at(-1) ?? "").split(" ").map(Number);
  return { seconds, megabytes: kilobytes / 1024, cpuSeconds: user + system };
}

/** The samples with CPU time in the place of elapsed time. It depends less on what else the machine does. */
export function inCpuTime(samples: Sample[]): Sample[] {
  return samples.map((sample) => ({ ...sample, seconds: sample.cpuSeconds ?? NaN }));
}

/** Takes one sample of each side per round, starting each round with the next side, so that drift hits all alike. */
export async function alternate<K extends string>(
  rounds: number,
  sides: Record<K, (round: number) => Promise<Sample>>,
): Promise<Record<K, Sample[]>> {
  const names = Object.keys(sides) as K[];
  const samples = Object.fromEntries(names.map((name) => [name, [] as Sample[]])) as Record<K, Sample[]>;
  for (let round = 0; round < rounds; round++) {
    const first = round % names.length;
    for (const name of [...names.slice(first), ...names.slice(0, first)]) samples[name].push(await sides[name](round));
  }
  return samples;
}

function median(samples: Sample[]): number {
  const sorted = samples.map(({ seconds }) => seconds).sort((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? NaN) + (sorted[Math.ceil(middle)] ?? NaN)) / 2;
}

export const TABLE_HEAD = [
  "| Work | pulumi-flagd | Baseline | Ratio | Target |",
  "| --- | --- | --- | --- | --- |",
].join("\n");

export function row(work: string, ours: Sample[], baseline: Sample[] | undefined, target: string): string {
  const ratio = baseline ? (median(ours) / median(baseline)).toFixed(2) : "";
  return `| ${[work, summary(ours), baseline ? summary(baseline) : "", ratio, target].join(" | ")} |`;
}

type Sizes = [small: Sample[], large: Sample[]];

export function growthRow(sizes: string, ours: Sizes, baseline: Sizes, target: string): string {
  const growth = ([small, large]: Sizes): string => `${(median(large) / median(small)).toFixed(2)}×`;
  return `| Growth ${sizes} | ${growth(ours)} | ${growth(baseline)} | | ${target} |`;
}

/** The median, the range and the peak memory. */
function summary(samples: Sample[]): string {
  const times = samples.map(({ seconds }) => seconds);
  const [scale, unit, digits] = median(samples) < 0.05 ? [1000, "ms", 1] : [1, "s", 2];
  const show = (seconds: number): string => (seconds * scale).toFixed(digits);
  const peak = Math.max(...samples.map(({ megabytes = 0 }) => megabytes));
  const range = `${show(Math.min(...times))}–${show(Math.max(...times))}`;
  return `${show(median(samples))} ${unit} (${range})${peak > 0 ? `, ${Math.round(peak)} MB` : ""}`;
}
