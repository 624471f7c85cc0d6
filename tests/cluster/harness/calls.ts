// The seven ways to call flagd. Each reads one string flag.
import { Client, credentials } from "@grpc/grpc-js";
import { readFileSync } from "node:fs";
import { request as http } from "node:http";
import { request as https } from "node:https";
import { text } from "node:stream/consumers";
import type { Untyped } from "../../support/run";
import { clusterFile } from "./settings";

/** One base URL behind a proxy, or one for each of flagd's ports. */
export type Address = string | { evaluation: string; ofrep: string; sync: string };

/** The ports of a Service or a pod: pass a FlagdDeployment's `host` and `ports` outputs. */
export function direct(host: string, ports = { evaluation: 8013, sync: 8015, ofrep: 8016 }): Address {
  const at = (port: number) => `http://${host}:${port}`;
  return { evaluation: at(ports.evaluation), ofrep: at(ports.ofrep), sync: at(ports.sync) };
}

export const httpWays = ["OFREP", "evaluation.v1 as JSON", "evaluation.v2 as JSON"] as const;
export const grpcWays = [
  "evaluation.v1 as gRPC",
  "evaluation.v2 as gRPC",
  "schema.v1 as gRPC",
  "sync as gRPC",
] as const;
export const ways = [...httpWays, ...grpcWays];
export type Way = (typeof ways)[number];

const timeoutMs = 30_000;
const urlOf = (address: Address, port: "evaluation" | "ofrep" | "sync") =>
  typeof address === "string" ? address : address[port];

/** POSTs JSON on a new HTTP/1.1 connection, and throws unless the answer is 200. */
function post(url: string, body: object, headers: Record<string, string> = {}): Promise<Untyped> {
  const options = {
    method: "POST",
    agent: false,
    headers: { "content-type": "application/json", ...headers },
    signal: AbortSignal.timeout(timeoutMs),
  };
  return new Promise((resolve, reject) => {
    (url.startsWith("https:") ? https : http)(url, options, (response) => {
      text(response)
        .then((answer) => {
          if (response.statusCode !== 200)
            throw new Error(`HTTP ${response.statusCode} ${answer.trim().slice(0, 200)}`);
          return JSON.parse(answer);
        })
        .then(resolve, reject);
    })
      .on("error", reject)
      .end(JSON.stringify(body));
  });
}

/** Evaluates a flag of any type over OFREP: `{ value, variant, reason, metadata }`. */
export function evaluate(
  address: Address,
  flag: string,
  context = {},
  headers?: Record<string, string>,
): Promise<Untyped> {
  return post(`${urlOf(address, "ofrep")}/ofrep/v1/evaluate/flags/${encodeURIComponent(flag)}`, { context }, headers);
}

// Every message used here has the one string that matters as its field 1, so no generated code is needed.
const encode = (value: string): Buffer =>
  Buffer.from(value ? [0x0a, Buffer.byteLength(value), ...Buffer.from(value)] : []);
function decode(message: Buffer): string {
  let [length, at] = [0, 1];
  do length += (message[at]! & 0x7f) << (7 * (at - 1));
  while (message[at++]! & 0x80);
  return message[0] === 0x0a ? message.toString("utf8", at, at + length) : "";
}

/** A client that keeps its gRPC connections, as real ones do. Close it. */
export class Caller {
  private readonly clients = new Map<string, Client>();

  constructor(private readonly address: Address) {}

  async call(way: Way, flag: string): Promise<string> {
    if (way === "OFREP") return (await evaluate(this.address, flag)).value;
    if (way === "sync as gRPC") {
      const { flags } = JSON.parse(await this.unary("sync", "/flagd.sync.v1.FlagSyncService/FetchAllFlags", ""));
      if (!flags?.[flag]) throw new Error(`sync holds no flag ${flag}`);
      return flags[flag].variants[flags[flag].defaultVariant];
    }
    const [service, encoding] = way.split(" as ");
    const path = `/${service === "schema.v1" ? "" : "flagd."}${service}.Service/ResolveString`;
    if (encoding === "gRPC") return this.unary("evaluation", path, flag);
    return (await post(urlOf(this.address, "evaluation") + path, { flagKey: flag, context: {} })).value;
  }

  /** Opens a server stream. `messages` gathers field 1 of each message, and `ended` says how it ended, if it has. */
  stream(port: "evaluation" | "sync", path: string): { messages: string[]; ended?: string; cancel(): void } {
    const call = this.client(port).makeServerStreamRequest(path, encode, decode, "");
    const stream = { messages: [] as string[], ended: undefined as string | undefined, cancel: () => call.cancel() };
    call.on("data", (message: string) => stream.messages.push(message));
    call.on("error", (error) => (stream.ended = error.message)).on("end", () => (stream.ended ??= "closed"));
    return stream;
  }

  close(): void {
    this.clients.forEach((client) => client.close());
  }

  private unary(port: "evaluation" | "sync", path: string, argument: string): Promise<string> {
    return new Promise((resolve, reject) => {
      const options = { deadline: Date.now() + timeoutMs };
      this.client(port).makeUnaryRequest(path, encode, decode, argument, options, (error, value) =>
        error ? reject(error) : resolve(value!),
      );
    });
  }

  private client(port: "evaluation" | "sync"): Client {
    const url = new URL(urlOf(this.address, port));
    const isTls = url.protocol === "https:";
    if (!this.clients.has(url.origin)) {
      const security = isTls
        ? credentials.createSsl(readFileSync(clusterFile("tls.crt")))
        : credentials.createInsecure();
      // A retry would hide a lost request.
      const options = { "grpc.enable_retries": 0, "grpc.use_local_subchannel_pool": 1 };
      this.clients.set(url.origin, new Client(`${url.hostname}:${url.port || (isTls ? 443 : 80)}`, security, options));
    }
    return this.clients.get(url.origin)!;
  }
}

/** What each way answers: the flag's value, or `failed: <why>`. */
export async function tryWays(
  address: Address,
  flag: string,
  chosen: readonly Way[] = ways,
): Promise<Record<string, string>> {
  const caller = new Caller(address);
  const answer = (way: Way) => caller.call(way, flag).catch((error: Error) => `failed: ${error.message}`);
  const answers = await Promise.all(chosen.map(async (way) => [way, await answer(way)]));
  caller.close();
  return Object.fromEntries(answers);
}
