import {
  type EngineEvent,
  LocalWorkspace,
  PulumiCommand,
  type PulumiFn,
  Stack,
  type UpOptions,
} from "@pulumi/pulumi/automation";
import { execFile } from "node:child_process";
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve, sep } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { parse } from "yaml";
import { checkout, ensureTools, type ToolName } from "../../tools/toolchain";
import { providerVersion } from "./provider-version";
import { Run, RunFailure, type Untyped } from "./run";

/** An inline program. What it returns becomes the stack's outputs. */
export type Program = () => unknown;

export interface StackOptions {
  /** The first inline program. `up` and `preview` can replace it. */
  program?: Program;
  /**
   * A project to run instead: absolute, or from the checkout (`examples/ingress`). One in the checkout is run from a
   * git-ignored copy at the same depth, so `pulumi-flagd` and `../../` resolve as they do in place.
   */
  folder?: string;
  /** Stack configuration. Objects and lists are passed as JSON. */
  config?: Record<string, unknown>;
  /** Deploy to this cluster. Without it, the default Kubernetes provider renders manifests. */
  cluster?: { kubeconfig: string; namespace?: string };
  /** More programs for PATH, such as `pulumi-language-yaml`. A folder always gets the Node language host. */
  tools?: ToolName[];
  /** Folders to put first on PATH, such as one that holds `pulumi-resource-flagd`. */
  path?: string[];
  env?: Record<string, string>;
  /** The project of an inline program. Its URNs start `urn:pulumi:test::<project>::`. @default "test" */
  project?: string;
}

let command: Promise<PulumiCommand> | undefined;

const scratchFolders: string[] = [];
process.on("exit", () => scratchFolders.forEach((folder) => rmSync(folder, { recursive: true, force: true })));

/** A new folder that is removed when the tests end. */
export function scratchFolder(parent = tmpdir()): string {
  mkdirSync(parent, { recursive: true });
  const folder = mkdtempSync(join(parent, "pulumi-flagd-"));
  scratchFolders.push(folder);
  return folder;
}

/**
 * An environment in which `pulumi` runs with a home and a file backend of its own under `scratch`, sees no cluster,
 * and downloads nothing. For tests that call the CLI themselves.
 */
export async function pulumiEnvironment(scratch: string, tools: ToolName[] = []): Promise<Record<string, string>> {
  const { env } = await ensureTools(["pulumi", "pulumi-resource-kubernetes", ...tools]);
  mkdirSync(join(scratch, "state"), { recursive: true });
  return {
    ...(env as Record<string, string>),
    PULUMI_HOME: join(scratch, "home"),
    PULUMI_BACKEND_URL: `file://${join(scratch, "state")}`,
    PULUMI_CONFIG_PASSPHRASE: "test",
    PULUMI_SKIP_UPDATE_CHECK: "true",
    PULUMI_DISABLE_AUTOMATIC_PLUGIN_ACQUISITION: "true",
    PULUMI_DIY_BACKEND_DISABLE_CHECKPOINT_BACKUPS: "true",
    // `npm run typecheck` does that once for all programs.
    PULUMI_NODEJS_TRANSPILE_ONLY: "true",
    KUBECONFIG: join(scratch, "no-kubeconfig"),
    // Stops the Kubernetes client from finding the cluster that the tests may themselves run in.
    KUBERNETES_SERVICE_HOST: "",
    // These processes are short-lived, and spend much of their life collecting garbage otherwise.
    GOGC: "400",
    ...(tools.includes("pulumi-language-yaml") && {
      NODE_OPTIONS: `--import=${pathToFileURL(join(__dirname, "schema-references.mjs")).href}`,
      TEST_KUBERNETES_VERSION: await providerVersion(),
    }),
  };
}

/**
 * A stack named `test` on the real engine, with state of its own. Several may run side by side.
 *
 * ```ts
 * const stack = await createStack();
 * await stack.up(() => void new FlagdDeployment("flagd", { flags }));
 * assert.equal(stack.manifest("Deployment").spec.replicas, 1);
 * const run = await stack.preview(() => void new FlagdDeployment("flagd", { flags, replicas: 2 }));
 * assert.deepEqual(run.changes, ["update Deployment flagd"]);
 * ```
 */
export async function createStack(options: StackOptions = {}): Promise<TestStack> {
  const scratch = scratchFolder();
  const hosts: ToolName[] = options.folder ? ["pulumi-language-nodejs"] : [];
  const env = await pulumiEnvironment(scratch, [...hosts, ...(options.tools ?? [])]);
  // The Automation API looks for `pulumi` on this process's own PATH.
  process.env.PATH = env.PATH;
  const envVars = {
    ...env,
    PATH: [...(options.path ?? []), env.PATH].join(delimiter),
    ...(options.cluster && { KUBECONFIG: options.cluster.kubeconfig }),
    ...options.env,
  };

  const workspace = options.folder
    ? { workDir: projectFolder(options.folder) }
    : { workDir: scratch, projectSettings: { name: options.project ?? "test", runtime: "nodejs" as const } };
  const pulumiCommand = await (command ??= PulumiCommand.get());
  const stack = await Stack.create("test", await LocalWorkspace.create({ ...workspace, envVars, pulumiCommand }));
  spareCommands(stack);
  const testStack = new TestStack(stack, scratch, envVars, options.program);
  await testStack.configure({
    ...(options.cluster
      ? { "kubernetes:namespace": options.cluster.namespace ?? "default" }
      : { "kubernetes:renderYamlToDirectory": testStack.renderFolder }),
    ...options.config,
  });
  return testStack;
}

