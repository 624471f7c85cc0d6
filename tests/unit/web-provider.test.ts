// The real web provider, against a stand-in for flagd from v0.16.3 behind the route that the component makes.
import { OFREPWebProvider } from "@openfeature/ofrep-web-provider";
import { ClientProviderEvents } from "@openfeature/web-sdk";
import { EventSource } from "eventsource";
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import type { Untyped } from "../support/run";
import { render } from "./support";

const OFF = "FLAGD_OFREP_SSE_ENABLED";
const flags = { banner: { value: true, public: true } };
const route = (more: object) => ({ enabled: true, hosts: ["a.example.com"], parentRefs: [{ name: "edge" }], ...more });
const key = { type: "ExtensionRef", extensionRef: { group: "traefik.io", kind: "Middleware", name: "key" } };

const isStreamOn = (container: Untyped) => container.env.find(({ name }: Untyped) => name === OFF)?.value !== "false";

/** Changes the flag after the first answer, and returns what the provider does next. */
async function browse(args: object, pollInterval?: number): Promise<string[]> {
  const { find, container } = await render({ flags, ...args });
  const routed = find("HTTPRoute").spec.rules.flatMap(({ matches }: Untyped) =>
    matches.map(({ path }: Untyped) => path.value),
  );
  const happened: string[] = [];
  let value = true;
  const server = createServer((request, response) => {
    if (!routed.some((prefix: string) => request.url!.startsWith(prefix))) {
      happened.push("stream refused");
      return void response.writeHead(404).end(() => server.emit("done"));
    }
    const eventStreams = [{ type: "sse", endpoint: { requestUri: "/ofrep/v1/sse/flagSetId%3Dweb" } }];
    const answer = {
      flags: [{ key: "banner", value, reason: "STATIC" }],
      ...(isStreamOn(container) && { eventStreams }),
    };
    response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(answer));
    value = false;
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const provider = new OFREPWebProvider({
    baseUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    pollInterval,
  });
  provider.events?.addHandler(ClientProviderEvents.ConfigurationChanged, () => {
    happened.push("changed");
    server.emit("done");
  });
  try {
    await Promise.all([once(server, "done"), provider.initialize({ targetingKey: "u1" })]);
    return [...happened];
  } finally {
    await provider.onClose?.();
    server.closeAllConnections();
    server.close();
  }
}

describe("a browser", () => {
  before(() => Object.assign(globalThis, { EventSource }));
  after(() => Reflect.deleteProperty(globalThis, "EventSource"));

  it("on a scoped host is told of no stream, and sees a change when it polls", async () => {
    assert.deepEqual(await browse({ gatewayApiRoutes: route({ publicFlags: true }) }, 20), ["changed"]);
  });

  it("would be refused there, if the stream were left on", async () => {
    const env = [{ name: OFF, value: "true" }];
    assert.deepEqual(await browse({ gatewayApiRoutes: route({ publicFlags: true }), env }, 20), ["stream refused"]);
  });

  it("keeps the stream wherever it works", async () => {
    const streams = async (more: object, image?: string) =>
      isStreamOn((await render({ flags, image, gatewayApiRoutes: route(more) })).container);
    assert.equal(await streams({ allFlagSets: true }), true);
    assert.equal(await streams({ publicFlags: true, endpoints: ["evaluation"] }), true);
    assert.equal(await streams({ allFlagSets: true, filters: [key] }), false);
    assert.equal(await streams({ publicFlags: true }, "flagd:latest"), false);
  });
});
