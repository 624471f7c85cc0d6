import * as pulumi from "@pulumi/pulumi";
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { FlagdDeployment, FlagSet } from "../../provider";
import { type Args, colorSet, ensureFeatureFlagCrd, Subject } from "./fixtures";
import { documentOf, FlagServer } from "./flag-server";
import {
  api,
  createNamespace,
  describeCluster,
  direct,
  evaluate,
  eventually,
  image,
  isReady,
  type Namespace,
  served,
  sideBySide,
  tls,
} from "./harness";
import { startS3Server } from "./s3-server";

/** One pod, whose only flags come from these sources. */
const reading = (sources: Args["sources"], more: Args = {}): Args => ({
  replicas: 1,
  drainSeconds: 0,
  flagSets: [],
  sources,
  ...more,
});

const serves = ({ service }: Subject, flag: string, value: string) => served(service, flag, value, ["OFREP"]);

const create = (namespace: Namespace, plural: "configmaps" | "secrets", name: string, body: object) =>
  api("POST", namespace.path(plural), { metadata: { name }, ...body });

describeCluster("sources", ["flagd"], () => {
  before(ensureFeatureFlagCrd);

  sideBySide((scenario) => {
    scenario(
      "HTTP credentials reach the server whole, roll the pods, and are stored only in a Secret",
      [],
      async () => {
        const marker = "hunter2";
        const credential = (word: string) => `${marker}-${word} ,=]"\\$(HOME)$$é`;
        const server = await FlagServer.start();
        const flagd = await Subject.create("http");
        await create(flagd.namespace, "secrets", "existing", { stringData: { header: `Bearer ${marker}-existing` } });

        const program = (token: string) => {
          const demanding = (flag: string, headers: Record<string, string>) => ({
            url: server.publish(`/${flag}.json?v=$(HOME)`, { [flag]: token }, headers),
            intervalSeconds: 1,
          });
          const authHeader = `Bearer ${credential(token)}`;
          const oauth = { clientId: "flagd$$", clientSecret: credential("client") };
          const tokenUrl = server.grant(oauth.clientId, oauth.clientSecret, "granted");
          const sources = () => [
            { ...demanding("header", { authorization: authHeader }), authHeader },
            {
              ...demanding("reference", { authorization: `Bearer ${marker}-existing` }),
              authSecretRef: { name: "existing", key: "header" },
            },
            {
              ...demanding("headers", { "x-api-key": credential("key") }),
              headers: { "X-Api-Key": pulumi.secret(credential("key")) },
            },
            { ...demanding("oauth", { authorization: "Bearer granted" }), oauth: { ...oauth, tokenUrl } },
          ];
          const args = () =>
            reading(
              sources().map((http) => ({ http })),
              { debugLogging: true },
            );
          return () => flagd.program(args())();
        };
        const servesAll = (value: string) =>
          Promise.all(["header", "reference", "headers", "oauth"].map((flag) => serves(flagd, flag, value)));

        const runs = [await flagd.stack.up(program("first"), { diff: true })];
        await servesAll("first");
        const count = (path: string) => server.answered.filter((answered) => answered.startsWith(path)).length;
        await eventually("three polls", () => count("/oauth.json") >= 3);
        assert.equal(count("/token"), 1, "a token is reused until it expires");
        const before = await flagd.pods();

        runs.push(await flagd.stack.preview(program("second"), { diff: true }));
        runs.push(await flagd.stack.up(program("second"), { diff: true }));
        for (const { changes } of runs.slice(1)) {
          assert.deepEqual(changes, ["replace Secret flags-credentials", "update Deployment flags"]);
        }
        assert.notDeepEqual(await flagd.pods(), before);
        await servesAll("second");
        runs.push(await flagd.stack.refresh());
        assert.deepEqual(runs.at(-1)!.changes, []);

        const secrets = (await flagd.namespace.list("secrets")).filter(({ metadata }) => metadata.name !== "existing");
        assert.equal(secrets.length, 1);
        const [{ data, metadata }] = secrets;
        const encoded = Object.values<string>(data);
        assert.equal(encoded.filter((value) => atob(value).includes(marker)).length, 3);

        const kinds = "deployments,replicasets,pods,services,configmaps,events";
        const everywhereElse = {
          state: await flagd.stack.state(),
          engine: runs.map(({ text, operations, outputs }) => [text, operations, outputs]),
          objects: await flagd.namespace.kubectl("get", kinds, "--output=json"),
          secretMetadata: metadata,
          logs: [...before, ...(await flagd.pods())].map((pod) => flagd.namespace.log(pod.split(" ")[0]!)),
        };
        for (const [place, content] of Object.entries(everywhereElse)) {
          const text = JSON.stringify(content);
          assert.match(text, /flag/, `nothing was read of ${place}`);
          for (const leak of [marker, ...encoded]) assert.ok(!text.includes(leak), `${leak} is in ${place}`);
        }
      },
    );

    scenario("gRPC follows a second deployment, with a selector, and with TLS through its Ingress", [], async () => {
      const [upstream, flagd] = await Promise.all([Subject.create("upstream"), Subject.create("grpc")]);
      const host = upstream.namespace.host();
      const secretName = await upstream.namespace.tlsSecret();
      const publish = (value: string) =>
        upstream.up({
          replicas: 1,
          flagSets: ["plain", "secure", "unasked"].map((name) => ({
            name,
            flagSetId: name,
            flags: { [name]: { value } },
          })),
          ...upstream.ingress({ tls: [{ hosts: [host], secretName }], allFlagSets: true }),
        });
      const { outputs } = await publish("first");
      await served(`https://${host}`, "secure", "first", ["sync as gRPC"]);
      await serves(upstream, "plain", "first");

      await create(flagd.namespace, "configmaps", "ca", { data: { "ca.crt": readFileSync(tls.certificate, "utf8") } });
      const plain = {
        target: `${outputs.host}:${outputs.ports.sync}`,
        selector: "flagSetId=plain",
        providerId: "edge",
      };
      const secure = { target: `${host}:443`, selector: "flagSetId=secure", tls: true, certPath: "/etc/ca/ca.crt" };
      await flagd.up(
        reading([{ grpc: plain }, { grpc: secure }], {
          volumes: [{ name: "ca", configMap: { name: "ca" } }],
          volumeMounts: [{ name: "ca", mountPath: "/etc/ca" }],
        }),
      );
      for (const flag of ["plain", "secure"]) await serves(flagd, flag, "first");
      await assert.rejects(evaluate(flagd.service, "unasked"), /FLAG_NOT_FOUND/);

      await publish("second");
      for (const flag of ["plain", "secure"]) await serves(flagd, flag, "second");
    });

    scenario(
      "a FlagSet of another stack and namespace is served live, and dropping it drops the access",
      [],
      async () => {
        const [team, flagd] = await Promise.all([createNamespace("team"), Subject.create("reader")]);
        const teamStack = await team.stack();
        const publish = (color: string) =>
          teamStack.up(() => {
            const { name, namespace } = new FlagSet("colors", colorSet(color, "live"));
            return { name, namespace };
          });
        const { name, namespace } = (await publish("red")).outputs;
        await flagd.up(reading([{ featureFlag: { name, namespace } }]));
        await serves(flagd, "color", "red");
        const pods = await flagd.pods();

        await publish("green");
        await serves(flagd, "color", "green");
        assert.deepEqual(await flagd.pods(), pods);
        const account = `--as=system:serviceaccount:${flagd.namespace.name}:flags`;
        await assert.rejects(flagd.namespace.kubectl("get", "featureflags", account), /forbidden/);

        await flagd.up(reading([], { flagSets: [colorSet("blue")] }));
        assert.deepEqual(await team.contents(), ["featureflags/colors"]);
        assert.equal(await flagd.namespace.get("serviceaccounts", "flags"), null);
        // Pods that still named the deleted account could not be made again.
        const [pod] = await flagd.namespace.settledPods("flags");
        assert.equal(pod.spec.serviceAccountName, "default");
        await serves(flagd, "color", "blue");
      },
    );

    scenario("an S3 bucket is read and followed with the key in a Secret, and not with another", [], async () => {
      const secretKey = "hunter2/s3+key";
      const [s3, namespace] = await Promise.all([startS3Server("reader", secretKey), createNamespace("bucket")]);
      try {
        await s3.put("flags/shop/flags.json", documentOf({ offer: "first" }));
        const keys = { right: secretKey, wrong: "another" };
        for (const [name, key] of Object.entries(keys)) {
          const stringData = { AWS_ACCESS_KEY_ID: "reader", AWS_SECRET_ACCESS_KEY: key };
          await create(namespace, "secrets", name, { stringData });
        }
        const url = `s3://flags/shop/flags.json?region=us-east-1&endpoint=${s3.endpoint}&use_path_style=true`;
        const stack = await namespace.stack();
        await stack.up(() => {
          for (const name of Object.keys(keys)) {
            new FlagdDeployment(name, {
              image,
              sources: [{ bucket: { url, intervalSeconds: 1 } }],
              envFrom: [{ secretRef: { name } }],
              env: [{ name: "AWS_EC2_METADATA_DISABLED", value: "true" }],
              debugLogging: true,
              deploymentAnnotations: { "pulumi.com/skipAwait": String(name === "wrong") },
            });
          }
        });

        const service = direct(`right.${namespace.name}.svc.cluster.local`);
        await served(service, "offer", "first");
        await s3.put("flags/shop/flags.json", documentOf({ offer: "second" }));
        await served(service, "offer", "second");

        const pods = await namespace.list("pods");
        const [right, wrong] = Object.keys(keys).map((name) => pods.find((pod) => pod.metadata.labels.app === name));
        await eventually("the refusal", () => assert.match(namespace.log(wrong.metadata.name), /StatusCode: 403/));
        assert.ok(!isReady(await namespace.get("pods", wrong.metadata.name)));
        const log = namespace.log(right.metadata.name);
        assert.match(log, /configuration updated/);
        assert.ok(!JSON.stringify([pods, log, await stack.state()]).includes(secretKey));
      } finally {
        s3.stop();
      }
    });

    scenario("a later source wins, then flagSets, then flags", [], async () => {
      const order = ["json", "http", "yaml", "set", "live", "flags"];
      // Each defines its own flag and that of every later one, so each flag names the last to define it.
      const valuesOf = (source: string) =>
        Object.fromEntries(order.slice(order.indexOf(source)).map((key) => [key, source]));
      const flagsOf = (source: string) => JSON.parse(documentOf(valuesOf(source))).flags;
      const [server, flagd] = await Promise.all([FlagServer.start(), Subject.create("order")]);
      const data = { "flags.json": documentOf(valuesOf("json")), "more.yaml": documentOf(valuesOf("yaml")) };
      await create(flagd.namespace, "configmaps", "existing", { data });

      const sources = [
        { configMap: { name: "existing" } },
        { http: { url: server.publish("/flags", valuesOf("http")) } },
        { configMap: { name: "existing", key: "more.yaml", namespace: flagd.namespace.name } },
      ];
      const flagSets: Args["flagSets"] = [
        { name: "set", flags: flagsOf("set") },
        { name: "live", flags: flagsOf("live"), delivery: "live" },
      ];
      await flagd.up(reading(sources, { flagSets, flags: flagsOf("flags") }));
      for (const source of order) await serves(flagd, source, source);

      // Speaking last is not what wins.
      const changed = documentOf({ ...valuesOf("json"), json: "changed" });
      await api("PATCH", flagd.namespace.path("configmaps", "existing"), { data: { "flags.json": changed } });
      await serves(flagd, "json", "changed");
      for (const source of order.slice(1)) await serves(flagd, source, source);
    });
  });
});

