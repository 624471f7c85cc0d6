import type { TextMap } from "../args/metadata";
import type { Value } from "../args/values";

export interface Metadata {
  name: Value<string>;
  namespace?: Value<string>;
  labels?: Value<TextMap>;
  annotations?: Value<TextMap>;
}

/** A Kubernetes object. Any part of it may be veiled. */
export interface Manifest {
  apiVersion: string;
  kind: string;
  metadata: Metadata;
  [field: string]: unknown;
}

/** An object, and how Pulumi is to manage it. */
export interface Child {
  manifest: Manifest;
  /** What its Pulumi name has after the component's. Part of the URN, so it never changes. */
  suffix?: string;
  /**
   * `patched`: an empty shell and a Patch with the content, so that a change is never a replacement.
   * `versioned`: each content gets a new name, so that the pods roll and the old ones keep theirs.
   */
  style?: "patched" | "versioned";
  ignoreChanges?: string[];
  hideDiffs?: string[];
  retainOnDelete?: boolean;
  /** What to tell the user if creating it hangs. */
  adviceIfSlow?: string;
  /** Whether it takes over an existing object of its name. */
  adopt?: boolean;
}
