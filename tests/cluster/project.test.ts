import assert from "node:assert/strict";
import { FlagdDeployment } from "../../provider";
import { Repository } from "../support/repository";
import { createNamespace, describeCluster, direct, evaluate, eventually, image } from "./harness";

const FLAG = "flags/checkout/express.yaml";

describeCluster("a project", ["flagd"], () => {
  it("takes a flag to staging, to production, back, and out, as each review says", async () => {
    const repository = Repository.ofExample("teams");
    repository.edit("pulumi-flagd.yaml", "usedByIsComplete: true", `flagdVersion: ${image.split(":")[1]}`).commit();
    const [staging, production] = await Promise.all(
      ["staging", "production"].map(async (environment) => {
        const namespace = await createNamespace(environment);
        const flagSets = [{ name: "checkout", waitForServed: true }];
        const args = { project: repository.folder, environment, image, replicas: 1, flagSets };
        const stack = await namespace.stack({ program: () => void new FlagdDeployment("flags", args) });
        await stack.up();
        const service = direct(`flags.${namespace.name}.svc.cluster.local`);
        await eventually("the Service", () => evaluate(service, "new-checkout"));
        const answer = () =>
          evaluate(service, "express").then(
            ({ value }) => value,
            (error: Error) => /FLAG_NOT_FOUND/.exec(error.message)?.[0] ?? error,
          );
        return { stack, answer };
      }),
    );
    const review = () => repository.run(["diff", "--base", "main"]);
    /** Merges the work tree, and deploys the environments that its review names. */
    const merge = async (reviewed: string[], answers: unknown[]) => {
      const { status, stdout } = review();
      assert.deepEqual([status, stdout.match(/^\w+$/gm)], [0, reviewed]);
      repository.commit();
      await Promise.all(reviewed.map((name) => (name === "staging" ? staging : production)!.stack.up()));
      assert.deepEqual([await staging!.answer(), await production!.answer()], answers);
    };

    const environments = { staging: { value: true }, production: { rollout: { variant: "on", percent: 0 } } };
    repository.write({ [FLAG]: { flags: { express: { value: false, environments } } } });
    await merge(["staging", "production"], [true, false]);

    repository.edit(FLAG, "percent: 0", "percent: 100");
    await merge(["production"], [true, true]);

    repository.git("revert", "--no-commit", "HEAD");
    await merge(["production"], [true, false]);

    repository.write({ [FLAG]: null });
    const { status, stderr } = review();
    assert.equal(status, 1);
    await assert.rejects(production!.stack.up(), /allowBreaking: \["express"\].*\[breaking-change\]/);
    assert.equal(await production!.answer(), false);
    repository.write({ [FLAG]: /`(allowBreaking.*)`/.exec(stderr)![1]! });
    await merge(["staging", "production"], ["FLAG_NOT_FOUND", "FLAG_NOT_FOUND"]);
  });
});
