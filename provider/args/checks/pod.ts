import { CONTAINER_NAME, configMapFolder, flagSetFolder, flagSetVolume, sourceVolume } from "../layout";
import type { CheckedFlagSet } from "../flag-sets";
import type { Place } from "../place";
import type { DeploymentArguments } from "../settings";
import { peek, type Value } from "../values";
import { refuseSecret } from "./daemon";
import { checkDistinct, checkDnsLabel, checkObjectName, checkRange, type TextPlace } from "./names";

type Arguments = Place<DeploymentArguments>;

export function checkPod(args: Arguments, sets: CheckedFlagSet[]): void {
  checkObjectName(args.at("serviceAccountName"));
  if (args.at("serviceAccountName").given && args.at("serviceAccountAnnotations").entries().length > 0) {
    args
      .at("serviceAccountAnnotations")
      .error("serviceAccountName names an existing account, which is never changed. Remove one of the two.");
  }
  checkObjectName(args.at("priorityClassName"));
  checkRange(args.at("drainSeconds"), 0, 86400);
  checkPullSecrets(args.at("imagePullSecrets"));

  const containers = args.at("extraContainers").items();
  checkListNames(
    containers.map((container) => container.at("name")),
    [CONTAINER_NAME],
  );
  for (const container of containers) {
    if (container.at("image").absent) container.at("image").error("A container needs an image. Add one.");
    const values = container
      .at("env")
      .items()
      .map((variable) => variable.at("value"));
    [...values, ...container.at("command").items(), ...container.at("args").items()].forEach(refuseSecret);
  }
  checkVolumes(args, sets);
}

export function checkPullSecrets(secrets: Place<DeploymentArguments["imagePullSecrets"]>): void {
  for (const secret of secrets.items()) {
    const name = typeof secret.value === "object" ? (secret as Place<{ name?: string }>).at("name") : secret;
    if (name.absent) name.error("A pull secret needs a name. Add one.");
    checkObjectName(name as TextPlace);
  }
}

/** Each ConfigMap with the index of the first source that names it: one volume serves all its keys. */
export function firstMentions(configMaps: (Value<string> | undefined)[]): [number, Value<string>][] {
  const names = configMaps.map((configMap) => peek(configMap));
  return configMaps.flatMap((configMap, index): [number, Value<string>][] =>
    configMap !== undefined && (names[index] === undefined || names.indexOf(names[index]) === index)
      ? [[index, configMap]]
      : [],
  );
}

function checkVolumes(args: Arguments, sets: CheckedFlagSet[]): void {
  const mountedSets = sets.filter((set) => set.delivery !== "live" && typeof set.name === "string");
  const sources = args.at("sources").items();
  const configMaps = sources.map((source) => source.at("configMap").at("name").raw);
  const ownVolumes = [
    ...mountedSets.map((set) => flagSetVolume(set.name)),
    ...firstMentions(configMaps).map(([index]) => sourceVolume(index)),
  ];
  const ownFolders = [
    ...mountedSets.map((set) => flagSetFolder(set.name)),
    ...sources.flatMap((source) => source.at("configMap").at("name").value ?? []).map(configMapFolder),
  ];
  const volumes = args.at("volumes");
  const names = volumes.items().map((volume) => volume.at("name"));
  checkListNames(names, ownVolumes);

  const allKnown = !volumes.unknown && names.every((name) => !name.unknown);
  const mounts = args.at("volumeMounts").items();
  const extraMounts = args
    .at("extraContainers")
    .items()
    .flatMap((container) => container.at("volumeMounts").items());
  for (const mount of allKnown ? [...mounts, ...extraMounts] : []) {
    mount
      .at("name")
      .require(
        (value) => ownVolumes.includes(value) || names.some((name) => name.value === value),
        "is not a volume of the pod. Add it to volumes.",
      );
  }
  const paths = mounts.map((mount) => mount.at("mountPath"));
  checkDistinct(paths, (earlier) => `is already ${earlier}. Mount one of them elsewhere.`);
  for (const path of paths) {
    const overlaps = (a: string, b: string): boolean => `${a}/`.startsWith(`${b.replace(/\/$/, "")}/`);
    path.require(
      (value) => !ownFolders.some((folder) => overlaps(value, folder) || overlaps(folder, value)),
      "overlaps a folder where flags are mounted. Mount it elsewhere.",
    );
  }
}

function checkListNames(names: TextPlace[], taken: string[]): void {
  for (const name of names) {
    checkDnsLabel(name);
    name.require((value) => !taken.includes(value), "is the name of one that the component makes. Choose another.");
  }
  checkDistinct(names, (earlier) => `is already ${earlier}. Choose another name.`);
}
