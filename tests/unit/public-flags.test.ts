import assert from "node:assert/strict";
import { Veiled } from "../../provider/core/values";
import { deliveredFlags } from "../../provider/flag-set/delivered";
import { PUBLIC_SET_ID } from "../../provider/flags/public-flags";
import { plan } from "./plans";
import { assertRefused, errorsOf, render, warningsOf } from "./support";

const [shown, hidden] = [{ value: true, public: true }, { value: true }];
const set = (name: string, flags: object, more = {}) => ({ name, flagSetId: name, flags, ...more });
const sets = (...flagSets: object[]) => ({ flags: undefined, flagSets });
const route = (more = {}) => ({ enabled: true, hosts: ["flags.example.com"], parentRefs: [{ name: "edge" }], ...more });
const ingress = (more = {}) => ({ enabled: true, hosts: ["flags.example.com"], controller: "traefik", ...more });
const teams = sets(set("web", { banner: shown, other: hidden }), set("backend", { pricing: hidden }));
const documentOf = async (args: object) => (await render(args)).find("ConfigMap", "app-web").data["flags.json"];

describe("a public flag", () => {
  it("is delivered in its own flag set and in the public one, and read back as one flag", async () => {
    const document = await documentOf(teams);
    const { flags, metadata } = JSON.parse(document);
    assert.deepEqual(
      [metadata, flags.map(({ key, metadata }: { key: string; metadata?: object }) => [key, metadata])],
      [
        { flagSetId: "web" },
        [
          ["banner", { flagSetId: PUBLIC_SET_ID }],
          ["banner", undefined],
          ["other", undefined],
        ],
      ],
    );
    assert.deepEqual(
      deliveredFlags(document).map(({ key, flagSetId, isPublic }) => [key, flagSetId, isPublic]),
      [
        ["banner", "web", true],
        ["other", "web", undefined],
      ],
    );
    assert.equal(await documentOf(sets({ name: "web", document })), document);
  });

  it("is selected by a route and by an Ingress, on paths where no client can choose", async () => {
    const selector = `flagSetId=${PUBLIC_SET_ID}`;
    const ofRoute = await render({ ...teams, gatewayApiRoutes: route({ publicFlags: true }) });
    const { rules } = ofRoute.find("HTTPRoute").spec;
    assert.deepEqual([rules.length, rules[0].matches[0].path.value], [2, "/ofrep/v1/evaluate"]);
    for (const { filters } of rules) assert.equal(filters.at(-1).requestHeaderModifier.set[0].value, selector);
    const ofIngress = await render({ ...teams, namespace: "shop", ingress: ingress({ publicFlags: true }) });
    assert.equal(ofIngress.find("Middleware").spec.headers.customRequestHeaders["Flagd-Selector"], selector);
  });

  const secret = Veiled.secret("hush");
  const undoing = { type: "RequestHeaderModifier", requestHeaderModifier: { remove: ["Flagd-Selector"] } };
  const refusals: [string, object, RegExp][] = [
    ["a text", sets(set("web", { f: { value: 1, public: "false" } }, { validation: "warn" })), /Write true or false/],
    ["a secret value", sets(set("web", { f: { value: secret, public: true } })), /flags\.f\.public: .* holds a secret/],
    ["secret metadata of its set", sets(set("web", { f: shown }, { metadata: { a: secret } })), /holds a secret/],
    ["a live set", sets(set("web", { f: shown }, { delivery: "live" })), /is public.*delivery "reload"/],
    ["an old flagd", { ...teams, image: "flagd:v0.12.9" }, /is public, which needs flagd v0.13.0/],
    ["a key that is public twice", sets(set("a", { f: shown }), set("b", { f: shown })), /public in both/],
    [
      "a private twin",
      sets(set("a", { f: shown }), set("b", { f: hidden }, { flagSetId: "a" })),
      /hidden by a private/,
    ],
    ["our id on a set", sets(set("web", { f: hidden }, { flagSetId: PUBLIC_SET_ID })), /reserved/],
    ["our id on a flag", sets(set("web", { f: { value: 1, metadata: { flagSetId: PUBLIC_SET_ID } } })), /reserved/],
    [
      "nginx",
      { ...teams, ingress: ingress({ publicFlags: true, controller: "nginx" }) },
      /^ingress.publicFlags: Only Traefik/,
    ],
    [
      "a filter",
      { ...teams, gatewayApiRoutes: route({ publicFlags: true, filters: [undoing] }) },
      /could open every set/,
    ],
    ["a second scope", { ...teams, gatewayApiRoutes: route({ publicFlags: true, flagSetId: "web" }) }, /Keep one/],
  ];
  for (const [name, args, expected] of refusals) {
    it(`is refused with ${name}`, () => {
      assertRefused(args, expected);
      assert.doesNotMatch(errorsOf(args).join(), /hush/);
    });
  }

  it("may stand beside a secret flag, and be made private as the last one", () => {
    assert.deepEqual(errorsOf(sets(set("web", { f: shown, g: { value: secret } }))), []);
    const none = { ...sets(set("web", { f: hidden })), gatewayApiRoutes: route({ publicFlags: true }) };
    assert.deepEqual(errorsOf(none), []);
    assert.match(warningsOf(none).join(), /No flag is public/);
  });

  it("is told once when it becomes public, and is breaking when it becomes private", () => {
    const guarded = (flag: object) => sets(set("web", { f: flag }, { onBreakingChange: "error" }));
    const published = plan(guarded(hidden), guarded(shown));
    assert.match(published.changes[0]!.summary, /^web: 1 flag changes, 1 becoming public\n +f +becomes public;[^\n]*$/);
    assert.deepEqual(published.findings, []);
    const withdrawn = plan(guarded(shown), guarded(hidden));
    assert.match(withdrawn.changes[0]!.summary, /^web: 1 flag changes, 1 breaking\n +f +BREAKING: becomes private/);
    assert.equal(withdrawn.findings[0]!.code, "breaking-change");
  });

  it("cannot move to an earlier set of a running flagd", () => {
    const { findings } = plan(sets(set("a", {}), set("b", { f: shown })), sets(set("a", { f: shown }), set("b", {})));
    assert.deepEqual(
      findings.map(({ severity, code }) => [severity, code]),
      [["error", "unsafe-flag-move"]],
    );
  });
});

