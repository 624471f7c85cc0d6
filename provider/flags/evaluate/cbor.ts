/** Deterministic CBOR (RFC 8949, section 4.2.1) of JSON values, as flagd hashes it: whole numbers are integers. */
import type { Json } from "../../base/json";

const [UNSIGNED, NEGATIVE, TEXT, ARRAY, MAP] = [0x00, 0x20, 0x60, 0x80, 0xa0];

export function encodeCbor(value: Json): Buffer {
  if (value === null) return Buffer.of(0xf6);
  if (typeof value === "boolean") return Buffer.of(value ? 0xf5 : 0xf4);
  if (typeof value === "number") return encodeNumber(value);
  if (typeof value === "string") return Buffer.concat([head(TEXT, Buffer.byteLength(value)), Buffer.from(value)]);
  if (Array.isArray(value)) return Buffer.concat([head(ARRAY, value.length), ...value.map(encodeCbor)]);
  const members = Object.entries(value).map(([key, member]) => Buffer.concat([encodeCbor(key), encodeCbor(member)]));
  return Buffer.concat([head(MAP, members.length), ...members.sort((a, b) => a.compare(b))]);
}

function head(type: number, argument: number | bigint): Buffer {
  if (argument < 24) return Buffer.of(type | Number(argument));
  const bytes = Buffer.alloc(8);
  bytes.writeBigUInt64BE(BigInt(argument));
  const power = argument < 2 ** 8 ? 0 : argument < 2 ** 16 ? 1 : argument < 2 ** 32 ? 2 : 3;
  return Buffer.concat([Buffer.of(type | (24 + power)), bytes.subarray(8 - 2 ** power)]);
}

function encodeNumber(value: number): Buffer {
  if (Number.isInteger(value) && value >= -(2 ** 63) && value < 2 ** 64) {
    return value < 0 ? head(NEGATIVE, -1n - BigInt(value)) : head(UNSIGNED, value);
  }
  const half = toHalf(value);
  if (half !== undefined) return Buffer.of(0xf9, half >> 8, half & 0xff);
  const isSingle = Math.fround(value) === value;
  const bytes = Buffer.alloc(isSingle ? 5 : 9, isSingle ? 0xfa : 0xfb);
  if (isSingle) bytes.writeFloatBE(value, 1);
  else bytes.writeDoubleBE(value, 1);
  return bytes;
}

/** The bits of the value as a 16-bit float, where that is exact. */
function toHalf(value: number): number | undefined {
  if (Number.isNaN(value)) return 0x7e00;
  const sign = value < 0 ? 0x8000 : 0;
  const size = Math.abs(value);
  if (size === Infinity) return sign | 0x7c00;
  const exponent = Math.max(Math.floor(Math.log2(size)), -14);
  const significand = size * 2 ** (10 - exponent);
  return exponent <= 15 && Number.isInteger(significand) ? sign | (((exponent + 14) << 10) + significand) : undefined;
}
