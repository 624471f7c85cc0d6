import * as pulumi from "@pulumi/pulumi";
import assert from "node:assert/strict";
import { createStack } from "../support";
import { buildReleases, releases } from "./release";
import { type Portable, routes, Upgrade } from "./upgrade";

const targeting = { if: [{ "==": [{ var: "tier" }, "gold"] }, "blue", null] };
const colorFlag = (key: string, defaultVariant: string) => ({
  [key]: { variants: { red: "red", green: "green", blue: "blue" }, defaultVariant, targeting },
});
// Over 20 flags, a FlagSet records its text as an input of its own.
const manyFlags = Object.fromEntries(Array.from({ length: 25 }, (_, index) => [`flag-${index}`, { value: index }]));

/** Every kind of child, each delivery, standalone sets and the CRD. `scope` is the upgrade step for a set with an id. */
const everything =
  (color: string, scope: object = { allFlagSets: true }): Portable =>
  (make) => {
    const crd = make("FeatureFlagCrd", "crd", { labels: { team: "platform" } });
    const shared = make("FlagSet", "shared", { flags: { ...manyFlags, ...colorFlag("shared", color) } });
    const switches = make(
      "FlagSet",
      "switches",
      { flags: colorFlag("switch", color), flagSetId: "switches", delivery: "live", namespace: "elsewhere" },
      { dependsOn: crd },
    );
    const exposed = { enabled: true, hosts: ["flags.example.com"], endpoints: ["evaluation", "ofrep", "sync"] };
    const parentRefs = [{ name: "edge" }];
    const args = {
      namespace: "flags",
      flags: { inline: { value: true } },
      flagSets: ["reload", "rollout", "live"].map((delivery) => ({
        name: delivery,
        delivery,
        flags: colorFlag(delivery, color),
      })),
      sources: [
        { configMap: { name: "shared", key: shared.key } },
        { featureFlag: { name: switches.name, namespace: switches.namespace } },
        { http: { url: "https://flags.example.com/flags.json", authHeader: pulumi.secret("Bearer token") } },
      ],
      ingress: { ...exposed, ...scope, controller: "traefik" },
      gatewayApiRoutes: { ...exposed, ...scope, parentRefs, grpcRoute: { hosts: ["grpc.example.com"], parentRefs } },
      dualExposure: true,
      autoscaling: { enabled: true, minReplicas: 2, maxReplicas: 4 },
      podDisruptionBudget: { enabled: true },
      networkPolicy: { enabled: true },
      serviceMonitor: { enabled: true },
      labels: { team: "platform" },
    };
    make("FlagdDeployment", "flags", args, { dependsOn: crd });
    // nginx gets two Ingresses, and a resource name that is no DNS name gets hashed ConfigMap names.
    make("FlagdDeployment", "Behind NGINX", {
      name: "behind-nginx",
      flagSets: [{ name: "app", delivery: "rollout", flags: { fixed: { value: 1 } } }],
      ingress: { ...exposed, controller: "nginx" },
    });
  };

const everyKind = [
  ...["ConfigMap", "CustomResourceDefinition", "Deployment", "FeatureFlag", "GRPCRoute", "HTTPRoute"],
  ...["HorizontalPodAutoscaler", "Ingress", "NetworkPolicy", "PodDisruptionBudget", "Role", "RoleBinding"],
  ...["Secret", "Service", "ServiceAccount", "ServiceMonitor"],
];

for (const commit of releases) {
  describe(`a stack that ${commit} rendered`, () => {
    before(buildReleases);

    for (const route of routes) {
      it(`opens whole in today's ${route}, and takes a flag change`, async () => {
        const upgrade = await Upgrade.create(commit, route, createStack);
        const { stack } = upgrade;
        const released = await upgrade.released(everything("red", {}));
        const manifests = stack.manifests();
        assert.deepEqual([...new Set(manifests.map(({ kind }) => kind))].sort(), everyKind);

        await upgrade.assertOpensWhole(everything("red"), released);
        assert.deepEqual(stack.manifests(), manifests);

        assert.deepEqual((await upgrade.today(everything("green"))).changes, [
          "replace ConfigMap flags-rollout",
          "update ConfigMapPatch flags-reload",
          "update ConfigMapPatch shared",
          "update Deployment flags",
          "update FeatureFlagPatch flags-live",
          "update FeatureFlagPatch switches",
        ]);
        const defaults = JSON.stringify(stack.manifests()).match(/(?<=defaultVariant\W+)(red|green)/g);
        assert.deepEqual(defaults, Array(5).fill("green"));
      });
    }
  });
}