describe("what a program does not name", () => {
  it("is not routed: sync", async () => {
    const ports = async (more: object) =>
      (await render({ ingress: ingress(more) }))
        .find("Ingress")
        .spec.rules[0].http.paths.map(
          ({ backend }: { backend: { service: { port: { number: number } } } }) => backend.service.port.number,
        );
    assert.deepEqual(await ports({}), [8013, 8013, 8013, 8016]);
    assert.deepEqual(await ports({ syncPath: "/sync" }), [8013, 8013, 8013, 8016, 8015]);
    assert.deepEqual(await ports({ syncPath: "/sync", endpoints: ["ofrep"] }), [8016]);
  });

  it("is not served: every set", () => {
    assertRefused({ ...teams, gatewayApiRoutes: route() }, /The sets have ids.*publicFlags.*flagSetId.*allFlagSets/);
    assertRefused(
      { flags: { a: shown, b: hidden }, ingress: ingress({ publicFlags: false }) },
      /Some flags are public/,
    );
    assert.deepEqual(errorsOf({ ...teams, gatewayApiRoutes: route({ allFlagSets: true }) }), []);
  });

  it("is not served: another set's flag that names the routed id", () => {
    const intruder = { pricing: { value: 1, metadata: { flagSetId: "web" } } };
    const scoped = { gatewayApiRoutes: route({ flagSetId: "web" }) };
    for (const flagSetId of ["backend", undefined]) {
      const flags = sets(set("web", {}), set("backend", intruder, { flagSetId, validation: "warn" }));
      assertRefused({ ...flags, ...scoped }, /would also serve the flag "pricing" of the set "backend"/);
    }
    assert.deepEqual(errorsOf({ flags: { ...intruder, other: hidden }, ...scoped }), []);
    const [change] = plan({ flags: { pricing: { value: 1 } } }, { flags: intruder }).changes;
    assert.match(change!.summary, /pricing +joins the flag set web/);
  });

  it("is not published: a Service", async () => {
    const balanced = { serviceType: "LoadBalancer" };
    const annotation = "service.beta.kubernetes.io/load-balancer-source-ranges";
    for (const open of [{ serviceType: "NodePort" }, balanced, { ...balanced, loadBalancerSourceRanges: ["::/0"] }]) {
      assertRefused(open, /^serviceType: flagd has no authentication/);
      assert.deepEqual(errorsOf({ ...open, allowUnauthenticated: true }), []);
    }
    assert.deepEqual(errorsOf({ ...balanced, serviceAnnotations: { [annotation]: "10.0.0.0/8" } }), []);
    const limited = await render({ ...balanced, loadBalancerSourceRanges: ["10.0.0.0/8"] });
    assert.deepEqual(limited.find("Service").spec.loadBalancerSourceRanges, ["10.0.0.0/8"]);
  });

  const beside = (other: object) => ({
    ...teams,
    gatewayApiRoutes: route({ publicFlags: true, endpoints: ["ofrep"] }),
    exposures: [{ name: "all", ...other }],
  });
  const all = { allFlagSets: true, endpoints: ["evaluation"] };

  it("is not reached through a scoped host", () => {
    for (const other of [
      { gatewayApiRoutes: route({ ...all, hosts: ["*.com"] }) },
      { gatewayApiRoutes: route({ ...all, hosts: undefined }) },
      { gatewayApiRoutes: route(all) },
      { gatewayApiRoutes: route({ flagSetId: "backend", hosts: ["*.example.com"] }) },
      { ingress: ingress({ ...all, hosts: [""] }) },
    ]) {
      assertRefused(beside(other), /This also takes flags.example.com, which gatewayApiRoutes.publicFlags keeps/);
    }
  });

  it("may be served on other hosts, or by another Gateway", () => {
    for (const more of [{ hosts: ["*.internal.example.com"] }, { hosts: undefined, parentRefs: [{ name: "inner" }] }]) {
      assert.deepEqual(errorsOf(beside({ gatewayApiRoutes: route({ ...all, ...more }) })), []);
    }
  });
});

