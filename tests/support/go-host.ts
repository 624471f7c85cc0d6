/**
 * Stands in for `pulumi-language-go`, which cannot be built from Go modules. It does what that host does for a
 * prebuilt binary: it starts it with the engine's addresses in its environment.
 *
 * Arguments: the binary, then those that Pulumi gives a host, of which the last is the engine's address.
 */
import * as grpc from "@grpc/grpc-js";
import { spawn } from "node:child_process";
import { LanguageRuntimeService } from "@pulumi/pulumi/proto/language_grpc_pb";
import { GetRequiredPluginsResponse, type RunRequest, RunResponse } from "@pulumi/pulumi/proto/language_pb";
import { PluginInfo } from "@pulumi/pulumi/proto/plugin_pb";

type Reply = grpc.sendUnaryData<unknown>;

function run({ request }: { request: RunRequest }, reply: Reply) {
  const env = {
    ...process.env,
    PULUMI_ENGINE: process.argv.at(-1),
    PULUMI_MONITOR: request.getMonitorAddress(),
    PULUMI_PROJECT: request.getProject(),
    PULUMI_STACK: request.getStack(),
    PULUMI_DRY_RUN: String(request.getDryrun()),
    PULUMI_CONFIG: JSON.stringify(Object.fromEntries(request.getConfigMap().toArray())),
  };
  spawn(process.argv[2]!, { env, stdio: "inherit" }).on("exit", (code) =>
    reply(null, new RunResponse().setError(code === 0 ? "" : `The program ended with code ${code}.`)),
  );
}

const server = new grpc.Server();
server.addService(LanguageRuntimeService, {
  getPluginInfo: (_call: unknown, reply: Reply) => reply(null, new PluginInfo()),
  getRequiredPlugins: (_call: unknown, reply: Reply) => reply(null, new GetRequiredPluginsResponse()),
  run,
});
server.bindAsync("127.0.0.1:0", grpc.ServerCredentials.createInsecure(), (error, port) => {
  if (error) throw error;
  process.stdout.write(`${port}\n`);
});
