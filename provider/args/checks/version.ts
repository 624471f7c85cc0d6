import { isAtLeast, parseFlagdVersion } from "../../flags/flagd-version";
import type { Place } from "../place";
import { peek, type Value, Veiled } from "../values";

/** Fails a given setting that the chosen flagd is too old for. An image whose version is not known passes. */
export type VersionGate = <T>(setting: Place<T>, since: string, what?: string) => void;

export function versionGate(version: Value<string>): VersionGate {
  const text = peek(version) ?? "";
  const parsed = parseFlagdVersion(text);
  return (setting, since, what = "This") => {
    if (!setting.given || !parsed || isAtLeast(parsed, since)) return;
    setting.error(
      `${what} needs flagd ${since} or later, and the image is ${version instanceof Veiled ? "older" : text}. ` +
        "Use a newer image, or set flagdVersion if the tag is not flagd's version.",
    );
  };
}
