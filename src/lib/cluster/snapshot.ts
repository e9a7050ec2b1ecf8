import { exitCodes, PluginError } from '../errors.ts';
import { endpointsName } from '../fleet/desired/metrics-endpoints.ts';
import { leaseLabel } from '../fleet/model/host-lease.ts';
import { keySecretName, labels, machineApiNamespace, userDataName } from '../fleet/model/names.ts';
import type { Read } from '../fleet/model/objects.ts';
import { NotServed, parseNodes, type RawCluster, type Snapshot, toSnapshot } from '../fleet/model/snapshot.ts';
import { parseOperatorDeployment } from '../fleet/parse/operator.ts';
import { hasStatus } from './client/api-error.ts';
import type { Api } from './client/api.ts';
import { paths } from './client/paths.ts';
import { notKubernetes } from './client/transport/refusal.ts';
import { keyFactsOf, userDataState } from './resources/cluster-key.ts';
import { resolveEntries } from './resources/entries.ts';
import { markAbandonedIfProcessDied } from './resources/leases.ts';
import { defaultOperatorNamespace, findOperatorObjects } from './resources/operator.ts';
import { withDeathHere } from './resources/relay-pod.ts';

export const windowsNodes = { labelSelector: `${labels.os}=windows` };

export async function readSnapshot(api: Api, namespace: string | undefined): Promise<Snapshot> {
  return parseCluster(await readCluster(api, namespace));
}

export async function parseCluster(raw: RawCluster): Promise<Snapshot> {
  const snapshot = await toSnapshot(raw, resolveEntries);
  const leases = snapshot.parts.leases?.value?.map(markAbandonedIfProcessDied);
  const relays = snapshot.parts.relays?.value?.map(withDeathHere);
  const judged = { ...(leases && { leases: { value: leases } }), ...(relays && { relays: { value: relays } }) };
  return { ...snapshot, parts: { ...snapshot.parts, ...judged } };
}

/** Asks for everything at once, guessing the operator's namespace. Only being unable to list Nodes is fatal. */
export async function readCluster(api: Api, namespace: string | undefined): Promise<RawCluster> {
  const guess = namespace ?? defaultOperatorNamespace;
  const nodes = api.list(paths.nodes(), windowsNodes).catch((error: unknown) => {
    throw hasStatus(error, 404) ? notKubernetes(api.server, 'it has no Nodes resource') : error;
  });
  const operator = attempt(findOperatorObjects(api, namespace).then((found) => found ?? null));
  const guessed = readNamespaced(api, guess, nodes);
  const namespaced = operator.then(({ value }) => {
    const actual = value ? parseOperatorDeployment(value.deployment).namespace : guess;
    return actual === guess ? guessed : readNamespaced(api, actual, nodes);
  });
  const clusterWide = allOf({
    machines: list(api, paths.machines(), 'Machine API'),
    healthChecks: list(api, paths.healthChecks(), 'Machine API'),
    csrs: list(api, paths.csrs(), 'certificates.k8s.io/v1'),
    infrastructure: get(api, paths.infrastructures('cluster')),
    network: get(api, paths.networkConfigs('cluster')),
    networkOperator: get(api, paths.networkOperators('cluster')),
    clusterVersion: get(api, paths.clusterVersions('version')),
    apiVersion: get(api, '/version'),
  });
  // The server takes several times as long to list Machines as Nodes.
  const early = nodes.then(parseNodes);
  const [listed, found, inNamespace, rest] = await Promise.all([
    nodes,
    operator,
    namespaced,
    clusterWide,
    guessed,
    early,
  ]);
  return { now: api.now(), nodes: listed, parts: { operator: found, ...inNamespace, ...rest } };
}

function readNamespaced(api: Api, namespace: string, nodes: Promise<unknown[]>): Promise<RawCluster['parts']> {
  const key = api.get(paths.secrets(namespace, keySecretName));
  const userData = api.get(paths.secrets(machineApiNamespace, userDataName));
  return allOf({
    leases: attempt(api.list(paths.leases(namespace), { labelSelector: leaseLabel })),
    namespace: get(api, paths.namespaces(namespace)),
    endpoints: get(api, paths.endpoints(namespace, endpointsName)),
    key: attempt(Promise.all([key, nodes]).then(([secret, listed]) => keyFactsOf(secret, namespace, listed))),
    userData: attempt(Promise.all([userData, key]).then(([data, secret]) => userDataState(data, secret, namespace))),
  });
}

/** Gives a PluginError as the result instead of throwing it. Ctrl-C and bugs still throw. */
export async function attempt<T>(read: Promise<T>): Promise<Read<T>> {
  try {
    return { value: await read };
  } catch (error) {
    if (error instanceof PluginError && error.exitCode !== exitCodes.interrupted) return { error };
    throw error;
  }
}

function get(api: Api, path: string): Promise<Read<unknown>> {
  return attempt(api.get(path).then((raw) => raw ?? null));
}

function list(api: Api, path: string, group: string): Promise<Read<unknown[]>> {
  const explain = (error: unknown): never => {
    throw hasStatus(error, 404) ? new NotServed(`the cluster has no ${group}`) : error;
  };
  return attempt(api.list(path).catch(explain));
}

export async function allOf<T extends Record<string, Promise<unknown>>>(
  reads: T,
): Promise<{ [K in keyof T]: Awaited<T[K]> }> {
  const entries = await Promise.all(Object.entries(reads).map(async ([name, read]) => [name, await read]));
  return Object.fromEntries(entries) as { [K in keyof T]: Awaited<T[K]> };
}
