import { FlagdProvider } from "@openfeature/flagd-provider";
import { OpenFeature } from "@openfeature/server-sdk";
import assert from "node:assert/strict";
import { type ChildProcess, spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { cacheDirectory, findProgram } from "../../tools/toolchain";
import { testedFlagdVersion } from "../../tools/toolchain/programs";
import { eventually } from "../cluster/harness/wait";
import type { Untyped } from "../support";
import { succeed } from "../support/plugin";
import { Repository } from "../support/repository";
import { skipping } from "../support/skipping";
import { render } from "../unit/support";

/** The last release that splits users as the tested flagd does. */
const PYTHON_PROVIDER = "openfeature-provider-flagd==0.5.2";

const DEFAULTS = {
  "new-checkout": false,
  "gift-wrap": false,
  "max-cart-items": 0,
  "banner-color": "",
  "pricing-page": "",
  launched: false,
  "by-environment": "",
};

/** A caller's own `environment` must lose to the deployment's. */
const contexts = Array.from({ length: 24 }, (_, index) => ({
  targetingKey: `user-${index}`,
  ...(index % 6 === 0 && { email: "a@example.com" }),
  ...(index % 6 === 1 && { email: "a@example.org", environment: "staging" }),
}));
const questions = Object.entries(DEFAULTS).flatMap(([flag, fallback]) =>
  contexts.map((context) => [flag, fallback, context] as const),
);

const lacking = (program: string) => (findProgram(program) ? undefined : `${program} is not on PATH`);

skipping(describe, lacking("flagd"))("what build writes answers as the deployed environment does", () => {
  const running: ChildProcess[] = [];
  const expected: Record<string, unknown[]> = {};
  let repository: Repository;
  const build = (environment: string, ...args: string[]) =>
    assert.equal(repository.run(["build", "--env", environment, "--out", `${environment}.json`, ...args]).status, 0);

  /** Starts flagd on these files, and gives the way to ask it every question. */
  async function startFlagd(files: string[], env: Record<string, string> = {}): Promise<() => Promise<unknown[]>> {
    const servers = ["port", "management-port", "sync-port", "ofrep-port"].map((name) => ({
      name,
      server: createServer().listen(0),
    }));
    const ports = servers.map(({ name, server }) => [`--${name}`, `${(server.address() as AddressInfo).port}`]);
    await Promise.all(servers.map(({ server }) => new Promise((resolve) => server.close(resolve))));
    const sources = files.flatMap((file) => ["--uri", `file:${repository.path(file)}`]);
    running.push(
      spawn(findProgram("flagd")!, ["start", ...ports.flat(), ...sources], {
        env: { HOME: repository.folder, ...env },
        stdio: "ignore",
      }),
    );

    const ask = async ([flag, , context]: (typeof questions)[number]) => {
      const request = {
        method: "POST",
        headers: { "content-type": "application/json" },
        body: JSON.stringify({ context }),
      };
      const response = await fetch(`http://127.0.0.1:${ports[3]![1]}/ofrep/v1/evaluate/flags/${flag}`, request);
      assert.equal(response.status, 200);
      return ((await response.json()) as Untyped).value;
    };
    const askAll = async () => {
      const answers = [];
      for (const question of questions) answers.push(await ask(question));
      return answers;
    };
    await eventually("flagd", askAll, 60);
    return askAll;
  }

  before(async () => {
    repository = Repository.ofExample("teams").edit(
      "pulumi-flagd.yaml",
      "usedBy:",
      `flagdVersion: v${testedFlagdVersion}\nusedBy:`,
    );
    const flags = {
      launched: {
        value: false,
        rollout: {
          variant: "on",
          steps: [
            { at: "2020-01-01", percent: 40 },
            { at: "2999-01-01", percent: 100 },
          ],
        },
      },
      "by-environment": {
        state: "ENABLED",
        variants: { staging: "s", production: "p" },
        defaultVariant: "staging",
        targeting: { var: "environment" },
      },
    };
    repository.write({ "flags/growth/more.yaml": { flags } });
    for (const environment of ["staging", "production"]) {
      const image = `ghcr.io/open-feature/flagd:v${testedFlagdVersion}`;
      const { all, container } = await render({ flags: undefined, project: repository.folder, environment, image });
      const maps = all.filter(({ kind }) => kind === "ConfigMap");
      const files = Object.fromEntries(
        maps.map(({ metadata, data }) => [`${environment}/${metadata.name}.json`, data["flags.json"]]),
      );
      repository.write(files);
      const { name, value } = container.env.find((variable: Untyped) => variable.name === "FLAGD_CONTEXT_VALUE");
      expected[environment] = await (await startFlagd(Object.keys(files), { [name]: value }))();
      build(environment);
    }
    assert.notDeepEqual(expected.staging, expected.production);
  });
  after(async () => {
    for (const flagd of running) flagd.kill("SIGKILL");
    await OpenFeature.clearProviders();
  });

  it("on flagd, which follows the file as it is replaced", async () => {
    repository.write({ "laptop.json": repository.read("production.json") });
    const askAll = await startFlagd(["laptop.json"]);
    assert.deepEqual(await askAll(), expected.production);
    for (const environment of ["staging", "production"]) {
      build(environment, "--out", "laptop.json");
      await eventually(environment, async () => (assert.deepEqual(await askAll(), expected[environment]), true), 60);
    }
  });

  it("in the Node provider's file mode", async () => {
    for (const [environment, answers] of Object.entries(expected)) {
      const offlineFlagSourcePath = repository.path(`${environment}.json`);
      await OpenFeature.setProviderAndWait(
        environment,
        new FlagdProvider({ resolverType: "in-process", offlineFlagSourcePath }),
      );
      const client = OpenFeature.getClient(environment);
      const details = questions.map(([flag, fallback, context]) =>
        typeof fallback === "boolean"
          ? client.getBooleanDetails(flag, fallback, context)
          : typeof fallback === "number"
            ? client.getNumberDetails(flag, fallback, context)
            : client.getStringDetails(flag, fallback, context),
      );
      assert.deepEqual(
        (await Promise.all(details)).map(({ errorCode, value }) => errorCode ?? value),
        answers,
      );
    }
  });

  skipping(it, lacking("python3"))("in the Python provider's file mode", async () => {
    const venv = join(cacheDirectory(), "venv-provider");
    if (!existsSync(join(venv, "bin/pip"))) await succeed(__dirname, ["python3", "-m", "venv", venv]);
    await succeed(__dirname, [join(venv, "bin/pip"), "install", "--no-compile", PYTHON_PROVIDER]);
    for (const [environment, answers] of Object.entries(expected)) {
      const words = ["file-mode.py", repository.path(`${environment}.json`), JSON.stringify(questions)];
      assert.deepEqual(JSON.parse(await succeed(__dirname, [join(venv, "bin/python"), ...words])), answers);
    }
  });
});
