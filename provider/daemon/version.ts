import { Cursor } from "../core/cursor";
import { tagOf } from "../core/names";
import { derive, peek, type Value, Veiled } from "../core/values";
import { DEFAULT_FLAGD_VERSION, isAtLeast, parseFlagdVersion } from "../flags/flagd-version";
import type { DaemonSettings } from "./arguments";

export const DEFAULT_IMAGE = `ghcr.io/open-feature/flagd:${DEFAULT_FLAGD_VERSION}`;

type ImageSettings = Pick<DaemonSettings, "image" | "flagdVersion" | "defaults">;

export function imageOf({ image, defaults }: ImageSettings): Value<string> {
  return image ?? defaults.image ?? DEFAULT_IMAGE;
}

/** `flagdVersion`, or the image's tag, which may be no version at all. */
export function versionOf(settings: ImageSettings): Value<string> {
  return settings.flagdVersion ?? derive(imageOf(settings), tagOf);
}

/** Fails a given setting that the chosen flagd is too old for. An image whose version is not known passes. */
export type VersionGate = <T>(setting: Cursor<T>, since: string, what?: string) => void;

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
