import type { Place } from "../place";
import type { DeploymentArguments } from "../settings";
import type { Endpoint, IngressController } from "../types";
import type { Value } from "../values";
import { checkDistinct, checkDnsLabel, checkHost, checkObjectName, checkRange, isEmpty } from "./names";

type Ingress = Place<DeploymentArguments["ingress"]>;
type Routes = Place<DeploymentArguments["gatewayApiRoutes"]>;
type ParentRefs = Place<NonNullable<DeploymentArguments["gatewayApiRoutes"]>["parentRefs"]>;

const MOST_ROUTE_HOSTS = 16;

const GRPC_NEEDS: Record<IngressController, string> = {
  nginx: "a second Ingress with the GRPC backend protocol, and TLS on the host",
  traefik: "a second Service with the h2c scheme",
  alb: "a second Service with an HTTP/2 target group, and an HTTPS listener",
};

export function checkExposure(args: Place<DeploymentArguments>): void {
  const ingress = args.at("ingress");
  const routes = args.at("gatewayApiRoutes");
  const hasIngress = ingress.at("enabled").value === true;
  const hasRoutes = routes.at("enabled").value === true;
  if (hasIngress) checkIngress(ingress);
  if (hasRoutes) checkRoutes(routes);
  const dual = args.at("dualExposure");
  if (hasIngress && hasRoutes && dual.value !== true && !dual.unknown) {
    routes
      .at("enabled")
      .error(
        "ingress.enabled and gatewayApiRoutes.enabled are both true. " +
          "Disable one, or set dualExposure: true to keep both during a cut-over.",
      );
  }
}

function checkIngress(ingress: Ingress): void {
  if (isEmpty(ingress.at("hosts"))) {
    ingress.at("hosts").error('An Ingress needs a host. Add one, such as ["flags.example.com"].');
  }
  checkHosts(ingress.at("hosts"));
  checkEndpoints(ingress.at("endpoints"));
  checkObjectName(ingress.at("ingressClassName"));
  for (const certificate of ingress.at("tls").items()) {
    certificate.at("hosts").items().forEach(checkHost);
    checkObjectName(certificate.at("secretName"));
  }

  const paths = [ingress.at("flagdPath"), ingress.at("ofrepPath"), ingress.at("syncPath")];
  for (const path of paths) path.require((value) => value.startsWith("/"), 'is not absolute. Start it with "/".');
  checkDistinct(paths, (earlier) => `is already ${earlier}, which leads to another port. Give each its own path.`);
  if (ingress.at("flagdPath").given) {
    ingress
      .at("flagdPath")
      .warn(
        "This path replaces all three evaluation paths, so it must cover /flagd.evaluation.v1.Service, " +
          "/flagd.evaluation.v2.Service and /schema.v1.Service. Remove it to route each of them.",
      );
  }
  if (ingress.at("pathType").value === "Exact") {
    ingress.at("pathType").warn("Calls go to paths below the routed ones, so Exact matches none of them. Use Prefix.");
  }
  adviseOnGrpc(ingress);
}

function adviseOnGrpc(ingress: Ingress): void {
  const endpoints = ingress.at("endpoints").value;
  if (endpoints?.every((endpoint) => endpoint === "ofrep")) return;
  const controller = ingress.at("controller");
  if (controller.value === "nginx" && isEmpty(ingress.at("tls"))) {
    controller.warn("ingress-nginx speaks HTTP/2 only over TLS, so gRPC clients cannot connect. Add ingress.tls.");
  }
  const classWords = (ingress.at("ingressClassName").value ?? "").split(/[-.]/);
  const likely = (Object.keys(GRPC_NEEDS) as IngressController[]).find((name) => classWords.includes(name));
  if (controller.absent && likely && !ingress.at("ingressClassName").secret) {
    controller.warn(`Behind ${likely}, gRPC clients need ${GRPC_NEEDS[likely]}. Set controller: "${likely}".`);
  }
}

function checkRoutes(routes: Routes): void {
  checkRouteHosts(routes.at("hosts"));
  checkEndpoints(routes.at("endpoints"));
  checkParentRefs(routes.at("parentRefs"));

  const grpcRoute = routes.at("grpcRoute");
  if (grpcRoute.value === undefined) return;
  const hosts = grpcRoute.at("hosts");
  if (isEmpty(hosts)) hosts.error('A GRPCRoute needs hosts of its own. Add one, such as ["grpc.flags.example.com"].');
  checkRouteHosts(hosts);
  if (grpcRoute.at("parentRefs").given) {
    checkParentRefs(grpcRoute.at("parentRefs"));
  } else {
    const httpHosts = routes.at("hosts").items();
    for (const host of hosts.items()) {
      host.require(
        (value) => !httpHosts.some((httpHost) => httpHost.value === value),
        "is also the HTTPRoute's, and a Gateway may refuse both kinds on one host. Use another host or Gateway.",
      );
    }
  }
  if (routes.at("endpoints").value?.every((endpoint) => endpoint === "ofrep")) {
    grpcRoute.error('OFREP is not gRPC, so this would route nothing. Remove it, or add "evaluation" to endpoints.');
  }
}

function checkParentRefs(parentRefs: ParentRefs): void {
  if (isEmpty(parentRefs)) parentRefs.error('A route needs a Gateway. Add one, such as [{ name: "my-gateway" }].');
  for (const parent of parentRefs.items()) {
    checkObjectName(parent.at("name"));
    checkDnsLabel(parent.at("namespace"));
    checkObjectName(parent.at("sectionName"));
    checkRange(parent.at("port"), 1, 65535);
  }
}

function checkRouteHosts(hosts: Place<Value<Value<string>[]> | undefined>): void {
  checkHosts(hosts);
  if (hosts.items().length > MOST_ROUTE_HOSTS) {
    hosts.error(`A route takes at most ${MOST_ROUTE_HOSTS} hosts. Use a wildcard, such as *.example.com.`);
  }
}

function checkHosts(hosts: Place<Value<Value<string>[]> | undefined>): void {
  hosts.items().forEach(checkHost);
  checkDistinct(hosts.items(), (earlier) => `is already ${earlier}. Remove one.`);
}

function checkEndpoints(endpoints: Place<Endpoint[] | undefined>): void {
  if (endpoints.absent) {
    endpoints.warn(
      "All three endpoints are routed, and sync hands every targeting rule to anyone who asks. " +
        'State endpoints: ["evaluation", "ofrep"], with "sync" only if in-process clients come from outside.',
    );
  } else if (isEmpty(endpoints)) {
    endpoints.error("An empty list would route nothing. Name an endpoint, or set enabled: false.");
  }
}
