/** The pods of a flagd, asked side by side. */
import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { groupBy } from "../base/group-by";
import type { JsonObject } from "../base/json";
import { quoteAll } from "../base/wording";
import { ClusterError, hasReason, type Kubectl } from "./kubectl";
import { PodConnection } from "./pod-connection";
import { isReady, isLiveFlagd, type Pod, sourcesOf } from "./pod-spec";
import { type ServedFlags, staleFlags } from "./stale-flags";

/** Any change of a pod's annotations makes the kubelet refresh its volumes at once, and not in a minute. */
const REFRESH = "pulumi-flagd/refresh";

/** The kubelet may see the annotation before the ConfigMap, so it is changed again. */
const REFRESH_AGAIN_MS = 1500;

/** kubectl annotates one pod after another, and its client slows down after ten requests. */
const PODS_PER_KUBECTL = 5;

const FIRST_POLL_MS = 20;
const SLOWEST_POLL_MS = 500;

/** What a pod should serve. */
export interface Expectation {
  /** The URI under which this pod reads the document. */
  uriIn(pod: Pod): string;
  document: JsonObject;
  isMounted: boolean;
  /** Only this flag matters, and no later source may hide it. */
  flag?: string;
}

export interface Straggler {
  pod: string;
  fault: string;
}

/** A pod that stopped before it answered is in neither list. */
export interface Answers {
  current: Pod[];
  stragglers: Straggler[];
}

export class Fleet {
  readonly ready: Pod[];
  private readonly connections = new Map<Pod, PodConnection>();

  /** It connects to each ready pod at once. Call `close` when done. */
  constructor(
    private readonly kubectl: Kubectl,
    private readonly pods: Pod[],
  ) {
    this.ready = pods.filter(isReady);
    this.ready.forEach((pod) => this.connectionTo(pod));
  }

  /** Throws if the pods may not be asked. One pod that cannot be reached is no reason to hold back a change. */
  async checkAccess(): Promise<void> {
    const openings = this.ready.map((pod) => this.connectionTo(pod).opened);
    const patience = sleep(REFRESH_AGAIN_MS, undefined, { ref: false });
    await Promise.race([...openings, patience]).catch((error: unknown) => {
      if (hasReason(error, "Forbidden")) throw error;
    });
  }

  /** Throws if the pods may not be annotated. */
  checkRefresh(): Promise<void> {
    return this.refresh(this.ready.slice(0, 1), ["--dry-run=server"]);
  }

  fetchFlags(pod: Pod, selector?: string): Promise<ServedFlags> {
    return this.connectionTo(pod).fetchFlags(selector);
  }

  /** The keys of the flags that the pod does not serve as expected. */
  staleIn(pod: Pod, expectation: Expectation): Promise<string[]> {
    const uris = (sourcesOf(pod.spec, pod.metadata.namespace) ?? []).map(({ uri }) => uri);
    const fetchFlags = (selector: string): Promise<ServedFlags> => this.fetchFlags(pod, selector);
    return staleFlags(expectation.document, { uri: expectation.uriIn(pod), uris, fetchFlags }, expectation.flag);
  }

  /**
   * Returns when every ready pod serves what is expected, or when the time is up. Where pods start or stop, as in a
   * rollout, `listAgain` finds those that have become ready meanwhile.
   */
  async waitUntilServed(expectation: Expectation, seconds: number, listAgain: () => Promise<Pod[]>): Promise<Answers> {
    const deadline = Date.now() + seconds * 1000;
    const answers: Answers = { current: [], stragglers: [] };
    const asked = new Set<string>();
    for (let pods = this.pods; ;) {
      const { current, stragglers } = await this.ask(pods, expectation, deadline);
      answers.current.push(...current);
      answers.stragglers.push(...stragglers);
      if (current.length === pods.length || stragglers.length > 0) return answers;
      pods.filter(isReady).forEach((pod) => asked.add(nameOf(pod)));
      pods = (await listAgain()).filter((pod) => !asked.has(nameOf(pod)));
      if (!pods.some(isReady)) return answers;
    }
  }

  close(): void {
    for (const connection of this.connections.values()) connection.close();
  }

