import { isIP } from "node:net";
import type { Place } from "../place";
import type { Value } from "../values";

export type TextPlace = Place<Value<string | undefined>>;
type NumberPlace = Place<Value<number> | undefined>;

const LABEL = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";
const DNS_LABEL = new RegExp(`^${LABEL}$`);
const DNS_SUBDOMAIN = new RegExp(`^${LABEL}(\\.${LABEL})*$`);

export function isDnsLabel(text: string): boolean {
  return text.length <= 63 && DNS_LABEL.test(text);
}

export function isDnsSubdomain(text: string): boolean {
  return text.length <= 253 && DNS_SUBDOMAIN.test(text);
}

export function checkDnsLabel(place: TextPlace): void {
  place.require(
    isDnsLabel,
    "is not a DNS label. Use at most 63 lower-case letters, digits and hyphens, with no hyphen at either end.",
  );
}

export function checkObjectName(place: TextPlace): void {
  place.require(
    isDnsSubdomain,
    "is not a Kubernetes name. Use at most 253 lower-case letters, digits, hyphens and dots, " +
      "and start and end with a letter or digit.",
  );
}

export function checkHost(place: TextPlace): void {
  const host = place.value;
  if (host === undefined) return;
  if (host.includes("@")) place.error("A host holds no credentials. Give the host name alone.");
  else if (host.includes("://")) place.reject("has a scheme. Give the host name alone, such as flags.example.com.");
  else if (isIP(host)) place.reject("is an IP address, which routes cannot match. Give a host name.");
  else if (host.includes(":")) place.reject("has a port, which the controller decides. Give the host name alone.");
  else if (host.includes("/")) place.reject("has a path. Give the host name alone.");
  else if (!isDnsSubdomain(host.replace(/^\*\./, ""))) {
    place.reject('is not a host name. Use lower-case letters, digits, hyphens and dots, with at most a leading "*.".');
  }
}

export function checkRange(place: NumberPlace, least: number, most: number = 2 ** 31 - 1): void {
  place.require((value) => value >= least, `is too small. Give ${least} or more.`);
  place.require((value) => value <= most, `is too large. Give ${most} or less.`);
}

/** Reports each value that an earlier place already has. */
export function checkDistinct<T>(places: Place<T>[], complaint: (earlierPath: string) => string): void {
  const seen = new Map<unknown, string>();
  for (const place of places) {
    if (place.value === undefined) continue;
    const earlier = seen.get(place.value);
    if (earlier === undefined) seen.set(place.value, place.path);
    else place.reject(complaint(earlier));
  }
}

export function isEmpty<T>(list: Place<T>): boolean {
  return list.absent || (!list.unknown && list.items().length === 0);
}
