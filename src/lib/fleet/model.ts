import type { Contract } from './contract.ts';
import type { ServicesConfig } from './services.ts';

/** Times are milliseconds since the epoch, by the API server's clock. */
export interface Metadata {
  name: string;
  uid: string;
  resourceVersion: string;
  labels: Readonly<Record<string, string>>;
  annotations: Readonly<Record<string, string>>;
  createdAt: number;
  deletedAt?: number;
}

export interface Address {
  type: string;
  address: string;
}

export interface Machine extends Metadata {
  phase?: string;
  providerId?: string;
  addresses: readonly Address[];
  /** From `status.nodeRef`. */
  nodeName?: string;
  machineSet?: string;
  errorMessage?: string;
}

export interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  since?: number;
  heartbeatAt?: number;
}

export interface Node extends Metadata {
  addresses: readonly Address[];
  unschedulable: boolean;
  /** The field manager that set `spec.unschedulable`, which tells the operator's cordon from a person's. */
  cordonedBy?: string;
  conditions: readonly Condition[];
  kubeletVersion?: string;
  kernelVersion?: string;
  bootId?: string;
}

/** A key of the `windows-instances` ConfigMap. `username` is absent when the operator could not parse `value`. */
export interface Entry {
  address: string;
  value: string;
  username?: string;
}

/** One Windows server, joined from whichever of these objects the cluster has for it. */
export interface Host {
  /** The Node's name, else the Machine's, else the entry's. */
  name: string;
  source: 'machine' | 'byoh' | 'unmanaged';
  machine?: Machine;
  node?: Node;
  entry?: Entry;
  /** The Machine's internal IPv4 address, else the Node's, else the entry's key. */
  address?: string;
}

export interface OperatorPod {
  name: string;
  ready: boolean;
  running: boolean;
  image: string;
  /** `sha256:…`, from the container's status or a pinned image. */
  imageDigest?: string;
  /** Why it is not ready. */
  problem?: string;
}

export interface Operator {
  namespace: string;
  deployment: Metadata & { replicas: number; image: string };
  pod?: OperatorPod;
  ready: boolean;
  /** The release and commit that Nodes are compared with. Absent when unknown: it is never guessed. */
  version?: string;
  contract: Contract;
  /** The services ConfigMap of `version`. */
  services?: ServicesConfig;
}

export type Platform = 'AWS' | 'Azure' | 'GCP' | 'VSphere' | 'Nutanix' | 'None' | (string & {});

export interface Infrastructure {
  platform: Platform;
  internalApiUrl: string;
}

export interface Csr extends Metadata {
  signer: string;
  /** Who asked, and that user's groups. */
  username: string;
  groups: readonly string[];
  usages: readonly string[];
  /** PEM. */
  request: string;
  state: 'pending' | 'approved' | 'denied' | 'failed';
}

/** A part of the cluster as read: its value, or why it could not be read. */
export type Read<T> = { value: T; error?: undefined } | { value?: undefined; error: Error };
