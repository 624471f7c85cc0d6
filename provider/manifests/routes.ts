import type { TextMap } from "../args/metadata";
import { endpointsOf, ifEnabled, portOf, type Settings } from "../args/settings";
import type { Endpoint } from "../args/types";
import { derive, peek, type Revealed, type Value, within } from "../args/values";
import type { Child } from "./child";
import { deploymentScope, metadata, PATCH_FORCE } from "./metadata";
import { isGrpc, PATHS } from "./ports";

type Routes = NonNullable<Settings["gatewayApiRoutes"]>;
type ParentRef = Revealed<NonNullable<Routes["parentRefs"]>>[number];

const GROUP = "gateway.networking.k8s.io";

/** The operator's order of rules. */
const RULE_ORDER: Endpoint[] = ["ofrep", "evaluation", "sync"];

export function routes(settings: Settings): Child[] {
  const block = ifEnabled(settings.gatewayApiRoutes);
  if (!block) return [];
  const endpoints = RULE_ORDER.filter((endpoint) => endpointsOf(block).includes(endpoint));
  const backendRefs = (endpoint: Endpoint): object[] => [
    { group: "", kind: "Service", name: settings.name, port: portOf(settings, endpoint), weight: 1 },
  ];

  const httpRules = endpoints.map((endpoint) => ({
    matches: PATHS[endpoint].map((value) => ({ path: { type: "PathPrefix", value } })),
    backendRefs: backendRefs(endpoint),
    // Every endpoint has a stream, which a Gateway's default timeout would cut.
    timeouts: { request: "0s" },
  }));
  const httpRoute = { ...route(settings, block, "HTTPRoute", httpRules), adopt: settings.adopt };
  if (!block.grpcRoute) return [httpRoute];

  const grpcRules = endpoints.filter(isGrpc).map((endpoint) => ({
    matches: PATHS[endpoint].map((path) => ({ method: { type: "Exact", service: path.slice(1) } })),
    backendRefs: backendRefs(endpoint),
  }));
  return [httpRoute, route(settings, { ...block, ...block.grpcRoute }, "GRPCRoute", grpcRules)];
}

function route(settings: Settings, block: Routes, kind: string, rules: object[]): Child {
  const parentRefs = within(block.parentRefs, (parents = []) =>
    parents.map((parent) => within(parent, (fields) => ({ group: GROUP, kind: "Gateway", ...fields }))),
  );
  return {
    manifest: {
      apiVersion: `${GROUP}/v1`,
      kind,
      metadata: metadata(deploymentScope(settings), settings.name, {
        target: "route",
        labels: block.labels,
        annotations: block.annotations,
        suggested: { ...PATCH_FORCE, ...(peek(block.waitForAccepted) && awaitAcceptance(block)) },
      }),
      spec: { hostnames: block.hosts, parentRefs, rules },
    },
  };
}

function awaitAcceptance(block: Routes): TextMap {
  const waits: Value<string> = derive(block.parentRefs, (parents = []) =>
    JSON.stringify(parents.flatMap((parent) => ["Accepted", "ResolvedRefs"].map((type) => condition(parent, type)))),
  );
  return { "pulumi.com/waitFor": waits, "pulumi.com/timeoutSeconds": "90" };
}

/** A route has its conditions once for each parent, and they count only if they are about the spec just applied. */
function condition(parent: ParentRef, type: string): string {
  const sameParent = (["name", "namespace", "sectionName", "port"] as const)
    .filter((field) => parent[field] !== undefined)
    .map((field) => `@.parentRef.${field}==${JSON.stringify(parent[field])}`)
    // The provider's parser takes no blanks around a second `&&`.
    .join("&&");
  const current = `@.type=="${type}" && @.observedGeneration==$.metadata.generation`;
  return `jsonpath={.status.parents[?(${sameParent})].conditions[?(${current})].status}=True`;
}
