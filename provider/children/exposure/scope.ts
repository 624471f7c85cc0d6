/** Serving one flag set: the proxy sets flagd's selector header. Without it flagd serves everything, so this fails closed. */
import type { Input } from "@pulumi/pulumi";
import type { ArgumentsOf } from "../../core/child";
import { Cursor, isEmpty } from "../../core/cursor";
import { derive, peek, type Settled, type Value, Veiled } from "../../core/values";
import { parseFlagdVersion } from "../../flags/flagd-version";
import { chooseFrom } from "../../base/wording";
import type { DaemonSettings } from "../../daemon/arguments";
import { versionGate, versionOf } from "../../daemon/version";

/** Which flags an Ingress or a route serves. */
export interface ScopeArgs {
  /**
   * Serves only the flags that have this `flagSetId`, whatever selector a client sends. It needs flagd v0.13.0, and on
   * an Ingress, `controller: "traefik"`.
   * @default every flag of every set
   */
  flagSetId?: Input<string>;
  /**
   * States that serving every set here is meant, and ends that warning.
   * @default false
   */
  allFlagSets?: Input<boolean>;
}

export interface ScopeSettings extends DaemonSettings {
  featureFlagSource?: Value<string>;
}

export const SELECTOR_HEADER = "Flagd-Selector";

/** Newer flagd takes a selector in the path of `/ofrep/v1/sse`, which would get past the header. */
export const SCOPED_OFREP_PATH = "/ofrep/v1/evaluate";

const SELECTORS_SINCE = "v0.13.0";

export const SECOND_DEPLOYMENT =
  "expose a second FlagdDeployment that has only this set, with " +
  'sources: [{ grpc: { target: "<this host>:8015", selector: "flagSetId=<id>" } }]';

export function selectorOf(flagSetId: Value<string>): Value<string> {
  return derive(flagSetId, (id) => `flagSetId=${id}`);
}

export function checkScope(
  block: Cursor<Settled<ScopeArgs> | undefined>,
  args: ArgumentsOf<ScopeSettings>,
  settings: ScopeSettings,
): void {
  const [id, all] = [block.at("flagSetId"), block.at("allFlagSets")];
  const ids = new Set(settings.sets.flatMap(({ content }) => idsIn(peek(content))));
  if (id.absent) {
    const hasIds = ids.size > 0 || settings.sets.some(({ flagSetId }) => flagSetId !== undefined);
    if (!hasIds || all.value === true || all.unknown) return;
    return id.warn(
      "The sets have ids, but this serves every flag of every set to whoever reaches it. " +
        "Set flagSetId to serve one, or allFlagSets: true if all are meant.",
    );
  }
  if (all.value === true) all.error("flagSetId serves one set, and allFlagSets all of them. Remove one.");
  checkVersion(id, versionOf(settings));
  if (id.value === undefined) return;
  if (!/^[!-~]([ -~]*[!-~])?$/.test(id.value)) {
    return id.reject(
      "cannot be sent in an HTTP header. Give a set's id in printable ASCII, with no space at its ends.",
    );
  }
  const hasOtherSources = !isEmpty(args.at("sources")) || args.at("featureFlagSource").given;
  if (hasOtherSources || settings.sets.some(({ content }) => !peek(content)) || ids.has(id.value)) return;
  const isSecret = id.secret || settings.sets.some(({ content }) => content instanceof Veiled);
  const remedy =
    ids.size === 0 || isSecret ? "Give it to a set in flagSets, as its flagSetId." : chooseFrom(id.value, [...ids]);
  id.reject(`is the id of no set, so this would serve nothing. ${remedy}`);
}

/** An empty set has an id too. */
function idsIn(set: { flagSetId?: string; keys: { flagSetId?: string }[] } | undefined): string[] {
  return [set, ...(set?.keys ?? [])].flatMap((each) => each?.flagSetId ?? []);
}

function checkVersion(id: Cursor<Value<string> | undefined>, version: Value<string>): void {
  versionGate(version)(id, SELECTORS_SINCE, "An older flagd ignores the selector and serves every set, so this");
  const tag = peek(version);
  if (tag === undefined || parseFlagdVersion(tag)) return;
  id.warn(
    `The image's tag names no version, and flagd before ${SELECTORS_SINCE} would serve every set here. Set flagdVersion.`,
  );
}
