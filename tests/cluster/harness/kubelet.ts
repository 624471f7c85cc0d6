// Stands in for the scheduler and the kubelet. The container named `flagd` is run; any other is only reported as ready.
import { appendFileSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Untyped } from "../../support/run";
import { api, mirror, run } from "./api";
import { Container, type Sandbox } from "./container";
import { resolvConf } from "./dns";
import { type Objects, PodInputs, writeVolume } from "./pod-inputs";
import { clusterFile, nodeAddress, nodeName, settings } from "./settings";

export const podLogFile = (namespace: string, name: string): string => clusterFile("logs", `${namespace}_${name}.log`);

export function startKubelet(services: Map<string, Untyped>): void {
  const objects = { configMap: mirror("configmaps"), secret: mirror("secrets"), services };
  const seen = new Set<string>();
  const pods = mirror("pods", (pod) => {
    const { uid, namespace, name } = pod.metadata;
    if (seen.has(uid)) return;
    seen.add(uid);
    const latest = () => [pods.get(`${namespace}/${name}`)].find((found) => found?.metadata.uid === uid);
    new PodWorker(pod, seen.size, objects).run(latest).catch((error) => console.error(`Pod ${name}:`, error));
  });
}

class PodWorker {
  private readonly path: string;
  private readonly sandbox: Sandbox;
  private readonly inputs: PodInputs;
  private readonly written = new Map<string, string>();
  private readonly startTime = new Date().toISOString();
  private token = "";
  private container?: Container;
  private starts = 0;
  private restartAt?: number;
  private reported = "";

  constructor(
    private readonly pod: Untyped,
    number: number,
    objects: Objects,
  ) {
    const { namespace, name } = pod.metadata;
    this.path = `/api/v1/namespaces/${namespace}/pods/${name}`;
    this.sandbox = {
      address: `10.244.${1 + Math.floor(number / 250)}.${1 + (number % 250)}`,
      netns: `pod${number}`,
      folder: clusterFile("data", `pod${number}`),
      log: podLogFile(namespace, name),
    };
    this.inputs = new PodInputs(pod, this.sandbox.address, objects);
  }

  async run(latest: () => Untyped): Promise<void> {
    await this.prepare();
    for (; latest() && !latest().metadata.deletionTimestamp; await sleep(100)) await this.report(this.reconcile());

    await this.container?.stop(latest()?.metadata.deletionGracePeriodSeconds ?? 0);
    await api("DELETE", this.path, { gracePeriodSeconds: 0 });
    await run("ip", ["netns", "delete", this.sandbox.netns]);
    rmSync(this.sandbox.folder, { recursive: true });
  }

  private async prepare(): Promise<void> {
    const { metadata, spec } = this.pod;
    const { netns, address, folder } = this.sandbox;
    // Either is refused when the pod is already being deleted.
    const note = (error: Error) => appendFileSync(this.sandbox.log, `kubelet: ${error.message}\n`);
    await api("POST", `${this.path}/binding`, { metadata: { name: metadata.name }, target: { name: nodeName } }).catch(
      note,
    );
    const account = `/api/v1/namespaces/${metadata.namespace}/serviceaccounts/${spec.serviceAccountName}`;
    const boundObjectRef = { kind: "Pod", apiVersion: "v1", name: metadata.name, uid: metadata.uid };
    this.token = (await api("POST", `${account}/token`, { spec: { boundObjectRef } }).catch(note))?.status.token ?? "";

    const outside = [`netns add ${netns}`, `link add ${netns} up master pods type veth peer name eth0 netns ${netns}`];
    const inside = [
      "link set lo up",
      `address add ${address}/16 dev eth0`,
      "link set eth0 up",
      `route add default via ${nodeAddress}`,
    ];
    await run("ip", ["-batch", "-"], outside.join("\n"));
    await run("ip", ["-netns", netns, "-batch", "-"], inside.join("\n"));
    mkdirSync(folder);
    writeFileSync(join(folder, "resolv.conf"), resolvConf(metadata.namespace));
  }

  /** Refreshes the volumes and keeps flagd running. Returns why it is waiting, if it is. */
  private reconcile(): { reason: string; message?: string } | undefined {
    const unmounted = this.refreshVolumes();
    // A running pod keeps its files when their object goes away.
    if (unmounted && this.starts === 0) return { reason: "ContainerCreating", message: unmounted };
    if (this.container?.exitCode !== undefined) {
      this.restartAt ??= Date.now() + Math.min(2 ** (this.starts - 1), 10) * 1000;
      if (Date.now() < this.restartAt) return { reason: "CrashLoopBackOff", message: "back-off restarting flagd" };
    } else if (this.starts > 0) return undefined;

    const spec = this.pod.spec.containers.find(({ name }: Untyped) => name === "flagd");
    const { flagd } = settings();
    try {
      const env = spec && this.inputs.environment(spec);
      if (spec && "path" in flagd) this.container = new Container(spec, env, flagd.path, this.sandbox);
    } catch (error) {
      return { reason: "CreateContainerConfigError", message: (error as Error).message };
    }
    this.starts += 1;
    this.restartAt = undefined;
    return undefined;
  }

  private refreshVolumes(): string | undefined {
    let problem: string | undefined;
    for (const volume of this.pod.spec.volumes ?? []) {
      try {
        const files = this.inputs.files(volume, this.token);
        const content = JSON.stringify(files ?? {});
        if (this.written.get(volume.name) === content) continue;
        const folder = join(this.sandbox.folder, "volumes", volume.name);
        mkdirSync(folder, { recursive: true });
        if (files) writeVolume(folder, files);
        this.written.set(volume.name, content);
      } catch (error) {
        problem = (error as Error).message;
      }
    }
    return problem;
  }

  private async report(waiting?: object): Promise<void> {
    const ready = !waiting && (this.container?.ready ?? true);
    const summary = JSON.stringify([ready, waiting, this.starts]);
    if (summary === this.reported) return;
    this.reported = summary;

    const lastTransitionTime = new Date().toISOString();
    const conditions = Object.entries({ PodScheduled: true, Initialized: true, ContainersReady: ready, Ready: ready });
    const status = {
      phase: this.starts > 0 ? "Running" : "Pending",
      startTime: this.startTime,
      hostIP: nodeAddress,
      podIP: this.sandbox.address,
      podIPs: [{ ip: this.sandbox.address }],
      conditions: conditions.map(([type, holds]) => ({ type, status: holds ? "True" : "False", lastTransitionTime })),
      containerStatuses: this.pod.spec.containers.map(({ name, image }: Untyped) => ({
        name,
        image,
        imageID: image,
        ready,
        restartCount: Math.max(this.starts - 1, 0),
        state: waiting ? { waiting } : { running: { startedAt: this.container?.startedAt ?? this.startTime } },
      })),
    };
    await api("PATCH", `${this.path}/status`, { status }).catch(() => (this.reported = ""));
  }
}
