import * as v from 'valibot';
import { PluginError } from '../../errors.ts';
import { type MirrorRule, parseMirrorRules } from '../desired/files/inputs.ts';
import { type Endpoints, monitoringEnabled, parseEndpoints } from '../desired/metrics-endpoints.ts';
import { describeOperator, type OperatorObjects, withVersionOfNodes } from '../operator/describe.ts';
import { type LogEntry, parseOperatorLog } from '../operator/log.ts';
import type { Upgrade } from '../operator/upgrade.ts';
import {
  type HybridOverlay,
  type Network,
  parseHybridOverlay,
  parseInfrastructure,
  parseNetwork,
} from '../parse/cluster-config.ts';
import { parseClusterUpgradeBar } from '../parse/cluster-upgradeable.ts';
import { instancesName, parseEntries } from '../parse/config-maps.ts';
import { parseCsr } from '../parse/csr.ts';
import { parseHostLease } from '../parse/lease.ts';
import { parseHealthCheck, parseMachine } from '../parse/machine.ts';
import { parseMetadata } from '../parse/metadata.ts';
import { parseNode } from '../parse/node.ts';
import type { OperatorCondition } from '../parse/operator-condition.ts';
import { type Budget, parseBudget, parsePod, type Pod } from '../parse/pod.ts';
import { parseAs } from '../parse/schema.ts';
import { withRefusals } from '../rules/csr-review.ts';
import { withRedactedMessages } from '../rules/redact-messages.ts';
import { type HostLease, leaseName } from './host-lease.ts';
import type { HostReport } from './host-report.ts';
import { toFleet } from './hosts.ts';
import { versionOf } from './node-state.ts';
import type { Csr, Entry, Fleet, HealthCheck, Host, Infrastructure, Machine, Node, Operator, Read } from './objects.ts';
import { parseRelay, type Relay } from './relay.ts';
import { parseRuntimeClass, type RuntimeClass } from '../parse/runtime-class.ts';
import { parseMachineSet, type MachineSet } from '../parse/machine-set.ts';
import { parseClusterApiMachine, type ClusterApiMachine } from '../parse/cluster-api-machine.ts';
import { parseProxy, type Proxy } from '../parse/proxy.ts';
import { parseService, type Service } from '../parse/service.ts';
import { type ClusterEvent, parseEvent } from '../parse/event.ts';

/** All that checks need to know of the cluster's key. None of it is secret. */
export const keyFactsSchema = v.object({
  problem: v.optional(
    v.object({ kind: v.picklist(['missing', 'invalid']), message: v.string(), hints: v.array(v.string()) }),
  ),
  keyHash: v.optional(v.string()),
  /** The Nodes whose `username` annotation the key does not open. */
  unreadableUsernames: v.array(v.string()),
  /** A change of key that has begun and not ended. It has no fingerprint if its note cannot be read. */
  rotation: v.optional(v.object({ fingerprint: v.optional(v.string()), inSecret: v.boolean() })),
});

export type KeyFacts = v.InferOutput<typeof keyFactsSchema>;

/** The cluster as JSON, from the API server or from files. `null` is an object that does not exist. */
export interface RawParts {
  operator: OperatorObjects | null;
  machines: unknown[];
  csrs: unknown[];
  leases: unknown[];
  healthChecks: unknown[];
  infrastructure: unknown;
  network: unknown;
  networkOperator: unknown;
  clusterVersion: unknown;
  apiVersion: unknown;
  namespace: unknown;
  endpoints: unknown;
  key: KeyFacts;
  userData: 'fresh' | 'stale' | 'missing';
  log: string;
  pods: unknown[];
  budgets: unknown[];
  mirrorSets: unknown[];
  /** The log of the operator's container that ended last. Empty if none has. */
  previousLog: string;
  podEvents: unknown[];
  /** The Events of Machines, MachineSets, Nodes and the operator's own objects. */
  hostEvents: unknown[];
  runtimeClasses: unknown[];
  machineSets: unknown[];
  clusterApiMachines: unknown[];
  proxy: unknown;
  services: unknown[];
  /** From a must-gather, which does not always say whose they are. A live look has them in `reports`. */
  serviceLogs: { host?: string; service: string; text: string; /** Not of a must-gather. */ isLoose?: boolean }[];
  reports: Record<string, HostReport>;
}

/** A part that is absent was not asked for. */
type Reads<T> = { [K in keyof T]?: Read<T[K]> };

export interface RawCluster {
  now: number;
  nodes: unknown[];
  parts: Reads<RawParts>;
  partial?: Snapshot['partial'];
}

