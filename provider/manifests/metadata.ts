import {
  ANNOTATION_WRAPPERS,
  type AnnotationTarget,
  MANAGED_BY,
  ownLabels,
  type TextMap,
  unwrapAnnotations,
} from "../args/metadata";
import type { Defaults, Settings } from "../args/settings";
import { reveal, type Value, Veiled, within } from "../args/values";
import type { Metadata } from "./child";

/** What all the objects of one component share. */
export interface MetadataScope {
  namespace?: Value<string>;
  ownLabels: Record<string, string>;
  /** Lowest first. */
  layers: { labels?: TextMap; annotations?: TextMap }[];
}

export interface ObjectMetadata {
  target?: AnnotationTarget;
  /** What the user gave for this object alone. */
  labels?: TextMap;
  annotations?: TextMap;
  /** The component's annotations that the user's may override. */
  suggested?: Value<TextMap>;
  /** The component's annotations without which the object would not work. */
  required?: TextMap;
  /** Annotations that a twin of this object already has, and that would be acted on twice. */
  without?: RegExp;
  /** Leaves out secret labels and annotations, for a kind whose metadata the provider stores as plain text. */
  withoutSecrets?: boolean;
}

/** The first match decides. */
const FAMILIES: [RegExp, AnnotationTarget][] = [
  [/^(prometheus\.io|(sidecar|proxy)\.istio\.io|(config\.)?linkerd\.io)\//, "pod"],
  [/^(service\.beta\.kubernetes\.io\/|traefik\.ingress\.kubernetes\.io\/service\.)/, "service"],
  [/^[^/]+\.ingress\.kubernetes\.io\//, "ingress"],
];

export const SKIP_AWAIT: Readonly<TextMap> = { "pulumi.com/skipAwait": "true" };
/** Takes fields from other managers, such as an autoscaler that is gone or the operator, in place of a conflict. */
export const PATCH_FORCE: Readonly<TextMap> = { "pulumi.com/patchForce": "true" };
const WAITS = ["pulumi.com/skipAwait", "pulumi.com/waitFor"];

export function deploymentScope(settings: Settings): MetadataScope {
  return { namespace: settings.namespace, ownLabels: ownLabels(settings.name), layers: [settings.defaults, settings] };
}

export function standaloneScope(defaults: Defaults): MetadataScope {
  return { ownLabels: MANAGED_BY, layers: [defaults] };
}

export function metadata(scope: MetadataScope, name: Value<string>, object: ObjectMetadata = {}): Metadata {
  return { name, namespace: scope.namespace, ...labelsAndAnnotations(scope, object) };
}

/** The one merge. Lowest first: stack configuration, shared, wrapped, per object, the component's own keys. */
export function labelsAndAnnotations(
  scope: MetadataScope,
  object: ObjectMetadata,
): Pick<Metadata, "labels" | "annotations"> {
  const visible = (map: TextMap = {}): TextMap =>
    pick(map, (key) => !(object.withoutSecrets && reveal(map[key]).secret));
  const labels = merge([...scope.layers.map((layer) => visible(layer.labels)), object.labels, scope.ownLabels]);
  const layers = scope.layers.flatMap(({ annotations = {} }) => [
    sharedFor(object.target, visible(annotations)),
    wrappedFor(object.target, annotations),
  ]);
  const annotations = within(merge([...layers, object.annotations]), (users) =>
    within(object.suggested ?? {}, (suggested): Value<TextMap | undefined> => {
      // The provider lets skipAwait beat waitFor, so a user's wait of either kind must remove ours of both.
      const ownWait = WAITS.some((key) => key in users);
      const all = {
        ...pick(suggested, (key) => !(ownWait && WAITS.includes(key))),
        ...pick(users, (key) => !object.without?.test(key)),
        ...object.required,
      };
      // On a Patch, an empty map would be a change on every update.
      return Object.keys(all).length > 0 ? all : undefined;
    }),
  );
  return { labels, annotations: annotations as Value<TextMap> | undefined };
}

function sharedFor(target: AnnotationTarget | undefined, shared: TextMap): TextMap {
  return pick(shared, (key) => {
    const family = FAMILIES.find(([pattern]) => pattern.test(key));
    return !ANNOTATION_WRAPPERS.has(key) && (!family || family[1] === target);
  });
}

function wrappedFor(target: AnnotationTarget | undefined, shared: TextMap): Value<TextMap> | undefined {
  const wrapper = target && shared[`${target}-annotations`];
  if (wrapper === undefined) return undefined;
  const wrapped = within(wrapper, (text): Value<TextMap> => unwrapAnnotations(text) as TextMap);
  if (!(wrapped instanceof Veiled) || !wrapped.content) return wrapped;
  // Only the values are secret: the provider has to read the keys beside them.
  return Object.fromEntries(Object.entries(wrapped.content).map(([key, text]) => [key, Veiled.secret(text as string)]));
}

function merge(maps: (Value<TextMap> | undefined)[]): Value<TextMap> {
  return maps.reduce<Value<TextMap>>(
    (all, map) => within(all, (lower) => within(map, (upper): Value<TextMap> => ({ ...lower, ...upper }))),
    {},
  );
}

function pick(map: TextMap, keep: (key: string) => boolean): TextMap {
  return Object.fromEntries(Object.entries(map).filter(([key]) => keep(key)));
}
