import { isRecord, type Value } from "./values";

export type TextMap = Record<string, Value<string>>;

/** The objects that a shared annotation can be aimed at. */
export type AnnotationTarget = "pod" | "deployment" | "service" | "ingress" | "route" | "hpa";

/** Shared annotations that hold a JSON object of annotations for one object. */
export const ANNOTATION_WRAPPERS: ReadonlyMap<string, AnnotationTarget> = new Map(
  (["pod", "deployment", "service", "ingress", "route", "hpa"] as const).map((target) => [
    `${target}-annotations`,
    target,
  ]),
);

/** Undefined where the text is no JSON object. */
export function unwrapAnnotations(text: string): Record<string, unknown> | undefined {
  try {
    const content: unknown = JSON.parse(text);
    return isRecord(content) ? content : undefined;
  } catch {
    return undefined;
  }
}

export const MANAGED_BY: Readonly<Record<string, string>> = { "app.kubernetes.io/managed-by": "pulumi" };

/** Never to change: a Deployment's selector is immutable, and this is the operator's, which allows adoption. */
export function selectorLabels(name: string): Record<string, string> {
  return { app: name };
}

/** The labels that no argument can change. */
export function ownLabels(name: string): Record<string, string> {
  return { ...selectorLabels(name), "app.kubernetes.io/name": name, ...MANAGED_BY };
}
