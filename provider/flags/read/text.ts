import { closeSync, openSync, readSync } from "node:fs";
import { resolve } from "node:path";
import { MAX_INPUT_BYTES } from "../limits";
import { ReadError } from "./tree";

const CHUNK_BYTES = 1 << 20;

/** Decodes UTF-8 or UTF-16 and drops a byte order mark. Throws on bytes that are neither. */
export function decodeText(bytes: Uint8Array): string {
  const [first, second] = bytes;
  // Without a mark, UTF-16 shows in the zero byte of its first, ASCII, character: YAML 1.2, section 5.2.
  const isLittleEndian = (first === 0xff && second === 0xfe) || second === 0;
  const isBigEndian = (first === 0xfe && second === 0xff) || first === 0;
  const encoding = isLittleEndian ? "utf-16le" : isBigEndian ? "utf-16be" : "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new ReadError("invalid-encoding", "The input is neither UTF-8 nor UTF-16 text. Save it as UTF-8.", -1);
  }
}

export function checkInputSize(bytes: number): void {
  if (bytes <= MAX_INPUT_BYTES) return;
  throw new ReadError("input-too-large", "The input is over 16 MiB, which is the limit. Split it into several.", -1);
}

/** Reads a file, and stops at the limit even where the size is not known ahead, as with a pipe. */
export function readBytes(file: string): Buffer {
  const chunks: Buffer[] = [];
  let size = 0;
  let descriptor: number | undefined;
  try {
    descriptor = openSync(file, "r");
    const chunk = Buffer.allocUnsafe(CHUNK_BYTES);
    for (let count; size <= MAX_INPUT_BYTES && (count = readSync(descriptor, chunk)) > 0; size += count) {
      chunks.push(Buffer.from(chunk.subarray(0, count)));
    }
  } catch (error) {
    throw new ReadError("unreadable-file", explain(error as NodeJS.ErrnoException, resolve(file)), -1);
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
  return Buffer.concat(chunks);
}

function explain(error: NodeJS.ErrnoException, path: string): string {
  if (error.code === "ENOENT")
    return `There is no such file: ${path}. A relative path starts at the working directory.`;
  if (error.code === "EISDIR") return `${path} is a directory. Name a file in it.`;
  return `The file cannot be read: ${error.message}.`;
}

/** Turns offsets into line numbers, from 1. The text is indexed on the first call. */
export function lineFinder(text: string): (offset: number) => number {
  let starts: number[] | undefined;
  return (offset) => {
    starts ??= [0, ...Array.from(text.matchAll(/\r\n?|\n/g), (match) => match.index + match[0].length)];
    let [low, high] = [0, starts.length];
    while (high - low > 1) {
      const middle = (low + high) >>> 1;
      if ((starts[middle] as number) <= offset) low = middle;
      else high = middle;
    }
    return low + 1;
  };
}