/** After an update the Automation API starts the CLI three more times: for the history, and twice for the outputs. */
function spareCommands(stack: Stack): void {
  const { workDir, envVars } = stack.workspace as LocalWorkspace;
  stack.info = async () => undefined;
  stack.outputs = async () => {
    const args = ["stack", "output", "--json", "--show-secrets", "--stack", "test"];
    const { stdout } = await promisify(execFile)("pulumi", args, { cwd: workDir, env: envVars, maxBuffer: 2 ** 28 });
    return Object.fromEntries(
      Object.entries(JSON.parse(stdout)).map(([name, value]) => [name, { value, secret: true }]),
    );
  };
}

function projectFolder(folder: string): string {
  const source = resolve(checkout, folder);
  if (!source.startsWith(checkout + sep)) return source;
  const copy = scratchFolder(join(checkout, ".local"));
  cpSync(source, copy, { recursive: true });
  return copy;
}

type UpdateOptions = Pick<
  UpOptions,
  "refresh" | "diff" | "target" | "targetDependents" | "exclude" | "continueOnError"
>;

interface Listeners {
  onEvent: (event: EngineEvent) => void;
  onOutput: (text: string) => void;
  onError: (text: string) => void;
  color: "never";
}

export class TestStack {
  constructor(
    /** The Automation API's stack, for whatever this class lacks. */
    readonly automation: Stack,
    /** Holds the state, under `state/`. */
    readonly scratch: string,
    /** The environment that Pulumi runs in. */
    readonly env: Record<string, string>,
    private program?: Program,
  ) {}

  /** Where the default provider renders. A provider of the program's own may use it too. */
  get renderFolder(): string {
    return join(this.scratch, "rendered");
  }

  /** Sets configuration; `undefined` removes a key. */
  async configure(config: Record<string, unknown>): Promise<void> {
    const entries = Object.entries(config);
    const given = entries
      .filter(([, value]) => value !== undefined)
      .map(([key, value]) => [key, { value: typeof value === "string" ? value : JSON.stringify(value) }]);
    const removed = entries.filter(([, value]) => value === undefined).map(([key]) => key);
    if (given.length > 0) await this.automation.setAllConfig(Object.fromEntries(given));
    if (removed.length > 0) await this.automation.removeAllConfig(removed);
  }

  /** `pulumi up`, without a preview. The program, if given, stays for later calls. Throws a `RunFailure`. */
  up(program?: Program, options: UpdateOptions = {}): Promise<Run> {
    this.program = program ?? this.program;
    return this.observe(async (listeners, run) => {
      const { outputs } = await this.automation.up({ ...listeners, ...options, program: inline(this.program) });
      run.outputs = Object.fromEntries(Object.entries(outputs).map(([name, { value }]) => [name, value]));
    });
  }

  /** `pulumi preview` of the given program, which does not stay, or else of the last one. */
  preview(program = this.program, options: UpdateOptions = {}): Promise<Run> {
    return this.observe((listeners) => this.automation.preview({ ...listeners, ...options, program: inline(program) }));
  }

  refresh(): Promise<Run> {
    return this.observe((listeners) => this.automation.refresh(listeners));
  }

  destroy(): Promise<Run> {
    return this.observe((listeners) => this.automation.destroy(listeners));
  }

  /** Every rendered object, in the order of the files' names. */
  manifests(): Untyped[] {
    if (!existsSync(this.renderFolder)) return [];
    return readdirSync(this.renderFolder, { recursive: true, encoding: "utf8" })
      .filter((file) => file.endsWith(".yaml"))
      .sort()
      .map((file) => parse(readFileSync(join(this.renderFolder, file), "utf8")));
  }

  /** The one rendered object of that kind, and name if given. */
  manifest(kind: string, name?: string): Untyped {
    const all = this.manifests();
    const found = all.filter((object) => object.kind === kind && (!name || object.metadata.name === name));
    if (found.length === 1) return found[0];
    const rendered = all.map((object) => `${object.kind} ${object.metadata.name}`).join(", ");
    throw new Error(`Expected one ${kind} ${name ?? ""}, found ${found.length} among: ${rendered}`);
  }

  /** The resources in the state as it is stored, so with secrets encrypted: `urn`, `type`, `parent`, `inputs`… */
  async state(): Promise<Untyped[]> {
    // The Automation API's export reveals secrets, which would hide a leak.
    const options = { cwd: this.automation.workspace.workDir, env: this.env, maxBuffer: 2 ** 28 };
    const { stdout } = await promisify(execFile)("pulumi", ["stack", "export", "--stack", "test"], options);
    return JSON.parse(stdout).deployment.resources ?? [];
  }

  private async observe(action: (listeners: Listeners, run: Run) => Promise<unknown>): Promise<Run> {
    const run = new Run();
    const print = (text: string) => void (run.text += text);
    try {
      await action({ onEvent: (event) => run.record(event), onOutput: print, onError: print, color: "never" }, run);
    } catch (error) {
      throw new RunFailure(run.text || String(error), run);
    }
    return run;
  }
}

function inline(program?: Program): PulumiFn | undefined {
  return program && (async () => (await program()) as Record<string, unknown> | undefined);
}