export interface Parts {
  installed: boolean;
  operator: Operator;
  /** The operator's version. */
  version: string;
  machines: Machine[];
  entries: readonly Entry[];
  csrs: Csr[];
  leases: HostLease[];
  relays: Relay[];
  healthChecks: HealthCheck[];
  infrastructure: Infrastructure;
  network: Network;
  hybridOverlay: HybridOverlay;
  openShiftVersion: string;
  /** Why the ClusterVersion has Upgradeable=False, or `null`. */
  clusterUpgradeBar: string | null;
  apiVersion: string;
  monitoring: boolean;
  endpoints: Endpoints | null;
  key: KeyFacts;
  keyHash: string;
  userData: RawParts['userData'];
  log: LogEntry[];
  pods: Pod[];
  budgets: Budget[];
  mirrorRules: MirrorRule[];
  previousLog: string;
  podEvents: ClusterEvent[];
  hostEvents: ClusterEvent[];
  runtimeClasses: RuntimeClass[];
  machineSets: MachineSet[];
  clusterApiMachines: ClusterApiMachine[];
  proxy: Proxy | null;
  services: Service[];
  serviceLogs: RawParts['serviceLogs'];
  /** By the host's name. */
  reports: Record<string, HostReport>;
  /** Only `preflight --upgrade` has these two. */
  upgrade: Upgrade;
  /** `null` if OLM has given the operator none. */
  operatorCondition: OperatorCondition | null;
}

export interface Snapshot {
  /** By the API server's clock. */
  now: number;
  fleet: Fleet;
  parts: Reads<Parts>;
  /** Why a part may not be whole. Its checks run, and are listed as skipped too. */
  partial?: Partial<Record<keyof Parts, string>>;
  /** Set if it was read from files, and not from the cluster. */
  saved?: { unusedFiles: readonly { path: string; reason: string }[] };
}

/** The cluster has no such kind of object, which is not the same as being unable to tell. */
export class NotServed extends PluginError {}

const clusterVersionSchema = v.object({ status: v.object({ desired: v.object({ version: v.string() }) }) });

const parsedNodes = new WeakMap<readonly unknown[], Node[]>();

/** Each list is parsed once, so a reader may do it while it waits for the rest of the cluster. */
export function parseNodes(raw: readonly unknown[]): Node[] {
  const nodes = parsedNodes.get(raw) ?? raw.map(parseNode);
  parsedNodes.set(raw, nodes);
  return nodes;
}

/** `resolve` may add to the entries what their DNS names resolve to. */
export async function toSnapshot(
  { now, nodes: rawNodes, parts: raw, partial }: RawCluster,
  resolve = (entries: readonly Entry[], _nodes: readonly Node[]): Promise<readonly Entry[]> => Promise.resolve(entries),
): Promise<Snapshot> {
  const nodes = parseNodes(rawNodes);
  const objects = map(raw.operator, (found) => found ?? fail('the operator is not installed'));
  const operator = map(objects, (found) => withVersionOfNodes(describeOperator(found), nodes.map(versionOf)));
  const listed = map(objects, ({ configMaps, unsaved }) =>
    unsaved?.entries
      ? fail(`the files lack the Nodes or ConfigMap ${instancesName}`)
      : parseEntries(configMaps.find((each) => parseMetadata(each).name === instancesName)),
  );
  const entries = listed?.value ? { value: await resolve(listed.value, nodes) } : listed;
  const machines = eachQuoted(raw.machines, parseMachine);
  const known = machines?.error instanceof NotServed ? [] : machines?.value;
  const clusterApiMachines = eachQuoted(raw.clusterApiMachines, parseClusterApiMachine);
  const parts: Reads<Parts> = {
    installed: map(raw.operator, (found) => found !== null),
    operator,
    version: map(operator, ({ version }) => version ?? fail("the operator's version is unknown")),
    machines,
    entries,
    csrs: each(raw.csrs, parseCsr),
    leases: each(raw.leases, (lease) => parseHostLease(lease, now)),
    relays:
      objects?.value && !objects.value.relays
        ? undefined
        : map(objects, ({ relays = [] }) => relays.map((pod) => parseRelay(pod, now))),
    healthChecks: each(raw.healthChecks, parseHealthCheck),
    infrastructure: one(raw.infrastructure, 'Infrastructure', parseInfrastructure),
    network: one(raw.network, 'Network', parseNetwork),
    hybridOverlay: one(raw.networkOperator, 'Network of operator.openshift.io', parseHybridOverlay),
    openShiftVersion: one(
      raw.clusterVersion,
      'ClusterVersion',
      (found) => parseAs('ClusterVersion', clusterVersionSchema, found).status.desired.version,
    ),
    clusterUpgradeBar: one(raw.clusterVersion, 'ClusterVersion', parseClusterUpgradeBar),
    apiVersion: one(
      raw.apiVersion,
      'version',
      (found) => parseAs('version', v.object({ gitVersion: v.string() }), found).gitVersion,
    ),
    monitoring: one(raw.namespace, 'such namespace', (found) => monitoringEnabled(parseMetadata(found))),
    endpoints: map(raw.endpoints, (found) => (found === null ? null : parseEndpoints(found))),
    key: raw.key,
    keyHash: map(raw.key, ({ keyHash }) => keyHash ?? fail("the cluster's key cannot be used")),
    userData: raw.userData,
    log: map(raw.log, parseOperatorLog),
    pods: eachQuoted(raw.pods, parsePod),
    budgets: each(raw.budgets, parseBudget),
    mirrorRules: map(raw.mirrorSets, (sets) =>
      sets.flatMap((set) => parseMirrorRules(set) ?? fail('a mirror set has an entry that cannot be read')),
    ),
    previousLog: raw.previousLog,
    podEvents: eachQuoted(raw.podEvents, parseEvent),
    hostEvents: eachQuoted(raw.hostEvents, parseEvent),
    runtimeClasses: each(raw.runtimeClasses, parseRuntimeClass),
    machineSets: eachQuoted(raw.machineSets, parseMachineSet),
    clusterApiMachines,
    proxy: map(raw.proxy, (found) => (found === null ? null : parseProxy(found))),
    services: each(raw.services, parseService),
    serviceLogs: raw.serviceLogs,
    reports: raw.reports,
  };
  const fleet = toFleet({
    machines: known,
    nodes,
    entries: entries?.value ?? [],
    clusterApiMachines: clusterApiMachines?.value,
  });
  if (parts.csrs?.value && operator?.value)
    parts.csrs = { value: await withRefusals(parts.csrs.value, fleet.hosts, operator.value.namespace) };
  return { now, parts, partial, fleet };
}

