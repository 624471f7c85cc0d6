import assert from "node:assert/strict";
import { once } from "node:events";
import { copyFileSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { basename, join } from "node:path";
import { version } from "../../package.json";
import { findProgram } from "../../tools/toolchain";
import { checkout, createStack, scratchFolder } from "../support";
import { cloneForStart, runIn } from "../support/clone";
import { succeed } from "../support/plugin";

const archive = (os: string, arch: string) => `pulumi-resource-flagd-v${version}-${os}-${arch}.tar.gz`;
const ownArchive = archive(process.platform, process.arch === "x64" ? "amd64" : process.arch);
const wheel = `pulumi_flagd-${version}-py3-none-any.whl`;

describe("npm run package", function () {
  this.timeout(1_200_000);

  let release: string;
  const requested: string[] = [];
  const server = createServer(({ url }, response) => {
    const file = join(release, basename(url!));
    requested.push(basename(file));
    // Pulumi refuses a download that has no Content-Length.
    if (existsSync(file)) response.end(readFileSync(file));
    else response.writeHead(404).end();
  });

  before(async () => {
    await once(server.listen(0, "127.0.0.1"), "listening");
    const clone = cloneForStart("provider/schema.json", "sdk", "LICENSE");
    // dist/ is compiled already.
    await succeed(clone, ["npm", "pkg", "delete", "scripts.prepare"]);
    const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
    await succeed(clone, ["npm", "run", "package", "--", "--download-url", url]);
    release = join(clone, "release");
  });
  after(() => server.close().closeAllConnections());

  it("writes the library, the SDKs and the plugin for each platform, with their checksums", async () => {
    const packages = [`pulumi-flagd-${version}.tgz`, `pulumi-flagd-sdk-${version}.tgz`, wheel];
    const java = [`flagd-${version}.jar`, `flagd-${version}.pom`];
    const plugins = ["darwin", "linux", "windows"].flatMap((os) => [archive(os, "amd64"), archive(os, "arm64")]);
    const checked = (await succeed(release, ["sha256sum", "--check", "checksums.txt"])).split(": OK\n");
    assert.deepEqual(
      checked.filter((file) => file && !file.endsWith(".nupkg")).sort(),
      [...packages, ...java, ...plugins].sort(),
    );
  });

  it("gives a Python SDK whose program makes Pulumi fetch the plugin", async () => {
    assert.equal(findProgram("pulumi-resource-flagd"), undefined);
    const folder = scratchFolder();
    for (const file of ["Pulumi.yaml", "__main__.py"])
      copyFileSync(join(checkout, "examples/python", file), join(folder, file));
    await succeed(folder, ["python3", "-m", "venv", "venv"]);
    await succeed(folder, ["venv/bin/pip", "install", "--no-compile", join(release, wheel)]);
    const stack = await createStack({
      folder,
      tools: ["pulumi-language-python"],
      path: [join(folder, "venv/bin")],
      env: { PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "false" },
    });
    assert.deepEqual((await stack.up()).outputs.urls, ["https://flags.example.com"]);
    assert.match(stack.manifest("ConfigMap", "checkout").data["flags.json"], /express-checkout/);
    assert.deepEqual(requested, [ownArchive]);
    assert.ok(
      !readdirSync(join(stack.env.PULUMI_HOME!, `plugins/resource-flagd-v${version}`)).includes("node_modules"),
    );

    // The bundle also holds what is loaded only on demand: YAML, and the comparison.
    const program = readFileSync(join(folder, "__main__.py"), "utf8");
    writeFileSync(
      join(folder, "more.yaml"),
      "flags: { yaml: { state: ENABLED, variants: { a: 1 }, defaultVariant: a } }",
    );
    const changed = program.replace('{"value": False}', '{"value": True}');
    writeFileSync(join(folder, "__main__.py"), `${changed}\nflagd.FlagSet("more", file="more.yaml")\n`);
    assert.match((await stack.up()).text, /dark-mode +all users go off -> on/);
    assert.match(stack.manifest("ConfigMap", "more").data["flags.json"], /"yaml"/);
  });

  it("gives a plugin that credits what it bundles, and says in one line that it needs Node", async () => {
    const folder = scratchFolder();
    await succeed(folder, ["tar", "-xzf", join(release, ownArchive)]);
    assert.match(readFileSync(join(folder, "THIRD-PARTY-LICENSES"), "utf8"), /^== js-yaml .*\n\n.*MIT/m);
    const { code, all } = await runIn(folder, [join(folder, "pulumi-resource-flagd")], { PATH: folder });
    assert.equal(code, 1);
    assert.match(all, /^The flagd plugin needs Node\.js 20 or later on PATH\..*\n$/);
  });
});
