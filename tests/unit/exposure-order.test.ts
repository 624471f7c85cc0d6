import assert from "node:assert/strict";
import fc from "fast-check";
import { planUpdate } from "../../provider/flag-set/plan";
import { described, plan, recorded } from "./plans";

const on = { value: true };
const set = (name: string, flags: object) => ({ name, flagSetId: name, flags });
const [web, backend] = [set("web", { banner: on }), set("backend", { pricing: on })];
const block = { enabled: true, hosts: ["flags.example.com"] };
const route = (more: object) => ({ gatewayApiRoutes: { ...block, parentRefs: [{ name: "edge" }], ...more } });
const ingress = (more: object) => ({ ingress: { ...block, controller: "traefik", ...more } });
const [all, scoped] = [{ allFlagSets: true }, { flagSetId: "web" }];
const grown = set("web", { banner: on, hush: { ...on } });
const key = { filters: [{ type: "ExtensionRef", extensionRef: { group: "a", kind: "B", name: "key" } }] };
const balanced = (...ranges: string[]) => ({ serviceType: "LoadBalancer", loadBalancerSourceRanges: ranges });
const open = { serviceType: "NodePort", allowUnauthenticated: true };

function outcome({ first, reloaded, findings }: ReturnType<typeof plan>): string {
  if (findings.length > 0) return findings.map(({ message }) => message).join("\n");
  return first.length > 0 ? `${first.join()} first` : reloaded ? `last, after [${reloaded}]` : "last";
}

