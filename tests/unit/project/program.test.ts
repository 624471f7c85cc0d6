import assert from "node:assert/strict";
import { formatFinding } from "../../../provider/base/finding";
import { checkDeployment } from "../../../provider/children/check";
import { checkWithFeatureFlagSource } from "../../../provider/children/feature-flag-source/check";
import { peek, Veiled } from "../../../provider/core/values";
import type { CheckedFlagSet } from "../../../provider/flag-set/check";
import { checkFlagSetArguments } from "../../../provider/project/program";
import type { Repository } from "../../support/repository";
import { deliver } from "../flags/support";
import { render } from "../support";
import { codes, needs, pay, PROJECT, project, rollout } from "./support";

const held = project(pay({ ...rollout(50), environments: { production: { rollout: { percent: 10 } } } }));
const given = (repository: Repository, resourceName: string, args: object, stack: string, defaults = {}) => ({
  resourceName,
  args: { project: repository.path("pulumi-flagd.yaml"), ...args },
  defaults,
  stack,
});
const deployment = (args: object = {}, stack = "production", repository = held) =>
  checkDeployment(given(repository, "app", args, stack));
const textOf = (set: CheckedFlagSet | undefined) => peek(set!.content)!.text;
const shopWith = (fields: object) => deliver({ flagSetId: "shop", flags: { pay: { value: false, ...fields } } });
const image = (tag: string) => `ghcr.io/open-feature/flagd:${tag}`;

describe("a deployment of a project", () => {
  it("serves the environment of the stack's name, or the one that it names", () => {
    assert.equal(textOf(deployment().value.sets[0]), shopWith(rollout(10)));
    assert.equal(textOf(deployment({}, "staging").value.sets[0]), shopWith(rollout(50)));
    assert.equal(textOf(deployment({ environment: "production" }, "dev").value.sets[0]), shopWith(rollout(10)));
    assert.deepEqual(deployment().findings, []);
  });

  it("makes the objects of the same sets and contextValues as arguments", async () => {
    const flagSets = PROJECT.flagSets.map((set) => ({ ...set, files: set.files.map((file) => plainly.path(file)) }));
    const asArguments = await render({ flags: undefined, flagSets, contextValues: { environment: "staging" } });
    const asProject = await render({ flags: undefined, project: plainly.folder, environment: "staging" });
    assert.deepEqual(asProject.all, asArguments.all);
  });
  const plainly = project(pay(rollout(5)));

  it("lists the environments for a stack that is none, unless the project names none", () => {
    const [finding, other] = deployment({}, "dev").findings;
    assert.match(
      formatFinding(finding!),
      /no environment "dev". Its environments are "staging", "production".*stack's name/,
    );
    assert.equal(other, undefined);
    assert.deepEqual(deployment({}, "dev", project({}, { environments: undefined })).findings, []);
  });

  const contradictions: [string, object, string][] = [
    ["contextValues", { contextValues: { environment: "production" } }, "contextValues"],
    [
      "a header for one of them",
      { headerToContextMappings: { "X-Env": "environment" } },
      'headerToContextMappings["X-Env"]',
    ],
    ["a key of the project's", { flags: { pay: { value: true } } }, "flags"],
    [
      "one in another flag set",
      { flagSets: [{ name: "own", flagSetId: "x", flags: { pay: { value: true } } }] },
      "flagSets[0]",
    ],
    ["flags for a set of the project's", { flagSets: [{ name: "shop", flags: {} }] }, "flagSets[0].flags"],
    ["another guard", { flagSets: [{ name: "shop", onBreakingChange: "warn" }] }, "flagSets[0].onBreakingChange"],
    ["an image that splits otherwise", { image: image("v0.16.1") }, "image"],
    ["such a flagdVersion", { flagdVersion: "v0.17.0" }, "flagdVersion"],
    ["an image of no known version", { image: image("latest") }, "image"],
  ];
  for (const [name, args, path] of contradictions) {
    it(`refuses ${name}`, () => {
      const found = deployment(args).findings.map((finding) => [finding.severity, finding.code, finding.path]);
      assert.deepEqual(found, [["error", "contradicts-project", path]]);
    });
  }

  it("refuses contextValues that come by another way", () => {
    assert.deepEqual(codes(deployment({ extraArgs: ["--context-value=a=b"] }).findings), ["error invalid-argument"]);
    const spec = { sources: [{ source: "other", provider: "kubernetes" }], contextValues: { region: "eu" } };
    const { findings } = checkWithFeatureFlagSource(deployment({ featureFlagSource: "a" }), "ns/a", spec);
    assert.deepEqual(codes(findings), ["error contradicts-project"]);
  });

  it("takes what contradicts nothing", () => {
    const flags = { own: { value: false, environments: { production: { value: true } } } };
    const flagSets = [{ name: "search", waitForServed: true }];
    const { findings, value } = deployment({ image: image("v0.18.0"), flags, flagSets });
    assert.deepEqual(findings, []);
    assert.deepEqual(
      value.sets.map(({ objectName, waitForServed }) => [objectName, waitForServed]),
      [
        ["app-shop", undefined],
        ["app-search", true],
        ["app-default", undefined],
      ],
    );
    assert.equal(textOf(value.sets[2]), deliver({ flags: { own: { value: true } } }));
    const stated = project({}, { flagdVersion: "v0.16.1" });
    assert.deepEqual(deployment({ image: image("latest") }, "staging", stated).findings, []);
    assert.deepEqual(deployment({ image: Veiled.unknown() }).findings, []);
  });

  it("takes the program's overrides over the project's, and says so each time", () => {
    const overriding = (overrides: unknown, repository = held) =>
      deployment({ flagSets: [{ name: "shop", overrides }] }, "production", repository);
    const { findings, value } = overriding({ pay: { forceVariant: "off" } });
    assert.equal(textOf(value.sets[0]), shopWith({}));
    assert.match(
      findings.map(formatFinding).join(),
      /^flagSets\[0\].overrides: The program overrides "pay" .*\[override-in-force\]$/,
    );
    assert.deepEqual(overriding({}).findings, []);
    assert.doesNotMatch(JSON.stringify(overriding(Veiled.secret({ pay: { forceVariant: "off" } })).findings), /pay/);
    assert.equal(overriding({ pya: {} }).findings.at(-1)!.path, "flagSets[0].overrides.pya");

    const flagSets = [{ ...PROJECT.flagSets[0], overrides: { pay: { rollout: { percent: 1 } } } }];
    const both = overriding({ pay: { state: "DISABLED" } }, project(pay(rollout(50)), { flagSets }));
    assert.equal(textOf(both.value.sets[0]), shopWith({ ...rollout(1), state: "DISABLED" }));
  });

  it("refuses a set in a namespace that its pods cannot mount, and an environment with no project", () => {
    const elsewhere = project({}, { flagSets: [{ ...PROJECT.flagSets[0], namespace: "other" }] });
    assert.equal(
      deployment({ namespace: "own" }, "staging", elsewhere).findings[0]!.path,
      "project.flagSets[0].namespace",
    );
    assert.equal(
      deployment({ project: undefined, environment: "staging", flags: {} }).findings[0]!.path,
      "environment",
    );
  });
});

