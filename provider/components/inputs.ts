import * as pulumi from "@pulumi/pulumi";
import { rewrite, Veiled } from "../args/values";

/** What an Output comes to. An unknown one settles too, so that a preview shows every child. */
export async function settleOutput<T>(output: pulumi.Output<T>): Promise<T | Veiled<T>> {
  let resolved: { value: T } | undefined;
  const applied = output.apply((value) => {
    resolved = { value };
  });
  // This resolves once the callback has run, or is known not to.
  const secret = await pulumi.isSecret(applied);
  if (!resolved) return Veiled.unknown(secret);
  return secret && resolved.value !== undefined && resolved.value !== null
    ? Veiled.secret(resolved.value)
    : resolved.value;
}

/** A copy of a component's inputs, taken at once, whose Outputs and promises can be waited for one by one. */
export class Inputs<T> {
  /** The copy, with an unknown in place of each Output. */
  readonly immediate: T;
  private readonly pending = new Map<object, pulumi.Output<unknown>>();
  private unknown: pulumi.Output<unknown> | undefined;

  constructor(inputs: T) {
    this.immediate = rewrite(inputs, (value) => {
      if (!pulumi.Output.isInstance(value) && !(value instanceof Promise)) {
        // A resource where its name belongs: the checks need to see only that it is no string.
        return pulumi.Resource.isInstance(value) ? { with: {} } : undefined;
      }
      const placeholder = Veiled.unknown();
      this.pending.set(placeholder, pulumi.output(value as unknown));
      return { with: placeholder };
    }) as T;
  }

  get hasPending(): boolean {
    return this.pending.size > 0;
  }

  async settle(): Promise<T> {
    const settled = new Map(
      await Promise.all([...this.pending].map(async ([key, output]) => [key, await this.watch(output)] as const)),
    );
    return rewrite(this.immediate, (value) => (settled.has(value) ? { with: settled.get(value) } : undefined)) as T;
  }

  /** Settles an Output, and keeps it if it is unknown: Pulumi has no public way to make such a value. */
  async watch<U>(output: pulumi.Output<U>): Promise<U | Veiled<U>> {
    const value = await settleOutput(output);
    if (value instanceof Veiled && !value.known) this.unknown = pulumi.unsecret(output).apply(() => undefined);
    return value;
  }

  /** Turns veiled values back into secret and unknown Outputs. */
  toPulumi<U>(tree: unknown): U {
    return rewrite(tree, (value) => {
      if (!(value instanceof Veiled)) return undefined;
      const content = value.known ? this.toPulumi(value.content) : this.unknown;
      return { with: value.secret ? pulumi.secret(content) : content };
    }) as U;
  }

  /**
   * The resources that the inputs came from, for `dependsOn`. As dependencies of a property, they would make Pulumi
   * delete the Deployment whenever one of them, such as a changed ConfigMap, is deleted before it is replaced.
   */
  dependencies(): pulumi.Input<pulumi.Resource>[] {
    // Pulumi flattens the empty lists, and keeps the resources behind each Output.
    const carriers = [...this.pending.values()].map((output) => output.apply(() => []));
    return carriers as unknown as pulumi.Input<pulumi.Resource>[];
  }
}
