// ingress-nginx cannot run without containers. Plain nginx can, with the directives that it would write for our Ingresses.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { findProgram } from "../../tools/toolchain";
import { scratchFolder } from "../support";
import { Subject } from "./fixtures";
import { describeCluster, grpcWays, httpWays, served, skipping, tls, tryWays, type Untyped } from "./harness";

function locations(ingress: Untyped): string[] {
  const isGrpc = ingress.metadata.annotations?.["nginx.ingress.kubernetes.io/backend-protocol"] === "GRPC";
  return ingress.spec.rules[0].http.paths.map(({ path, backend: { service } }: Untyped) => {
    const upstream = `${service.name}.${ingress.metadata.namespace}.svc.cluster.local:${service.port.number}`;
    const pass = isGrpc ? `grpc_pass grpc://${upstream}` : `proxy_http_version 1.1; proxy_pass http://${upstream}`;
    return `location ${path}/ { ${pass}; }`;
  });
}

async function behindNginx<T>(ingresses: Untyped[], port: number, work: () => Promise<T>): Promise<T> {
  const folder = scratchFolder();
  const temporary = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((use) => `${use}_temp_path ${folder};`);
  const config = `daemon off; master_process off; user root; pid ${folder}/pid; events {}
    http { access_log off; ${temporary.join(" ")}
      server { listen ${port} ssl http2; ssl_certificate ${tls.certificate}; ssl_certificate_key ${tls.key};
        ${ingresses.flatMap(locations).join("\n")} } }`;
  writeFileSync(join(folder, "nginx.conf"), config);
  const nginx = spawn("nginx", ["-e", join(folder, "errors"), "-c", join(folder, "nginx.conf")], { stdio: "ignore" });
  try {
    return await work();
  } finally {
    nginx.kill();
  }
}

describeCluster('controller: "nginx", on plain nginx', ["flagd"], () => {
  const test = skipping(it, findProgram("nginx") ? undefined : "nginx is not on PATH");

  test("lets all seven ways through, HTTP+JSON included, and no gRPC call without the split", async () => {
    const flagd = await Subject.create("nginx");
    const host = flagd.namespace.host();
    const secrets = [{ hosts: [host], secretName: await flagd.namespace.tlsSecret() }];
    await flagd.up(flagd.ingress({ ingressClassName: "nginx", controller: "nginx", tls: secrets }));
    await served(flagd.service, "color", "red");
    const ingresses = await flagd.namespace.list("ingresses");
    assert.equal(ingresses.length, 2);

    await behindNginx(ingresses, 8443, () => served(`https://${host}:8443`, "color", "red"));

    const unsplit = ingresses.map((ingress) => ({ ...ingress, metadata: { namespace: flagd.namespace.name } }));
    await behindNginx(unsplit, 8444, async () => {
      await served(`https://${host}:8444`, "color", "red", httpWays);
      const answers = await tryWays(`https://${host}:8444`, "color", grpcWays);
      for (const way of grpcWays) assert.match(answers[way]!, /^failed/, way);
    });
  });
});
