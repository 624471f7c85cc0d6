import fc from "fast-check";
import assert from "node:assert/strict";
import { isDeepStrictEqual } from "node:util";
import { InvalidArguments } from "../../provider/core/arguments";
import { FLAG_DATA } from "../../provider/flag-set/arguments";
import { argumentsSpec, type ObjectSpec, ownType, type TypeSpec } from "../../provider/core/schema";
import { reveal, Veiled } from "../../provider/core/values";
import { renderManifests } from "../../provider/children/render";
import type { Untyped } from "../support/run";
import { everyArgument, excludedArguments, validArguments } from "./arbitrary-arguments";
import { environmentSeen, sourcesSeen } from "./pod-view";
import { check, render } from "./support";
import { isError } from "../../provider/base/finding";

const LABEL = /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/;
const SUBDOMAIN = /^(?=.{1,253}$)[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$/;

type Rendered = Awaited<ReturnType<typeof render>>;

function forValidArguments(title: string, holds: (rendered: Rendered, args: Untyped) => void) {
  it(title, () =>
    fc.assert(
      fc.asyncProperty(validArguments, async (args) => holds(await render(args), args)),
      { seed: 6, numRuns: 100 },
    ),
  );
}

const ofKind = (all: Untyped[], ...kinds: string[]) => all.filter(({ kind }) => kinds.includes(kind));
const assertDistinct = (values: unknown[]) => assert.deepEqual([...new Set(values)], values);

function named(all: Untyped[], kind: string, name: string, namespace: string | undefined): Untyped {
  const found = ofKind(all, kind).find(({ metadata }) => metadata.name === name && metadata.namespace === namespace);
  assert.ok(found, `There is no ${kind} ${namespace}/${name}`);
  return found;
}

describe("any valid arguments", () => {
  forValidArguments("give distinct names within Kubernetes' limits", ({ all, pod }) => {
    for (const { kind, metadata } of all) {
      assert.match(metadata.name, kind === "Service" ? LABEL : SUBDOMAIN);
      for (const value of Object.values<string>(metadata.labels)) assert.ok(value.length <= 63, value);
    }
    assertDistinct(all.map(({ kind, metadata }) => `${kind} ${metadata.namespace}/${metadata.name}`));
    for (const list of [pod.spec.volumes ?? [], pod.spec.containers]) {
      for (const { name } of list) assert.match(name, LABEL);
      assertDistinct(list.map(({ name }: Untyped) => name));
    }
  });

  forValidArguments("give selectors that match the pods", ({ all, find, pod }, { name }) => {
    const selectors = [
      ...ofKind(all, "Service").map(({ spec }) => spec.selector),
      ...ofKind(all, "Deployment", "PodDisruptionBudget", "ServiceMonitor").map(
        ({ spec }) => spec.selector.matchLabels,
      ),
      ...ofKind(all, "NetworkPolicy").map(({ spec }) => spec.podSelector.matchLabels),
      ...pod.spec.topologySpreadConstraints.map(({ labelSelector }: Untyped) => labelSelector.matchLabels),
    ];
    for (const selector of selectors) assert.deepEqual(selector, { app: name });
    assert.deepEqual([pod.metadata.labels.app, find("Service", name).metadata.labels.app], [name, name]);
    for (const { spec } of ofKind(all, "HorizontalPodAutoscaler")) {
      assert.equal(find("Deployment", spec.scaleTargetRef.name).spec.replicas, undefined);
    }
  });

  forValidArguments("give ports that lead to where flagd listens", ({ all, container }, { namespace }) => {
    const listening = (option: string) =>
      Number(container.args.find((argument: string) => argument.startsWith(`--${option}=`)).split("=")[1]);
    const byName: Untyped = {
      flagd: listening("port"),
      ofrep: listening("ofrep-port"),
      sync: listening("sync-port"),
      metrics: listening("management-port"),
    };
    const ports = Object.values(byName).sort();
    assertDistinct(ports);
    assert.deepEqual(container.ports.map(({ containerPort }: Untyped) => containerPort).sort(), ports);
    for (const { httpGet } of [container.readinessProbe, container.livenessProbe])
      assert.equal(httpGet.port, byName.metrics);

    const servicePorts = ofKind(all, "Service").flatMap(({ spec }) => spec.ports);
    for (const { name, targetPort } of servicePorts) assert.equal(targetPort, byName[name]);
    for (const { spec } of ofKind(all, "ServiceMonitor")) {
      const scraped = servicePorts.filter(({ name }) => name === spec.endpoints[0].port);
      assert.deepEqual(
        scraped.map(({ targetPort }) => targetPort),
        [byName.metrics],
      );
    }
    for (const { spec } of ofKind(all, "NetworkPolicy")) {
      assert.deepEqual(
        spec.ingress.flatMap((rule: Untyped) => rule.ports.map(({ port }: Untyped) => port)).sort(),
        ports,
      );
    }

    const backends = [
      ...ofKind(all, "Ingress")
        .flatMap(({ spec }) => spec.rules.flatMap(({ http }: Untyped) => http.paths))
        .map(({ path, backend: { service } }) => [path, service.name, service.port.number]),
      ...ofKind(all, "HTTPRoute")
        .flatMap(({ spec }) => spec.rules)
        .flatMap(({ matches, backendRefs: [to] }) =>
          matches.map(({ path }: Untyped) => [path.value, to.name, to.port]),
        ),
    ];
    for (const [path, service, number] of backends) {
      const { targetPort } = named(all, "Service", service, namespace).spec.ports.find(
        ({ port }: Untyped) => port === number,
      );
      assert.equal(targetPort, byName[/ofrep|sync/.exec(path)?.[0] ?? "flagd"], path);
    }
  });

  forValidArguments("give flagd sources that it can read", ({ all, pod, container }, args) => {
    const sources = sourcesSeen(all);
    assert.equal(sources.length, args.sources.length + args.flagSets.length + 1);
    assertDistinct(sources.map(({ uri }) => uri));
    assertDistinct(container.volumeMounts.map(({ mountPath }: Untyped) => mountPath));
    const volumeOf = (mount: Untyped) => pod.spec.volumes.find(({ name }: Untyped) => name === mount.name);
    for (const mount of container.volumeMounts) assert.ok(volumeOf(mount), mount.name);

    for (const [index, { provider, uri }] of sources.entries()) {
      const given = args.sources[index];
      const [, folder, leaf] = /^(.*)\/([^/]*)$/.exec(uri) ?? [];
      if (provider === "file") {
        const { name } = volumeOf(
          container.volumeMounts.find(({ mountPath }: Untyped) => mountPath === folder),
        ).configMap;
        if (given) assert.deepEqual({ name, key: leaf }, given.configMap);
        else assert.ok(leaf! in named(all, "ConfigMap", name, args.namespace).data);
      } else if (provider === "kubernetes") {
        const namespace = args.namespace && folder;
        if (!given) named(all, "FeatureFlag", leaf!, namespace);
        const { roleRef, subjects } = ofKind(all, "RoleBinding").find(
          ({ metadata }) => metadata.namespace === namespace,
        );
        named(all, "Role", roleRef.name, namespace);
        assert.deepEqual([subjects[0].name, subjects[0].namespace], [pod.spec.serviceAccountName, args.namespace]);
        if (!args.serviceAccountName) named(all, "ServiceAccount", pod.spec.serviceAccountName, args.namespace);
      }
    }
    assert.equal(
      pod.spec.automountServiceAccountToken,
      sources.some(({ provider }) => provider === "kubernetes"),
    );
  });

  forValidArguments(
    "hand flagd text as it was written, and credentials through the Secret alone",
    ({ all, container }, args) => {
      const env = environmentSeen(all);
      assertDistinct(container.env.map(({ name }: Untyped) => name));
      assert.deepEqual(JSON.parse(env.FLAGD_CONTEXT_VALUE ?? "{}"), { ...args.contextValues });
      for (const { name, value } of args.env ?? []) assert.equal(env[name], value);
      for (const [index, { authHeader, headers, selector }] of sourcesSeen(all).entries()) {
        const { http, grpc } = args.sources[index] ?? {};
        assert.deepEqual([authHeader, headers, selector], [http?.authHeader, http?.headers, grpc?.selector]);
      }
      assert.doesNotMatch(JSON.stringify(all.filter(({ kind }) => kind !== "Secret")), /hunter2/);
    },
  );
});

const isFlagData = (name: string) => (FLAG_DATA as readonly string[]).includes(name);

/** The path of every value inside `value`, but for what the flag checks own. */
function pathsOf(value: Untyped): string[][] {
  if (typeof value !== "object") return [];
  return Object.entries(value).flatMap(([key, inner]) => {
    const isOpaque = isFlagData(key) || key === "evaluators" || key === "metadata";
    return [[key], ...(isOpaque ? [] : pathsOf(inner)).map((path) => [key, ...path])];
  });
}

/** Every field of this package's types that the schema has below `spec`, as `Type.field`, and whether a value uses it. */
function fieldsOf(spec: ObjectSpec, values: Untyped[], type: string): [string, boolean][] {
  return Object.entries(spec.properties).flatMap(([name, property]): [string, boolean][] => {
    const given = values.flatMap((value) => (name in value ? [value[name]].flat() : []));
    const { $ref = "" }: TypeSpec = property.items ?? property;
    const inner = isFlagData(name) ? undefined : ownType($ref);
    return [
      [`${type}.${name}`, given.length > 0],
      ...(inner && "properties" in inner ? fieldsOf(inner, given, $ref) : []),
    ];
  });
}

function changed(root: Untyped, [key, ...rest]: string[], change: (old: unknown) => unknown): Untyped {
  if (key === undefined) return change(root);
  return Object.assign(Array.isArray(root) ? [...root] : { ...root }, { [key]: changed(root[key], rest, change) });
}

describe("every argument, down to the fields of Kubernetes' types,", () => {
  const samples = [everyArgument, excludedArguments];
  const spots = samples.flatMap((sample) => pathsOf(sample).map((path) => ({ sample, path })));
  const kindOf = (value: unknown) => (Array.isArray(value) ? "list" : typeof value);
  const errorsWith = (args: object) => check(args).findings.filter(isError);

  it("is in a sample", () => {
    const fields = fieldsOf(argumentsSpec("FlagdDeployment"), samples, "FlagdDeployment");
    const used = new Set(fields.flatMap(([field, isUsed]) => (isUsed ? [field] : [])));
    assert.deepEqual(
      fields.flatMap(([field]) => (used.has(field) ? [] : [field])),
      [],
    );
  });

  it("is valid there", () => {
    const paths = samples.flatMap((sample) =>
      check(sample).findings.map(({ severity, path }) => `${severity} ${path}`),
    );
    assert.deepEqual(paths, ["warning ingress.flagdPath"]);
  });

  it("is refused at its own path when it has the wrong type, secret or not", function () {
    // Thousands of checks, which a busy machine may need minutes for.
    this.timeout(0);
    const takesTwoTypes =
      /^(imagePullSecrets\.\d|podDisruptionBudget\.(minAvailable|maxUnavailable))$|(resources\.\w+\.\w+|httpGet\.port)$/;
    for (const [index, { sample, path }] of spots.entries()) {
      const old = path.reduce((value: Untyped, key) => value[key], sample);
      for (const wrong of ["hunter2", 7, true, [7], { a: 7 }].filter((value) => kindOf(value) !== kindOf(old))) {
        const isSecret = index % 2 === 0;
        const errors = errorsWith(changed(sample, path, () => (isSecret ? Veiled.secret(wrong) : wrong)));
        const where = `${JSON.stringify(wrong)} at ${path.join(".")}: ${JSON.stringify(errors)}`;
        if (isSecret) assert.doesNotMatch(JSON.stringify(errors), /hunter2/, where);
        if (takesTwoTypes.test(path.join("."))) continue;
        const steps = (error: { path: string }) => error.path.split(/[.[\]"]+/).filter(Boolean);
        assert.ok(
          errors.some((error) => isDeepStrictEqual(steps(error).slice(0, path.length), path)),
          where,
        );
      }
    }
  });

  it("gives findings or objects, and never a crash, whatever it holds", async () => {
    const odd = fc.oneof(fc.constantFrom(null, undefined, "", -1, NaN, [], {}, [null]), fc.anything({ maxDepth: 2 }));
    const value = fc.oneof(
      odd,
      odd.map((content) => Veiled.secret(content ?? 0)),
      fc.boolean().map((secret) => Veiled.unknown(secret)),
    );
    const property = fc.asyncProperty(fc.constantFrom(...spots), value, async ({ sample, path }, replacement) => {
      const { findings, value: settings } = check(changed(sample, path, () => replacement));
      if (findings.some(isError) || !reveal<unknown>(replacement).known) return;
      // What depends on the provider's namespace is refused only here.
      const objects = await renderManifests(settings).catch((error: Error) =>
        assert.ok(error instanceof InvalidArguments, error),
      );
      if (objects) assert.ok(objects.some(({ kind }) => kind === "Deployment"));
    });
    await fc.assert(property, { seed: 6, numRuns: 600 });
  });
});
