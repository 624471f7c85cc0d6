import type { Assembly, Child, ChildObject, Placed } from "../core/child";
import { CHILDREN } from "./index";
import type { Settings } from "./settings";

/** Where objects go: to the Pulumi engine, or to a list that is printed. */
export interface Destination<P extends Placed> extends Pick<Assembly, "toFiles"> {
  place(object: ChildObject, after: P[]): P | Promise<P>;
  /** Holds back this child and all that follow. */
  before?(child: Child, assembly: Assembly<P>): Promise<void>;
}

/** Builds every child of a deployment, and hands each object to the destination with those that it comes after. */
export async function assemble<P extends Placed>(
  settings: Settings,
  destination: Destination<P>,
): Promise<Assembly<P>> {
  const done = new Map<Child | ChildObject, P[]>();
  const placed = (earlier: Child | ChildObject): P[] => {
    const found = done.get(earlier);
    if (!found) throw new Error("A child needs one that comes later in CHILDREN. Change their order.");
    return found;
  };
  const assembly = { placed, toFiles: destination.toFiles };
  for (const child of CHILDREN) {
    await destination.before?.(child, assembly);
    const objects = await child.build(settings, assembly);
    for (const object of objects)
      done.set(object, [await destination.place(object, object.after?.flatMap(placed) ?? [])]);
    done.set(child, objects.flatMap(placed));
  }
  return assembly;
}