describe("the order of an exposure and the flags", () => {
  type Program = [flagSets: object[], exposure: object];
  const cases: [string, Program, Program, string | RegExp][] = [
    ["a route is scoped beside a new set", [[web], route(all)], [[web, backend], route(scoped)], "HTTPRoute app first"],
    ["so is an Ingress", [[web], ingress(all)], [[web, backend], ingress(scoped)], "Ingress app first"],
    ["a key is asked for", [[web], route(all)], [[grown], route({ ...all, ...key })], "HTTPRoute app first"],
    ["a Service is closed", [[web], open], [[web, backend], {}], "Service app first"],
    [
      "a source is added",
      [[web], route(all)],
      [[web], { ...route(scoped), sources: [{ grpc: { target: "inner:8015" } }] }],
      "HTTPRoute app first",
    ],
    ["nothing is added", [[web, backend], route(all)], [[web, backend], route(scoped)], "last"],
    [
      "a set's flags become public, with no gap",
      [[web], route(scoped)],
      [[set("web", { banner: { ...on, public: true } })], route({ publicFlags: true })],
      "last",
    ],
    [
      "a LoadBalancer gets one more range",
      [[web], balanced("10.0.0.0/8")],
      [[grown], balanced("10.0.0.0/8", "192.0.2.0/24")],
      "last",
    ],
    [
      "a flag goes as an Ingress becomes a route",
      [[grown], ingress(all)],
      [[web], route(all)],
      "last, after [reload/shop/app-web]",
    ],
    ["a set is renamed as its route goes", [[web], route(all)], [[{ ...web, name: "site" }], {}], "last"],
    ["an Ingress becomes a route", [[web], ingress(all)], [[grown], route(all)], "last"],
    ["an edit goes with a removal", [[web], route(all)], [[set("web", { banner: { value: false } })], {}], "last"],
    ["a set goes as the route widens", [[web, backend], route(scoped)], [[web], route(all)], "last, after []"],
    ["a flag goes as a route comes", [[grown], {}], [[web], route(scoped)], "last, after [reload/shop/app-web]"],
    [
      "a route is removed beside a new set",
      [[web], route(all)],
      [[web, backend], {}],
      /^HTTPRoute app would serve "pricing" until the end .* first remove the exposure, and then add the flags/,
    ],
    [
      "a scoped route replaces an open Ingress",
      [[web], ingress(all)],
      [[web, backend], route(scoped)],
      /^Ingress app would serve "pricing"/,
    ],
    [
      "two sets swap",
      [[web, set("backend", { pricing: on, old: on })], route(scoped)],
      [[grown, backend], route({ flagSetId: "backend" })],
      /"old".*"hush".* in either order/,
    ],
    ["the main Service opens as a flag goes", [[grown], {}], [[web], open], /^Service app would serve "hush"/],
    [
      "the old pods know no selector",
      [[web], { ...route(all), image: "flagd:v0.12.9" }],
      [[web, backend], route(scoped)],
      /first upgrade flagd and change the exposure/,
    ],
    [
      "a sync stream outlives the scope",
      [[web, set("backend", {})], route({ ...all, endpoints: ["sync"] })],
      [[web, backend], route({ ...scoped, endpoints: ["sync"] })],
      /sync streams that are already open.*kubectl rollout restart deployment\/app/,
    ],
    [
      "an Ingress gets another host and another set",
      [[web, backend], ingress(scoped)],
      [[web, backend], ingress({ flagSetId: "backend", hosts: ["inner.example.com"] })],
      /its Middleware changes before it does/,
    ],
  ];
  const argsOf = ([flagSets, exposure]: Program) => ({ flagSets, ...exposure });
  for (const [name, before, after, expected] of cases) {
    it(`where ${name}`, () => {
      const found = outcome(plan(argsOf(before), argsOf(after)));
      if (typeof expected === "string") assert.equal(found, expected);
      else assert.match(found, expected);
    });
  }

  it("lets an earlier update's removals reach the pods before any caller sees more", () => {
    const widens = (before: object, after: object) =>
      plan({ flagSets: [web], ...before }, { flagSets: [web], ...after }).widens ?? false;
    const elsewhere = route({ ...all, hosts: ["other.example.com"] });
    assert.deepEqual(
      [widens({}, route(all)), widens(route(scoped), route(all)), widens(route(all), elsewhere)],
      [true, true, true],
    );
    assert.deepEqual([widens(route(all), route(scoped)), widens(route(all), {})], [false, false]);
  });

  it("follows the cluster, or else fears the worst, where the record does not tell", () => {
    const previous = { ...recorded({ flagSets: [web] }), exposed: undefined, isStale: true };
    const next = described({ flagSets: [web, backend], ...route(scoped) });
    const seeing = (exposure?: object) => {
      const entrances = exposure && described({ flagSets: [web], ...exposure }).exposed!.entrances;
      return outcome(planUpdate(previous, next, { objects: new Map(), entrances }));
    };
    assert.deepEqual([route(all), route(scoped), undefined].map(seeing), [
      "HTTPRoute app first",
      "last",
      "HTTPRoute app first",
    ]);
  });

  it("shows a host, at every point of any update, only flags that one of the two programs shows it", () => {
    const flags = fc.dictionary(fc.constantFrom("a", "b"), fc.boolean());
    const scope = fc.constantFrom("none", "all", "public", "web", "backend");
    const program = fc.record({ web: flags, backend: flags, scope, kind: fc.constantFrom("Ingress", "HTTPRoute") });
    type Drawn = typeof program extends fc.Arbitrary<infer T> ? T : never;
    const names = ["web", "backend"] as const;
    const args = (drawn: Drawn) => ({
      flagSets: names.map((name) =>
        set(
          name,
          Object.fromEntries(
            Object.entries(drawn[name]).map(([key, isPublic]) => [name + key, { ...on, public: isPublic }]),
          ),
        ),
      ),
      ...(drawn.scope !== "none" &&
        (drawn.kind === "Ingress" ? ingress : route)(
          drawn.scope === "all" ? all : drawn.scope === "public" ? { publicFlags: true } : { flagSetId: drawn.scope },
        )),
    });
    const visible = ({ scope }: Drawn, held: Drawn) =>
      names.flatMap((name) =>
        Object.entries(held[name]).flatMap(([key, isPublic]) =>
          scope === "all" || scope === name || (scope === "public" && isPublic) ? name + key : [],
        ),
      );
    const seen = new Set<string>();
    fc.assert(
      fc.property(program, program, (old, updated) => {
        const { first, reloaded, findings } = plan(args(old), args(updated));
        const allowed = [...visible(old, old), ...visible(updated, updated)];
        const isSafe = (exposure: Drawn, held: Drawn) => visible(exposure, held).every((key) => allowed.includes(key));
        const isOneObject = old.kind === updated.kind && updated.scope !== "none";
        const way = findings.length > 0 ? "refused" : first.length > 0 ? "first" : reloaded ? "waits" : "last";
        seen.add(way);
        if (way === "refused") return !isSafe(old, updated) && !(isOneObject && isSafe(updated, old));
        if (way === "first") return isOneObject && isSafe(updated, old);
        return isSafe(old, updated) && (way === "waits" || isSafe(updated, old));
      }),
      { seed: 23, numRuns: 600 },
    );
    assert.equal(seen.size, 4);
  });
});
