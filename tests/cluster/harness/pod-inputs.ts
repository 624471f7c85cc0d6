// What a kubelet derives from a pod's spec: its environment and the files of its volumes.
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readlinkSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Untyped } from "../../support/run";

export interface Objects {
  configMap: Map<string, Untyped>;
  secret: Map<string, Untyped>;
  services: Map<string, Untyped>;
}
type Files = Record<string, string>;

/** Kubernetes' expansion: `$(NAME)` if it is defined, and `$$` for `$`. */
export function expand(text: string, env: Record<string, string>): string {
  return text.replace(/\$\$|\$\(([^)]*)\)/g, (match, name?: string) =>
    name === undefined ? "$" : Object.hasOwn(env, name) ? env[name]! : match,
  );
}

export class PodInputs {
  constructor(
    private readonly pod: Untyped,
    private readonly podIP: string,
    private readonly objects: Objects,
  ) {}

  /** Throws while something that it refers to is missing. */
  environment(container: Untyped): Record<string, string> {
    const links = this.serviceLinks();
    const env: Record<string, string> = {};
    for (const { prefix = "", configMapRef, secretRef } of container.envFrom ?? []) {
      const data = configMapRef ? this.data("configMap", configMapRef) : this.data("secret", secretRef);
      for (const [name, value] of Object.entries(data)) env[prefix + name] = value;
    }
    for (const { name, value = "", valueFrom } of container.env ?? []) {
      const resolved = valueFrom ? this.value(valueFrom, container) : expand(value, { ...links, ...env });
      if (resolved !== undefined) env[name] = resolved;
    }
    // A container runtime adds these two.
    return { HOME: "/home/nonroot", HOSTNAME: this.pod.metadata.name, ...links, ...env };
  }

  /** Throws while something that it refers to is missing. An emptyDir has no files to keep current. */
  files(volume: Untyped, token: string): Files | undefined {
    if (volume.emptyDir) return undefined;
    const sources = volume.projected?.sources ?? [volume];
    return Object.assign({}, ...sources.map((source: Untyped) => this.project(source, token)));
  }

  private project({ configMap, secret, downwardAPI, serviceAccountToken, name }: Untyped, token: string): Files {
    if (serviceAccountToken) return { [serviceAccountToken.path]: token };
    if (downwardAPI) return Object.fromEntries(downwardAPI.items.map((item: Untyped) => [item.path, this.value(item)]));
    const source = configMap ?? secret;
    if (!source) throw new Error(`the test cluster cannot mount the kind of volume "${name}"`);
    const kind = configMap ? "configMap" : "secret";
    const reference = { ...source, name: source.secretName ?? source.name };
    if (!source.items) return this.data(kind, reference);
    const files = source.items.map(({ key, path }: Untyped) => [path, this.entry(kind, { ...reference, key })]);
    return Object.fromEntries(files.filter(([, content]: unknown[]) => content !== undefined));
  }

  private data(kind: "configMap" | "secret", { name, optional }: Untyped): Files {
    const object = this.objects[kind].get(`${this.pod.metadata.namespace}/${name}`);
    if (!object && !optional) throw new Error(`${kind} "${name}" not found`);
    const entries = Object.entries<string>(object?.data ?? {});
    const decode = (value: string) => (kind === "secret" ? Buffer.from(value, "base64").toString() : value);
    return Object.fromEntries(entries.map(([key, value]) => [key, decode(value)]));
  }

  private entry(kind: "configMap" | "secret", reference: Untyped): string | undefined {
    const value = this.data(kind, reference)[reference.key];
    if (value === undefined && !reference.optional)
      throw new Error(`${kind} "${reference.name}" has no ${reference.key}`);
    return value;
  }

  private value(from: Untyped, container = this.pod.spec.containers[0]): string | undefined {
    if (from.secretKeyRef) return this.entry("secret", from.secretKeyRef);
    if (from.configMapKeyRef) return this.entry("configMap", from.configMapKeyRef);
    if (from.fieldRef) {
      const [, path, key] = /^([\w.]+)(?:\['(.*)'\])?$/.exec(from.fieldRef.fieldPath)!;
      const field = path!.split(".").reduce((at, name) => at?.[name], { ...this.pod, status: { podIP: this.podIP } });
      return (key === undefined ? field : field?.[key]) ?? "";
    }
    const [bound, resource] = from.resourceFieldRef.resource.split(".");
    const divisor = quantity(from.resourceFieldRef.divisor ?? "1") || 1;
    return String(Math.ceil(quantity(container.resources?.[bound]?.[resource] ?? "0") / divisor));
  }

  private serviceLinks(): Record<string, string> {
    const env: Record<string, string> = {};
    for (const [key, { metadata, spec }] of this.objects.services) {
      const isLinked = this.pod.spec.enableServiceLinks && metadata.namespace === this.pod.metadata.namespace;
      if (!isLinked && key !== "default/kubernetes") continue;
      const prefix = metadata.name.toUpperCase().replaceAll("-", "_");
      env[`${prefix}_SERVICE_HOST`] = spec.clusterIP;
      env[`${prefix}_SERVICE_PORT`] = String(spec.ports[0].port);
      env[`${prefix}_PORT`] = `tcp://${spec.clusterIP}:${spec.ports[0].port}`;
    }
    return env;
  }
}

const units: Record<string, number> = { m: 1e-3, k: 1e3, M: 1e6, G: 1e9, Ki: 2 ** 10, Mi: 2 ** 20, Gi: 2 ** 30 };
const quantity = (text: string): number => parseFloat(text) * (units[text.replace(/^[\d.]+/, "")] ?? 1);

/** Replaces a volume's files as the kubelet does, by swapping the `..data` link: flagd's watcher must survive that. */
export function writeVolume(folder: string, files: Files): void {
  const data = join(folder, "..data");
  const previous = existsSync(data) ? readlinkSync(data) : undefined;
  const next = mkdtempSync(join(folder, "..version"));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(next, path)), { recursive: true });
    writeFileSync(join(next, path), content);
  }
  symlinkSync(basename(next), `${data}_tmp`);
  renameSync(`${data}_tmp`, data);

  const wanted = readdirSync(next);
  const linked = readdirSync(folder).filter((name) => !name.startsWith(".."));
  for (const name of wanted) if (!linked.includes(name)) symlinkSync(join("..data", name), join(folder, name));
  for (const name of linked) if (!wanted.includes(name)) rmSync(join(folder, name), { force: true });
  if (previous) rmSync(join(folder, previous), { recursive: true });
}