// Apart from the others: an inline program that fails can fail those that run beside it.
describeCluster("a missing ConfigMap or FeatureFlag", ["flagd"], () => {
  before(ensureFeatureFlagCrd);

  it("fails the update, and the running pods keep serving", async () => {
    const flagd = await Subject.create("missing");
    const own = { flagSets: [colorSet("red")] };
    await flagd.up(reading([], own));
    await serves(flagd, "color", "red");
    const [running] = await flagd.pods();

    const impatient = { ...own, deploymentAnnotations: { "pulumi.com/timeoutSeconds": "3" } };
    const symptoms = [
      [{ configMap: { name: "absent" } }, /configmap "absent" not found/],
      [{ featureFlag: { name: "absent" } }, /Back-off restarting failed container flagd/],
    ] as const;
    for (const [source, symptom] of symptoms) {
      await assert.rejects(flagd.up(reading([source], impatient)), /timed out/);
      await eventually("a stuck pod", async () => assert.match(await flagd.namespace.events(), symptom));
      const ready = (await flagd.namespace.list("pods")).filter(isReady);
      assert.deepEqual(
        ready.map(({ metadata }) => `${metadata.name} ${metadata.deletionTimestamp ?? 0}`),
        [running],
      );
      await serves(flagd, "color", "red");
    }

    const flagSpec = JSON.parse(documentOf({ late: "here" }));
    const type = { apiVersion: "core.openfeature.dev/v1beta1", kind: "FeatureFlag" };
    await flagd.namespace.apply([{ ...type, metadata: { name: "absent" }, spec: { flagSpec } }]);
    await flagd.up(reading([{ featureFlag: { name: "absent" } }], own));
    await serves(flagd, "late", "here");
  });
});
