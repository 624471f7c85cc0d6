// The Pulumi program of every side. It is JavaScript, so that no side pays for a TypeScript compiler.
const { readFileSync } = require("node:fs");
const { env } = require("node:process");

const { side, deployments, objects } = JSON.parse(readFileSync(env.BENCH_PLAN, "utf8"));

if (side === "library") {
  const { FlagdDeployment } = require("pulumi-flagd");
  for (const args of deployments) new FlagdDeployment(args.name, args);
} else if (side === "plugin") {
  // What a generated SDK does.
  const { ComponentResource } = require("@pulumi/pulumi");
  for (const args of deployments) new ComponentResource("flagd:index:FlagdDeployment", args.name, args, {}, true);
} else {
  const { apps, core } = require("@pulumi/kubernetes");
  const classes = { Deployment: apps.v1.Deployment, Service: core.v1.Service, ConfigMap: core.v1.ConfigMap };
  for (const object of objects) new classes[object.kind](object.metadata.name, object);
}