describe("behind a load balancer", () => {
  const alb = (annotations = {}) => ({ ingress: ingress({ controller: "alb", annotations }) });

  it("ALB gets time to follow a rollout, and a shared one keeps its idle timeout", async () => {
    const attributes = "alb.ingress.kubernetes.io/load-balancer-attributes";
    const { find, container } = await render(alb());
    assert.deepEqual([find("Deployment").spec.minReadySeconds, container.lifecycle.preStop.sleep.seconds], [30, 30]);
    assert.ok(attributes in find("Ingress").metadata.annotations);
    const shared = await render(alb({ "alb.ingress.kubernetes.io/group.name": "edge" }));
    assert.ok(!(attributes in shared.find("Ingress").metadata.annotations));
  });

  it("Traefik's safeNaming gets the reference as the user spells it", async () => {
    const key = "traefik.ingress.kubernetes.io/router.middlewares";
    const chain = async (given: string) => {
      const scoped = ingress({ publicFlags: true, annotations: { [key]: given } });
      return (await render({ ...teams, namespace: "shop", ingress: scoped })).find("Ingress").metadata.annotations[key];
    };
    assert.equal(
      await chain("shop_auth@kubernetescrd,shop_app@kubernetescrd"),
      "shop_auth@kubernetescrd,shop_app@kubernetescrd",
    );
    assert.equal(await chain("shop_app@kubernetescrd,x@file"), "shop_app@kubernetescrd,x@file,shop-app@kubernetescrd");
  });
});