  private connectionTo(pod: Pod): PodConnection {
    const connection = this.connections.get(pod) ?? new PodConnection(this.kubectl, pod);
    this.connections.set(pod, connection);
    return connection;
  }

  private async ask(pods: Pod[], expectation: Expectation, deadline: number): Promise<Answers> {
    const waiting = new Set(pods.filter(isReady));
    const done = new AbortController();
    const refreshing = expectation.isMounted ? this.keepRefreshing(pods, waiting, done.signal) : Promise.resolve();
    const answers: Answers = { current: [], stragglers: [] };
    const asking = [...waiting].map(async (pod) => {
      const outcome = await this.waitFor(pod, expectation, deadline, done.signal);
      waiting.delete(pod);
      if (outcome === "current") answers.current.push(pod);
      else if (outcome !== "left") answers.stragglers.push(outcome);
    });
    await Promise.all([Promise.all(asking).finally(() => done.abort()), refreshing]).finally(() => done.abort());
    return answers;
  }

  private async waitFor(
    pod: Pod,
    expectation: Expectation,
    deadline: number,
    signal: AbortSignal,
  ): Promise<"current" | "left" | Straggler> {
    for (let pause = FIRST_POLL_MS; ; pause = Math.min(pause * 1.1, SLOWEST_POLL_MS)) {
      let fault: string;
      try {
        const stale = await this.staleIn(pod, expectation);
        if (stale.length === 0) return "current";
        fault = `has not taken ${quoteAll(stale)} from the set`;
      } catch (error) {
        if (hasReason(error, "Forbidden")) throw error;
        this.connections.get(pod)?.close();
        this.connections.delete(pod);
        if (await this.hasLeft(pod)) return "left";
        fault = `cannot be asked: ${(error as Error).message.replace(/\.$/, "")}`;
        pause = SLOWEST_POLL_MS;
      }
      await sleep(pause);
      if (Date.now() > deadline || signal.aborted) return { pod: pod.metadata.name, fault };
    }
  }

  /** Whether it has stopped getting traffic, as in a rollout. */
  private async hasLeft({ metadata }: Pod): Promise<boolean> {
    const filters = [`--namespace=${metadata.namespace}`, `--field-selector=metadata.name=${metadata.name}`];
    const found = await this.kubectl.get<{ items: Pod[] }>(["pods", ...filters]).catch(() => undefined);
    return found !== undefined && !found.items.some((pod) => isLiveFlagd(pod) && isReady(pod));
  }

  private async keepRefreshing(all: Pod[], waiting: Set<Pod>, signal: AbortSignal): Promise<void> {
    // A pod that is still starting may have mounted the earlier flags too.
    for (let pods = all; !signal.aborted; pods = [...waiting]) {
      await this.refresh(pods);
      await sleep(REFRESH_AGAIN_MS, undefined, { signal }).catch(() => undefined);
    }
  }

  private async refresh(pods: Pod[], options: string[] = []): Promise<void> {
    const groups = groupBy(pods, (pod) => Math.floor(pods.indexOf(pod) / PODS_PER_KUBECTL));
    await Promise.all([...groups.values()].map((group) => this.annotate(group, options)));
  }

  /** The pods that mount a ConfigMap are all in its namespace. */
  private async annotate(pods: Pod[], options: string[]): Promise<void> {
    const names = pods.map(({ metadata }) => `pod/${metadata.name}`);
    const annotate = ["annotate", `--namespace=${pods[0]!.metadata.namespace}`, "--overwrite", ...options];
    await this.kubectl.run([...annotate, ...names, `${REFRESH}=${randomUUID()}`]).catch((error: unknown) => {
      // kubectl goes on past a pod that is gone.
      if (!(error instanceof ClusterError) || error.reason === "Forbidden") throw error;
    });
  }
}

function nameOf({ metadata }: Pod): string {
  return `${metadata.namespace}/${metadata.name}`;
}

export function describeStragglers(stragglers: Straggler[]): string {
  return stragglers.map(({ pod, fault }) => `\n  Pod ${pod} ${fault}.`).join("");
}
