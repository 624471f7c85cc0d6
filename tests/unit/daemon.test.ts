import assert from "node:assert/strict";
import { Veiled } from "../../provider/core/values";
import { flagdArguments, flagdEnvironment } from "../../provider/daemon/options";
import { assertRefused, check, errorsOf, render, warningsOf } from "./support";

const at = (version: string) => ({ image: `ghcr.io/open-feature/flagd:${version}` });
/** What Kubernetes makes of text in which no variable is left. */
const unescaped = (text: string) => text.replaceAll("$$", () => "$");
const awkward = 'A,b=c]"$(HOME)$$é';

/** The arguments after `start` and the four ports. */
const optionsOf = async (args: object): Promise<string[]> => (await render(args)).container.args.slice(5);
const variableOf = async (args: object, variable: string) =>
  (await render(args)).container.env.find(({ name }: { name: string }) => name === variable)?.value;

describe("the daemon", () => {
  it("gets every port as an argument, and nothing else by default", async () => {
    const { container } = await render({ ports: { sync: 9015 } });
    const ports = ["--port=8013", "--ofrep-port=8016", "--sync-port=9015", "--management-port=8014"];
    assert.deepEqual(container.args, ["start", ...ports]);
    assert.deepEqual(
      container.env.map(({ name }: { name: string }) => name),
      ["FLAGD_SOURCES"],
    );
  });

  it("gets logging, origins, the deadline and extra arguments", async () => {
    const args = {
      logFormat: "json",
      debugLogging: true,
      cors: ["https://a.example.com", 'https://b,"c'],
      streamDeadlineSeconds: 30,
      extraArgs: ["--otel-ca-path", "/$(HOME)"],
    };
    assert.deepEqual(await optionsOf(args), [
      "--log-format=json",
      "--debug",
      "--cors-origin=https://a.example.com",
      '--cors-origin="https://b,""c"',
      "--stream-deadline=30s",
      "--otel-ca-path",
      "/$$(HOME)",
    ]);
    assert.deepEqual(await optionsOf({ debugLogging: false, streamDeadlineSeconds: 0, contextValues: {} }), []);
  });

  it("gets context as JSON that Kubernetes leaves alone, whatever the order of its keys", async () => {
    const contextValues = { [awkward]: awkward, region: "" };
    const text = await variableOf({ contextValues }, "FLAGD_CONTEXT_VALUE");
    assert.deepEqual(JSON.parse(unescaped(text)), contextValues);
    assert.doesNotMatch(text.replaceAll("$$", ""), /\$/);
    assert.equal(await variableOf({ contextValues: { region: "", [awkward]: awkward } }, "FLAGD_CONTEXT_VALUE"), text);

    const mappings = await variableOf({ headerToContextMappings: { "X-Tier": awkward } }, "FLAGD_CONTEXT_FROM_HEADER");
    assert.deepEqual(JSON.parse(unescaped(mappings)), { "X-Tier": awkward });
  });

  it("gets env after its own, with values escaped and references as given", async () => {
    const reference = { name: "TOKEN", valueFrom: { secretKeyRef: { name: "s", key: "k" } } };
    const envFrom = [{ secretRef: { name: "cloud" } }];
    const { container } = await render({
      env: [{ name: "A", value: "$(B)" }, { name: "B", value: "" }, reference],
      envFrom,
    });
    assert.deepEqual(container.env.slice(1), [{ name: "A", value: "$$(B)" }, { name: "B", value: "" }, reference]);
    assert.deepEqual(container.envFrom, envFrom);
  });

  it("keeps the other arguments and variables known beside an unknown one", () => {
    const unknown = Veiled.unknown();
    const { value } = check({ logFormat: unknown, env: [{ name: "A", value: unknown }] });
    assert.deepEqual((flagdArguments(value, false) as unknown[]).slice(4), ["--management-port=8014", unknown]);
    assert.deepEqual((flagdEnvironment(value, undefined) as unknown[]).slice(1), [{ name: "A", value: unknown }]);
  });

  describe("with a collector", () => {
    const otelCollectorUri = "collector:4317";

    it("gives the address in the form that the version reads", async () => {
      const forms = [
        ["v0.16.1", "collector:4317", "http://collector:4317"],
        ["latest", "https://collector:4317", "https://collector:4317"],
        ["v0.12.9", "collector:4317", "collector:4317"],
        ["v0.12.9", "http://collector:4317", "collector:4317"],
      ];
      for (const [version, given, passed] of forms) {
        const options = await optionsOf({ ...at(version!), otelCollectorUri: given });
        assert.deepEqual(options, [`--otel-collector-uri=${passed}`, "--metrics-exporter=otel"]);
      }
    });

    it("keeps /metrics however scraping is asked for", async () => {
      const scrape = { "prometheus.io/scrape": "true" };
      const ways = [
        { serviceMonitor: { enabled: true } },
        { annotations: scrape },
        { podAnnotations: scrape },
        { serviceAnnotations: scrape },
        { annotations: { "pod-annotations": JSON.stringify(scrape) } },
      ];
      for (const way of ways) assert.equal((await optionsOf({ otelCollectorUri, ...way })).length, 1);
      const overruled = { annotations: scrape, podAnnotations: { "prometheus.io/scrape": "false" } };
      assert.equal((await optionsOf({ otelCollectorUri, ...overruled })).at(-1), "--metrics-exporter=otel");
    });
  });

  it("sets GOMEMLIMIT to 90% of a memory limit, unless env sets it", async () => {
    const limited = (memory: unknown) => ({ resources: { limits: { memory } } });
    const limits = [
      ["100Mi", "94371840"],
      ["1G", "900000000"],
      ["0.5Gi", "483183820"],
      ["1e8", "90000000"],
      [1e8, "90000000"],
      ["0", "off"],
    ];
    for (const [limit, expected] of limits) assert.equal(await variableOf(limited(limit), "GOMEMLIMIT"), expected);
    assert.equal(await variableOf({ resources: { requests: { memory: "1Gi" } } }, "GOMEMLIMIT"), undefined);

    const own = { name: "GOMEMLIMIT", value: "50MiB" };
    assert.deepEqual((await render({ ...limited("1Gi"), env: [own] })).container.env.slice(1), [own]);
  });

  describe("refuses a setting that the image is too old for", () => {
    const http = (fields: object) => ({ sources: [{ http: { url: "https://example.com/flags.json", ...fields } }] });
    const bucket = (url: string) => ({ sources: [{ bucket: { url } }], envFrom: [{ secretRef: { name: "cloud" } }] });
    const settings: [string, object, string, string][] = [
      ["OFREP", {}, "v0.9.1", "v0.9.2"],
      ["a GCS bucket", bucket("gs://b/flags.json"), "v0.11.1", "v0.11.2"],
      ["an Azure bucket", bucket("azblob://b/flags.json"), "v0.11.3", "v0.11.4"],
      ["an S3 bucket", bucket("s3://b/flags.json"), "v0.11.4", "v0.11.5"],
      ["contextValues", { contextValues: { a: "b" } }, "v0.11.4", "v0.11.5"],
      ["YAML in a bucket", bucket("s3://b/flags.yaml"), "v0.11.8", "v0.12.0"],
      ["YAML over HTTP", http({ url: "https://example.com/flags.YML?v=1" }), "v0.11.8", "v0.12.0"],
      ["headerToContextMappings", { headerToContextMappings: { a: "b" } }, "v0.12.4", "v0.12.5"],
      ["streamDeadlineSeconds", { streamDeadlineSeconds: 1 }, "v0.12.4", "v0.12.5"],
      [
        "oauth",
        http({ oauth: { clientId: "a", clientSecret: "b", tokenUrl: "https://example.com" } }),
        "v0.12.9",
        "v0.13.0",
      ],
      ["an extra argument", { extraArgs: ["-B", "10"] }, "v0.14.1", "v0.14.2"],
      ["headers", http({ headers: { a: "b" } }), "v0.15.5", "v0.15.6"],
      ["a bucket's query", bucket("s3://b/flags.json?region=eu-west-1"), "v0.15.6", "v0.15.7"],
      [
        "two gRPC sources",
        { sources: [{ grpc: { target: "a:1" } }, { grpc: { target: "b:1" } }] },
        "v0.16.0",
        "v0.16.1",
      ],
    ];
    for (const [what, args, tooOld, since] of settings) {
      it(`${what}, before ${since}`, () => {
        assertRefused(
          { ...args, ...at(tooOld) },
          new RegExp(`needs flagd ${since} or later, and the image is ${tooOld}`),
        );
        assert.deepEqual(errorsOf({ ...args, ...at(since) }), []);
      });
    }

    it("by flagdVersion, else the tag of the image or of the stack's image", () => {
      const args = { streamDeadlineSeconds: 1 };
      assertRefused({ ...args, image: "mirror:5000/flagd:v0.12.0@sha256:abc" }, /the image is v0.12.0/);
      assertRefused({ ...args, ...at("stable"), flagdVersion: "0.12.0" }, /the image is 0.12.0/);
      assertRefused(args, /the image is v0.12.0/, at("v0.12.0"));
      assert.deepEqual(errorsOf({ ...args, ...at("0.1.0"), flagdVersion: "v0.16.1" }), []);
      assert.deepEqual(errorsOf({ ...args, image: "mirror:5000/flagd" }), []);
    });
  });

  describe("refuses", () => {
    const secret = Veiled.secret("hunter2");
    const variable = (name: string, value: unknown = "x") => ({ env: [{ name, value }] });
    const faults: [string, object, RegExp][] = [
      ["a port by variable", variable("FLAGD_PORT"), /^env\[0]: This fights the argument ports/],
      ["a port by short option", { extraArgs: ["-p9000"] }, /^extraArgs\[0]: This fights the argument ports/],
      ["sources by option", { extraArgs: ["--sources", "[]"] }, /fights the argument sources/],
      ["a second log format", { logFormat: "json", ...variable("FLAGD_LOG_FORMAT") }, /fights the argument logFormat/],
      [
        "a second collector",
        { otelCollectorUri: "a:1", ...variable("OTEL_EXPORTER_OTLP_ENDPOINT") },
        /otelCollectorUri/,
      ],
      ["a config file", { extraArgs: ["--config=/a.yaml"] }, /cannot read a config file/],
      ["a socket", variable("FLAGD_SOCKET_PATH"), /replaces the TCP port/],
      ["an option that flagd has lost", { extraArgs: ["--metrics-port=1"] }, /not had it since v0.8.0/],
      ["a reserved variable", variable("PULUMI_FLAGD_NAMESPACE"), /reserved prefix/],
      ["a variable with = in its name", variable("A=b"), /^env\[0].name: "A=…" is not a variable's name/],
      ["a variable twice", { env: [{ name: "A" }, { name: "A" }] }, /^env\[1].name: "A" is already env\[0].name/],
      ["a number as a value", variable("A", 1), /^env\[0].value: .*Put it in quotes/],
      ["value with valueFrom", { env: [{ name: "A", value: "x", valueFrom: {} }] }, /not both/],
      ["a secret variable", variable("A", secret), /^env\[0].value: .*valueFrom/],
      ["a secret not yet known", variable("A", Veiled.unknown(true)), /^env\[0].value: .*valueFrom/],
      ["a value in a secret list", { env: Veiled.secret([{ name: "A", value: "hunter2" }]) }, /valueFrom/],
      ["a secret context value", { contextValues: { a: secret } }, /^contextValues.a: .*valueFrom/],
      ["a secret argument", { extraArgs: [secret] }, /^extraArgs\[0]: .*valueFrom/],
      ["credentials in --uri", { extraArgs: ["--uri=https://a:hunter2@example.com"] }, /holds credentials/],
      ["credentials after -f", { extraArgs: ["-f", "https://example.com?token=hunter2"] }, /holds credentials/],
      ["credentials in FLAGD_URI", variable("FLAGD_URI", "https://a:hunter2@example.com"), /holds credentials/],
      ["credentials for the collector", { otelCollectorUri: "https://a:hunter2@example.com" }, /OTLP_HEADERS/],
      ["an empty collector", { otelCollectorUri: "" }, /not a collector's address/],
      ["no origins", { cors: [] }, /^cors: flagd reads an empty list as every origin/],
      ["an empty origin", { cors: [""] }, /^cors\[0]: An empty origin/],
      ["a header with a space", { headerToContextMappings: { "X Tier": "tier" } }, /not the name of an HTTP header/],
      ["one port twice", { ports: { ofrep: 8013 } }, /^ports.ofrep: 8013 is already the port of ports.evaluation/],
      ["a port out of range", { ports: { sync: 65536 } }, /^ports.sync: 65536 is too large/],
      ["a negative deadline", { streamDeadlineSeconds: -1 }, /too small/],
      ["an image with a scheme", { image: "docker://flagd" }, /not an image/],
      ["a version that is none", { flagdVersion: "latest" }, /not a flagd version/],
    ];
    for (const [what, args, message] of faults) {
      it(what, () => {
        assertRefused(args, message);
        assert.doesNotMatch(JSON.stringify(check(args).findings), /hunter2/);
      });
    }
  });

  it("takes a variable or option that fights no argument that was given", () => {
    const valueFrom = { secretKeyRef: { name: "s", key: "k" } };
    const env = [
      { name: "FLAGD_CONTEXT_VALUE", valueFrom },
      { name: "FLAGD_EVALUATOR", value: "json" },
      Veiled.unknown(true),
    ];
    assert.deepEqual(check({ env, extraArgs: ["--debug", "--max-request-body=-1"] }).findings, []);
  });

  it("warns of an option that flagd lacks, and of an origin that no browser sends", () => {
    assert.match(warningsOf({ extraArgs: ["--max-requests-body=1"] }).join(), /Did you mean --max-request-body\?/);
    assert.match(warningsOf({ cors: ["https://example.com/"] }).join(), /^cors\[0]: .*matches none/);
    assert.deepEqual(warningsOf({ cors: ["*", "https://*.example.com", "http://localhost:3000"] }), []);
  });
});

describe("what goes to flagd as it is", () => {
  const env = (name: string, value: string) => ({ env: [{ name, value }] });

  it("must be a GOMEMLIMIT that Go starts with", () => {
    const meant = { "100Mi": "100MiB", "100MB": "100MiB", "1.5GiB": "1536MiB", "64 mib": "64MiB", "90%": "100MiB" };
    for (const [value, mend] of Object.entries(meant))
      assertRefused(env("GOMEMLIMIT", value), new RegExp(`write ${mend}`));
    for (const value of ["100MiB", "100B", "104857600", "off", ""])
      assert.deepEqual(errorsOf(env("GOMEMLIMIT", value)), []);
  });

  it("gets a warning for a sampler, which flagd ignores", () => {
    assert.match(warningsOf(env("OTEL_TRACES_SAMPLER", "traceidratio")).join(), /samples every trace/);
    assert.match(warningsOf(env("OTEL_TRACES_SAMPLER_ARG", "0.1")).join(), /samples every trace/);
    assert.deepEqual(warningsOf(env("OTEL_SERVICE_NAME", "flags")), []);
  });

  it("gets a warning for an unknown option that speaks of the image's own version", () => {
    const warningAt = (version: string) => warningsOf({ extraArgs: ["--turbo"], ...at(version) }).join();
    assert.match(warningAt("v0.13.2"), /flagd v0.13.2 has no such option/);
    assert.match(warningAt("v0.18.0"), /not known here, and flagd v0.18.0 does not start if/);
    for (const version of ["v0.13.2", "v0.18.0", "latest"]) assert.doesNotMatch(warningAt(version), /v0.16.1/);
  });
});

describe("a header's mapping", () => {
  it("is told the one spelling that an older flagd finds", () => {
    const headerToContextMappings = { "X-Org-ID": "org", "X-Plan": "plan" };
    const [warning, ...others] = warningsOf({ headerToContextMappings, image: "flagd:v0.13.2" });
    assert.match(warning!, /Write it as X-Org-Id,/);
    assert.deepEqual([others, warningsOf({ headerToContextMappings, image: "flagd:v0.13.3" })], [[], []]);
  });
});
