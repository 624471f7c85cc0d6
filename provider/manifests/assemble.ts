import { checkMountable, mountedNamespaces } from "../args/checks/sources";
import type { CheckedFlagSet } from "../args/flag-sets";
import { InvalidArguments } from "../args/invalid-arguments";
import { flagSetObjectName } from "../args/layout";
import { Place } from "../args/place";
import type { DeploymentArguments, Settings } from "../args/settings";
import type { Value } from "../args/values";
import type { Finding } from "../flags";
import { grants, role, roleBinding, serviceAccount } from "./access";
import type { Child } from "./child";
import { credentialsSecret } from "./credentials";
import { deployment } from "./deployment";
import { flagSetObject } from "./flag-set";
import { ingresses } from "./ingress";
import { deploymentScope } from "./metadata";
import { autoscaler, disruptionBudget, networkPolicy, serviceMonitor } from "./operations";
import { routes } from "./routes";
import { grpcService, service } from "./service";
import { featureFlagsRead } from "./sources";

/** An object that has been placed, and can say what was left to be chosen for it. */
export interface Placed {
  name(): Promise<Value<string>>;
  /** Undefined where nothing chooses one, as in `render`. */
  namespace(): Promise<Value<string> | undefined>;
}

/** Where objects go: to the Pulumi engine, or to a list that is printed. */
export interface Destination<P extends Placed> {
  place(child: Child, after?: P[]): P;
  placeFlagSet(set: CheckedFlagSet, child: Child): P;
}

/** Places every object of a deployment, each after those that it needs. */
export async function assemble<P extends Placed>(
  settings: Settings,
  destination: Destination<P>,
): Promise<{ service: P; deployment: P }> {
  const place = (children: (Child | undefined)[], after?: P[]): P[] =>
    children.flatMap((child) => (child ? [destination.place(child, after)] : []));

  // The Service does not wait for pods, so it can go first and tell which namespace the provider chose.
  const mainService = destination.place(service(settings));
  const podNamespace = settings.namespace ?? (await namespaceIfNeeded(settings, mainService));
  const services = [mainService, ...place([grpcService(settings)])];

  const scope = deploymentScope(settings);
  const sets = settings.sets.map((set) => {
    const child = flagSetObject(set, flagSetObjectName(settings.name, set.name), scope);
    return [set.name, destination.placeFlagSet(set, child)] as const;
  });
  const [secret] = place([credentialsSecret(settings)]);
  const account = place([serviceAccount(settings)]);
  const bindings = grants(settings, podNamespace).map((grant) =>
    destination.place(roleBinding(settings, grant), [...account, destination.place(role(settings, grant))]),
  );
  place([disruptionBudget(settings), networkPolicy(settings), serviceMonitor(settings)]);

  const names = {
    flagSets: new Map(await Promise.all(sets.map(async ([name, set]) => [name, await set.name()] as const))),
    secret: await secret?.name(),
  };
  const needs = [...sets.map(([, set]) => set), ...(secret ? [secret] : []), ...account, ...bindings];
  const pods = destination.place(deployment(settings, names), needs);
  place([autoscaler(settings)], [pods]);

  // One after another: nginx refuses a second Ingress while the first still has the same paths.
  ingresses(settings).reduce((after, ingress) => place([ingress], after), [...services, pods]);
  place(routes(settings), [mainService, pods]);
  return { service: mainService, deployment: pods };
}

/** For what can be decided only once the namespace that was left to the provider is known. */
async function namespaceIfNeeded(settings: Settings, mainService: Placed): Promise<Value<string> | undefined> {
  const findings: Finding[] = [];
  const args = Place.root<DeploymentArguments>({ sources: settings.sources, flagSets: settings.sets }, findings);
  const readsElsewhere = featureFlagsRead(settings).some(({ namespace }) => namespace !== undefined);
  if (!readsElsewhere && mountedNamespaces(args).length === 0) return undefined;

  const namespace = await mainService.namespace();
  checkMountable(args, namespace);
  if (readsElsewhere && namespace === undefined) {
    args.at("namespace").error("A Role in a FeatureFlag's namespace must name the pods' namespace. Set namespace.");
  }
  if (findings.length > 0) throw new InvalidArguments(findings);
  return namespace;
}