/** For work that must not go on with a partial view. */
export function required<K extends keyof Parts>({ parts }: Snapshot, name: K): Parts[K] {
  const read: Read<Parts[K]> | undefined = parts[name];
  if (read === undefined || read.error) throw read?.error ?? new Error(`${name} was not read`);
  return read.value;
}

/** As `required`, for objects that a cluster may not serve at all. */
export function requiredIfServed<K extends 'machines' | 'healthChecks'>(snapshot: Snapshot, name: K): Parts[K] {
  return snapshot.parts[name]?.error instanceof NotServed ? [] : required(snapshot, name);
}

function map<A, B>(read: Read<A> | undefined, parse: (value: A) => B): Read<B> | undefined {
  if (read === undefined || read.error) return read;
  try {
    return { value: parse(read.value) };
  } catch (error) {
    if (error instanceof PluginError) return { error };
    throw error;
  }
}

function each<T>(read: Read<unknown[]> | undefined, parse: (raw: unknown) => T): Read<T[]> | undefined {
  return map(read, (items) => items.map(parse));
}

/** For objects whose messages come from other programs, which put passwords in them. */
function eachQuoted<T>(read: Read<unknown[]> | undefined, parse: (raw: unknown) => T): Read<T[]> | undefined {
  return each(read, (raw) => parse(withRedactedMessages(raw)));
}

function one<T>(read: Read<unknown> | undefined, kind: string, parse: (raw: unknown) => T): Read<T> | undefined {
  return map(read, (raw) => (raw === null ? fail(`the cluster has no ${kind}`) : parse(raw)));
}

function fail(reason: string): never {
  throw new PluginError(reason);
}

export function leaseOf(snapshot: Snapshot, host: Host): HostLease | undefined {
  return required(snapshot, 'leases').find(({ name }) => name === leaseName(host));
}

/** The entries of these hosts that `windows-instances` does not have yet. */
export function unstoredEntries({ parts }: Snapshot, hosts: readonly Host[]): Entry[] {
  const isStored = ({ address, value }: Entry): boolean | undefined =>
    parts.entries?.value?.some((stored) => stored.address === address && stored.value === value);
  return hosts.flatMap(({ entry }) => (entry && !isStored(entry) ? entry : []));
}

/** The fleet as it will be once these entries have been added. */
export function withEntries(snapshot: Snapshot, added: readonly Entry[]): Snapshot {
  if (added.length === 0) return snapshot;
  const addresses = new Set(added.map(({ address }) => address));
  const entries = [...required(snapshot, 'entries').filter(({ address }) => !addresses.has(address)), ...added];
  const [machines, { nodes }] = [requiredIfServed(snapshot, 'machines'), snapshot.fleet];
  return { ...snapshot, fleet: toFleet({ machines, nodes, entries }) };
}
