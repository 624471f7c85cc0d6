import * as k8s from "@pulumi/kubernetes";
import { booleanFlag, FlagdDeployment, FlagSet, flagdSidecar } from "pulumi-flagd";

const flags = new FlagSet("shop-flags", { flags: { "new-checkout": booleanFlag(false) } });
const sources = [{ configMap: { name: flags.name, key: flags.key } }];

function app(name: string, pod: k8s.types.input.core.v1.PodSpec): k8s.apps.v1.Deployment {
  const labels = { app: name };
  return new k8s.apps.v1.Deployment(name, {
    metadata: { name },
    spec: { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: pod } },
  });
}

// In place of the annotation openfeature.dev/featureflagsource: flagd runs in the app's own pod.
const sidecar = flagdSidecar({ sources, appPorts: [8080] });
app("checkout", {
  initContainers: [sidecar.container],
  containers: [{ name: "app", image: "example.com/checkout:1.0", ports: [{ containerPort: 8080 }], env: sidecar.env }],
  volumes: sidecar.volumes,
});

// In place of an InProcessConfiguration: the app's provider syncs the rules from a shared flagd, and evaluates them.
const flagd = new FlagdDeployment("feature-flags", { sources });
const env = flagd.inProcessEnv.apply((all) => Object.entries(all).map(([name, value]) => ({ name, value })));
app("search", { containers: [{ name: "app", image: "example.com/search:1.0", env }] });
