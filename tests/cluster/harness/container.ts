import { type ChildProcess, spawn } from "node:child_process";
import { closeSync, openSync } from "node:fs";
import { get } from "node:http";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { findProgram } from "../../../tools/toolchain/locations";
import type { Untyped } from "../../support/run";
import { expand } from "./pod-inputs";

export interface Sandbox {
  address: string;
  netns: string;
  /** Holds `resolv.conf`, and each volume under `volumes/`. */
  folder: string;
  log: string;
}

/** One run of flagd, with the container's own arguments, environment, mounts and readiness probe. */
export class Container {
  ready = false;
  exitCode?: number;
  readonly startedAt = new Date().toISOString();
  private readonly exited: Promise<unknown>;
  private readonly pid: Promise<number | undefined>;

  constructor(
    private readonly spec: Untyped,
    env: Record<string, string>,
    flagd: string,
    private readonly sandbox: Sandbox,
  ) {
    const mounts = (spec.volumeMounts ?? []).flatMap(({ name, mountPath, readOnly, subPath = "" }: Untyped) => [
      readOnly ? "--ro-bind" : "--bind",
      join(sandbox.folder, "volumes", name, subPath),
      mountPath,
    ]);
    // As empty as the distroless image, but for the libraries that a flagd built with cgo needs.
    const root = [
      ["--ro-bind", flagd, "/flagd-build"],
      ["--ro-bind", join(sandbox.folder, "resolv.conf"), "/etc/resolv.conf"],
      ["--ro-bind-try", "/lib", "/lib", "--ro-bind-try", "/lib64", "/lib64"],
      ["--dev", "/dev", "--proc", "/proc", "--dir", "/tmp", "--dir", "/home/nonroot"],
      mounts,
      spec.securityContext?.readOnlyRootFilesystem ? ["--remount-ro", "/"] : [],
    ].flat();
    const command = [...(spec.command ?? ["/flagd-build"]), ...(spec.args ?? [])].map((arg) => expand(arg, env));
    const bwrap = [findProgram("bwrap")!, "--cap-drop", "ALL", "--info-fd", "3", ...root, ...command];

    const log = openSync(sandbox.log, "a");
    const child: ChildProcess = spawn(findProgram("nsenter")!, [`--net=/run/netns/${sandbox.netns}`, ...bwrap], {
      env,
      stdio: ["ignore", log, log, "pipe"],
    });
    closeSync(log);
    this.pid = json(child.stdio[3] as Readable).then(
      (info: Untyped) => info["child-pid"],
      () => undefined,
    );
    this.exited = new Promise((resolve) => child.on("exit", (code) => resolve((this.exitCode = code ?? 137))));
    void this.probeReadiness();
  }

  /** The preStop sleep, then SIGTERM, then SIGKILL when the grace period is over. */
  async stop(graceSeconds: number): Promise<void> {
    const drainSeconds = Math.min(this.spec.lifecycle?.preStop?.sleep?.seconds ?? 0, graceSeconds);
    await Promise.race([this.exited, sleep(drainSeconds * 1000)]);
    await this.signal("SIGTERM");
    await Promise.race([this.exited, sleep(Math.max(graceSeconds - drainSeconds, 2) * 1000)]);
    await this.signal("SIGKILL");
    await this.exited;
  }

  private async signal(signal: NodeJS.Signals): Promise<void> {
    const pid = await this.pid;
    try {
      if (pid && this.exitCode === undefined) process.kill(pid, signal);
    } catch {
      // It has just exited.
    }
  }

  private async probeReadiness(): Promise<void> {
    const { startupProbe, readinessProbe: probe } = this.spec;
    if (startupProbe) {
      await sleep((startupProbe.initialDelaySeconds ?? 0) * 1000);
      while (this.exitCode === undefined && !(await this.passes(startupProbe))) {
        await sleep(startupProbe.periodSeconds * 1000);
      }
    }
    if (!probe) return void (this.ready = true);
    await sleep((probe.initialDelaySeconds ?? 0) * 1000);
    for (let streak = 0; this.exitCode === undefined; await sleep(probe.periodSeconds * 1000)) {
      streak = (await this.passes(probe)) === this.ready ? 0 : streak + 1;
      if (streak >= (this.ready ? probe.failureThreshold : probe.successThreshold))
        [this.ready, streak] = [!this.ready, 0];
    }
  }

  private passes({ httpGet, timeoutSeconds }: Untyped): Promise<boolean> {
    const port = this.spec.ports?.find(({ name }: Untyped) => name === httpGet.port)?.containerPort ?? httpGet.port;
    const options = { host: this.sandbox.address, port, path: httpGet.path, agent: false };
    return new Promise((resolve) => {
      get({ ...options, signal: AbortSignal.timeout(timeoutSeconds * 1000) }, (response) =>
        resolve(response.resume().statusCode! < 400),
      ).on("error", () => resolve(false));
    });
  }
}
