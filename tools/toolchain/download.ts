import { execFile } from "node:child_process";
import { chmod, mkdir, mkdtemp, open, readdir, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import type { Release } from "./programs";

/** Saves a URL. It gives up when the server is slow to answer or falls silent, but never on a slow, steady line. */
export async function download(url: string, file: string, answerSeconds = 5): Promise<void> {
  const silence = new AbortController();
  const giveUpAfter = (seconds: number): NodeJS.Timeout =>
    setTimeout(() => silence.abort(new Error(`no answer for ${seconds} s`)), seconds * 1000);
  let timer = giveUpAfter(answerSeconds);
  const output = await open(file, "w");
  try {
    const response = await fetch(url, { signal: silence.signal });
    if (!response.ok || response.body === null) throw new Error(`HTTP ${response.status}`);
    clearTimeout(timer);
    timer = giveUpAfter(answerSeconds * 6);
    for await (const chunk of response.body as AsyncIterable<Uint8Array>) {
      timer.refresh();
      await output.writeFile(chunk);
    }
  } catch (error) {
    // fetch says only "fetch failed"; the reason is its cause.
    throw error instanceof Error && error.cause instanceof Error ? error.cause : error;
  } finally {
    clearTimeout(timer);
    await output.close();
  }
}

/** Puts a release's programs into `bin`. Each arrives whole or not at all. */
export async function installRelease(name: string, release: Release, bin: string): Promise<void> {
  const scratch = await mkdtemp(join(bin, ".download-"));
  try {
    const archive = join(scratch, "release.tar.gz");
    const unpacked = join(scratch, "unpacked");
    await download(release.url, archive);
    await mkdir(unpacked);
    await promisify(execFile)("tar", ["-xzf", archive, "-C", unpacked, "--no-same-owner"]);

    const folder = join(unpacked, release.folder ?? "");
    const files = await readdir(folder);
    const main = files.find((file) => release.member?.test(file) ?? file === name);
    if (main === undefined) throw new Error(`the archive holds no ${name}`);
    // The program goes last, as its presence is what marks the release as installed.
    for (const file of files.filter((file) => file !== main && file.startsWith("pulumi"))) {
      await rename(join(folder, file), join(bin, file));
    }
    await chmod(join(folder, main), 0o755);
    await rename(join(folder, main), join(bin, name));
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
