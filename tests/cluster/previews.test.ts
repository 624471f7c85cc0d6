// Since provider 4.29 a create is a POST, and its fields stay with the field manager `pulumi-kubernetes` until the first
// real update. A preview's dry run then merges the old fields with the new, and the API server refuses the mixture.
import assert from "node:assert/strict";
import { createsByPost } from "../support/provider-version";
import { RunFailure } from "../support";
import { releases } from "../upgrade/release";
import { type Portable, Upgrade } from "../upgrade/upgrade";
import { type Args, colorSet, Subject } from "./fixtures";
import { createNamespace, describeCluster, image, sideBySide } from "./harness";

const mount = { volumeMounts: [{ name: "extra", mountPath: "/extra" }] };
const name = { fieldRef: { fieldPath: "metadata.name" } };
const helper = (more: object) => ({ extraContainers: [{ name: "helper", image, ...more }] });

const changes: Record<string, [before: Args, after: Args]> = {
  "ports.evaluation": [{}, { ports: { evaluation: 9013 } }],
  "two ports that swap": [{}, { ports: { sync: 8016, ofrep: 8015 } }],
  "a budget's minAvailable": [
    { podDisruptionBudget: { enabled: true } },
    { podDisruptionBudget: { enabled: true, minAvailable: 1 } },
  ],
  "value to valueFrom": [{ env: [{ name: "POD", value: "x" }] }, { env: [{ name: "POD", valueFrom: name }] }],
  "valueFrom to value": [{ env: [{ name: "POD", valueFrom: name }] }, { env: [{ name: "POD", value: "x" }] }],
  "a volume's kind": [
    { ...mount, volumes: [{ name: "extra", emptyDir: {} }] },
    { ...mount, volumes: [{ name: "extra", configMap: { name: "kube-root-ca.crt" } }] },
  ],
  "a probe's handler in another container": [
    helper({ livenessProbe: { tcpSocket: { port: 1 } } }),
    helper({ livenessProbe: { httpGet: { port: 1 } } }),
  ],
  "a Service's type": [{ serviceType: "NodePort", allowUnauthenticated: true }, { serviceType: "ClusterIP" }],
};

// No pod is needed to judge an object.
const podless = { replicas: 0 };

describeCluster("the first change of an object that was only ever created", [], () => {
  sideBySide((scenario) => {
    for (const [subject, [before, after]] of Object.entries(changes)) {
      scenario(`previews and applies: ${subject}`, [], async () => {
        const flagd = await Subject.create("preview");
        await flagd.up({ ...podless, ...before });
        const preview = await flagd.stack.preview(flagd.program({ ...podless, ...after }));
        assert.doesNotMatch(preview.text, /--skip-preview/);

        const update = await flagd.up({ ...podless, ...after });
        assert.notDeepEqual(update.changes, []);
        assert.deepEqual(preview.changes, update.changes);
        assert.deepEqual((await flagd.stack.preview()).changes, []);
      });
    }

    scenario("keeps the API server's dry run when no field is removed", [], async () => {
      const flagd = await Subject.create("dry-run");
      await flagd.up({ ...podless, flagSets: [colorSet("red")] });
      const refused = { ...podless, tolerations: [{ key: "gpu", operator: "Sometimes" }] };
      await assert.rejects(flagd.stack.preview(flagd.program(refused)), /Unsupported value: "Sometimes"/);
    });

    scenario("names --skip-preview when it comes with the upgrade, as the release recorded no fields", [], async () => {
      const namespace = await createNamespace("unrecorded");
      const upgrade = await Upgrade.create(releases[0]!, "library", (options) => namespace.stack(options));
      const [before, after] = changes["value to valueFrom"]!.map(
        (args): Portable =>
          (make) =>
            void make("FlagdDeployment", "flags", { image, flagSets: [colorSet("red")], ...podless, ...args }),
      );
      await upgrade.released(before!);

      const outcome = await upgrade.preview(after!).catch((failure: RunFailure) => failure);
      const fails = await createsByPost();
      assert.equal(outcome instanceof RunFailure, fails);
      const { warnings } = outcome instanceof RunFailure ? outcome.run : outcome;
      assert.equal(/--skip-preview.*safe/s.test(warnings.join()), fails);
      assert.deepEqual((await upgrade.today(after!)).changes, ["update Deployment flags"]);
    });
  });
});
