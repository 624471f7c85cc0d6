import type { Input } from "@pulumi/pulumi";

/** A whole number. The schema keeps it apart from `number`, so that typed SDKs get integers. */
export type Integer = number;

/** Any JSON value. */
// eslint-disable-next-line @typescript-eslint/no-explicit-any -- the schema's Any type
export type AnyValue = any;

/** What every block that makes a child has. */
export interface ChildArgs {
  /**
   * Whether the object exists. Turning it off deletes the object.
   * @default false
   */
  enabled?: boolean;
  /** Labels for this object alone. They win over the shared `labels`. */
  labels?: Record<string, Input<string>>;
  /** Annotations for this object alone. They win over the shared `annotations`. */
  annotations?: Record<string, Input<string>>;
}
