import { createHash } from "node:crypto";
import { FLAGS_KEY } from "./settings";

export const CONTAINER_NAME = "flagd";

/** Clients' `source=` selectors see these paths, so they never change. */
const FLAG_SET_ROOT = "/etc/flagd";
export const CONFIG_MAP_ROOT = "/etc/flagd-sources";

const VOLUME_PREFIX = "flagd-";

export function flagSetFolder(setName: string): string {
  return `${FLAG_SET_ROOT}/${setName}`;
}

export function configMapFolder(configMapName: string): string {
  return `${CONFIG_MAP_ROOT}/${configMapName}`;
}

export function configMapFile(configMapName: string, key: string = FLAGS_KEY): string {
  return `${configMapFolder(configMapName)}/${key}`;
}

export function flagSetVolume(setName: string): string {
  return dnsLabel(`${VOLUME_PREFIX}set-${setName}`);
}

export function sourceVolume(index: number): string {
  return `${VOLUME_PREFIX}source-${index}`;
}

export function flagSetObjectName(deploymentName: string, setName: string): string {
  return `${deploymentName}-${setName}`;
}

export function shortHash(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 8);
}

/** Within 63 characters. A name that is cut gets a hash, so that two long names stay apart. */
export function dnsLabel(name: string, suffix: string = ""): string {
  const room = 63 - suffix.length;
  return name.length <= room ? name + suffix : `${name.slice(0, room - 9)}-${shortHash(name)}${suffix}`;
}
