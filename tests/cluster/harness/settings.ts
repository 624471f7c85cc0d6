import { join } from "node:path";

/** The node's address. The API server, the DNS server and Traefik listen on it, and pods can reach tests on it. */
export const nodeAddress = "10.244.0.1";
export const nodeName = "node";
export const podRange = "10.244.0.0/16";
export const serviceRange = "10.96.0.0/16";
export const apiServer = `https://${nodeAddress}:6443`;

/** What the launcher found, for the processes inside the cluster. */
export interface Settings {
  /** Holds keys, logs and volumes. */
  folder: string;
  token: string;
  /** The daemon that pods run, or why there is none. */
  flagd: { path: string; version: string } | { missing: string };
  /** Files of CRDs, installed at the start. */
  crds: string[];
}

export const settingsVariable = "PULUMI_FLAGD_TEST_CLUSTER";

export function settings(): Settings {
  const text = process.env[settingsVariable];
  if (!text) throw new Error("This needs the test cluster: run it with `npm run test:cluster -- FILE`.");
  return JSON.parse(text);
}

export const clusterFile = (...path: string[]): string => join(settings().folder, ...path);
