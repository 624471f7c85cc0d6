import assert from "node:assert/strict";
import { closest } from "../../../provider/base/suggest";
import { isAtLeast, parseFlagdVersion } from "../../../provider/flags";

describe("suggestions", () => {
  it("forgive case, a slip and a swap, but not another word", () => {
    const suggest = (word: string) => closest(word, ["on", "off", "state", "defaultVariant"]);
    const words = ["DEFAULTVARIANT", "of", "satte", "owner"];
    assert.deepEqual(words.map(suggest), ["defaultVariant", "off", "state", undefined]);
  });
});

describe("flagd versions", () => {
  it("are read with or without a v, and compared by number", () => {
    assert.deepEqual(parseFlagdVersion("0.16.1"), parseFlagdVersion("v0.16.1-rc1"));
    assert.equal(parseFlagdVersion("latest"), undefined);
    const atLeast = (minimum: string) => isAtLeast(parseFlagdVersion("v0.10.0")!, minimum);
    assert.deepEqual(["v0.9.9", "v0.10.0", "v0.10.1"].map(atLeast), [true, true, false]);
  });
});