describe("a FlagSet of a project", () => {
  const flagSet = (name: string, args = {}, repository = held, defaults = {}) =>
    checkFlagSetArguments(given(repository, name, args, "production", defaults));

  it("is the project's set of its name, with the environment's settings", () => {
    const { findings, value } = flagSet("shop", { namespace: "flags" });
    assert.deepEqual(findings, []);
    assert.equal(textOf(value.set), shopWith(rollout(10)));
    const { objectName, namespace, onBreakingChange, contextValues } = value.set;
    assert.deepEqual(
      [objectName, namespace, onBreakingChange, contextValues],
      ["shop", "flags", "error", { environment: "production" }],
    );
    assert.match(flagSet("shops").findings[0]!.message, /is no set of .*Did you mean "shop"/);
  });

  it("is not stopped by another team's files, or by the flags that applications need of them", () => {
    const broken = project(
      { "flags/search/fuzzy.yaml": "{", "app.json": needs("pay", "fuzzy") },
      { usedBy: ["app.json"] },
    );
    assert.deepEqual(flagSet("shop", {}, broken).findings, []);
    assert.deepEqual(codes(flagSet("search", {}, broken).findings), ["error syntax-error"]);
  });

  it("may not contradict the project either", () => {
    for (const args of [{ file: "a.yaml" }, { contextValues: {} }, { flagdVersion: "v0.19.0" }]) {
      assert.deepEqual(codes(flagSet("shop", args).findings), ["error contradicts-project"]);
    }
    assert.equal(flagSet("shop", {}, held, { image: image("v0.16.1") }).findings[0]!.path, "flagd:image");
    assert.deepEqual(codes(flagSet("shop", { overrides: { pay: { forceVariant: "on" } } }).findings), [
      "warning override-in-force",
    ]);
  });
});
