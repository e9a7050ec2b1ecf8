import type { PluginError } from '../../errors.ts';
import type { ServicesConfig } from '../desired/services.ts';
import type { Contract, Release } from '../operator/contract.ts';
import type { Selector } from '../rules/label-selector.ts';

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
  /** From `status.lastUpdated`. */
  lastUpdated?: number;
  /** The Secret that holds its first-boot script. */
  userDataSecret?: string;
  /** Its settings for the platform. */
  provider?: Record<string, unknown>;
  /** What its conditions, and the provider's, say has gone wrong. */
  problems?: readonly string[];
  /** The lifecycle hooks that hold up its deletion, each with its owner. */
  hooks?: readonly string[];
}

export interface Condition {
  type: string;
  status: string;
  reason?: string;
  message?: string;
  since?: number;
}

export interface Taint {
  key?: string;
  value?: string;
  effect?: string;
}

export interface Node extends Metadata {
  addresses: readonly Address[];
  unschedulable: boolean;
  /** The field manager that set `spec.unschedulable`, which tells the operator's cordon from a person's. */
  cordonedBy?: string;
  /** The API keeps no time for one field, so these three are when the field's writer last changed the Node. */
  cordonedAt?: number;
  /** It takes no pods until its cloud provider has set it up. */
  cloudTainted: boolean;
  upgradingSince?: number;
  rebootRequiredSince?: number;
  providerId?: string;
  conditions: readonly Condition[];
  kubeletVersion?: string;
  kernelVersion?: string;
  osImage?: string;
  taints?: readonly Taint[];
  /** What it has for pods, as quantities by resource. */
  allocatable?: Readonly<Record<string, string>>;
  hasAttachedVolumes?: boolean;
}

/** A key of the `windows-instances` ConfigMap. `username` is absent when the operator could not parse `value`. */
export interface Entry {
  address: string;
  value: string;
  username?: string;
  /** When the ConfigMap last changed. */
  changedAt?: number;
  /** What a DNS name gave on this computer. The operator's pod may get another answer. */
  resolved?: readonly string[];
}

/** One Windows server, joined from whichever of these objects the cluster has for it. */
export interface Host {
  /** The Node's name, else the Machine's, else the entry's. */
  name: string;
  source: 'machine' | 'byoh' | 'unmanaged';
  machine?: Machine;
  /** Set when the source is a Machine of Cluster API. `machine` is then absent. */
  clusterApiMachine?: { name: string; namespace: string };
  node?: Node;
  entry?: Entry;
  /** Further entries that name this same server. */
  duplicateEntries?: readonly Entry[];
  /** The Machine's internal IPv4 address, else the Node's, else the entry's key. */
  address?: string;
}

export interface Fleet {
  hosts: Host[];
  /** The Machines and Nodes of `hosts`. */
  machines: Machine[];
  nodes: Node[];
  /** The rest, so that a name of theirs gets a better answer than "not found". */
  linux: { machines: Machine[]; nodes: Node[] };
}

export interface OperatorPod {
  name: string;
  ready: boolean;
  running: boolean;
  /** An evicted pod stays until someone deletes it. */
  ended: boolean;
  container: string;
  image: string;
  /** `sha256:…`, from the container's status or a pinned image. */
  imageDigest?: string;
  /** Why it is not ready. */
  problem?: string;
  /** Set by OLM. Saved files may have the pod without its Deployment. */
  conditionName?: string;
  restarts?: number;
  /** How its container last ended. */
  lastExit?: { reason?: string; at?: number };
  /** As the pod's spec has them, such as `300Mi`. */
  memory?: { limit?: string; request?: string };
}

/** An entry of the ConfigMap in which the operator pins host keys. */
export interface AddressPin {
  address: string;
  /** The API keeps no time for one entry, so this is when its writer last changed the ConfigMap. */
  writtenBy?: number;
}

export interface Operator {
  namespace: string;
  /** `conditionName` is that of the OperatorCondition which OLM has given it, and `refusal` is why no pod can be made. */
  deployment: Metadata & { replicas: number; image: string; conditionName?: string; refusal?: string };
  pod?: OperatorPod;
  ready: boolean;
  /** The release and commit that Nodes are compared with. Absent when unknown: it is never guessed. */
  version?: string;
  /** From `version`, else from what OLM installed. When it is absent, `contract` says nothing: see `requireRelease`. */
  release?: Release;
  contract: Contract;
  /** The services ConfigMap of `version`. */
  services?: ServicesConfig;
  /** The versions that have a services ConfigMap. */
  servicesVersions?: readonly string[];
  addressPins?: readonly AddressPin[];
  /** What saved files do not show, so that its absence means nothing. */
  unsaved?: Record<'pods' | 'readiness' | 'configMaps' | 'entries', boolean>;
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
  /** The Node that its subject names. Unverified: good for a report, not for an approval. */
  claimedNode?: string;
  /** Why the operator's rules refuse it. Only the latest pending requests of a Node are reviewed. */
  refusal?: string;
}

/** A MachineHealthCheck. Timeouts are in milliseconds. */
export interface HealthCheck extends Metadata {
  selector: Selector;
  unhealthyConditions: readonly { type: string; status: string; timeout: number }[];
  /** 0 when a Machine may take for ever to get its Node. */
  nodeStartupTimeout: number;
  /** A count or a percentage. With more unhealthy Machines than this, none is deleted. */
  maxUnhealthy: string;
  paused: boolean;
  pausedAt?: number;
}

/** A part of the cluster as read: its value, or why it could not be read. */
export type Read<T> = { value: T; error?: undefined } | { value?: undefined; error: PluginError };
