import { firstMentions } from "../args/checks/pod";
import { configMapFolder, flagSetFolder, flagSetVolume, sourceVolume } from "../args/layout";
import type { Settings } from "../args/settings";
import { concat, derive, type Value } from "../args/values";

/** The names that objects really got, where Pulumi chose them. */
export interface ObjectNames {
  /** By the set's name. */
  flagSets: ReadonlyMap<string, Value<string>>;
  secret?: Value<string>;
}

interface FlagVolume {
  name: string;
  configMap: Value<string> | undefined;
  folder: Value<string>;
}

/** No volume is optional: without its ConfigMap a new pod waits, and the old pods keep serving. */
export function podVolumes(settings: Settings, names: ObjectNames): Value<object[]> {
  const own = flagVolumes(settings, names).map(({ name, configMap }) => ({ name, configMap: { name: configMap } }));
  return concat<object>(own, settings.volumes);
}

/** Whole folders: the kubelet never refreshes a `subPath`. */
export function flagdMounts(settings: Settings, names: ObjectNames): Value<object[]> {
  const own = flagVolumes(settings, names).map(({ name, folder }) => ({ name, mountPath: folder, readOnly: true }));
  return concat<object>(own, settings.volumeMounts);
}

function flagVolumes(settings: Settings, names: ObjectNames): FlagVolume[] {
  const configMaps = (settings.sources ?? []).map((source) => source.configMap?.name);
  const ofSources = firstMentions(configMaps).map(([index, configMap]) => ({
    name: sourceVolume(index),
    configMap,
    folder: derive(configMap, configMapFolder),
  }));
  const ofSets = settings.sets
    .filter(({ delivery }) => delivery !== "live")
    .map(({ name }) => ({
      name: flagSetVolume(name),
      configMap: names.flagSets.get(name),
      folder: flagSetFolder(name),
    }));
  return [...ofSources, ...ofSets];
}
