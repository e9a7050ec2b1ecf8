import { controlledBy, type KubeObject, type Machine, type Strings, timestamp } from '../api/objects.ts';
import { MACHINE_NAMESPACE, paths } from '../api/paths.ts';
import type { Cluster } from './cluster.ts';
import { CLUSTER_ID, machineAddresses, platforms } from './platforms.ts';

export const OS_LABEL = 'machine.openshift.io/os-id';
export const WORKER_LABEL = 'node-role.kubernetes.io/worker';
export const MACHINE_FINALIZER = 'machine.machine.openshift.io';
export const WINDOWS_SET = 'win';
const HEALTH_CHECK = 'windows';

const SET_LABEL = 'machine.openshift.io/cluster-api-machineset';
const HOUR_MS = 3_600_000;

export async function createMachineSet(cluster: Cluster, name: string, os: 'Windows' | 'Linux'): Promise<void> {
  const windows = os === 'Windows';
  const selector = { 'machine.openshift.io/cluster-api-cluster': CLUSTER_ID, [SET_LABEL]: name };
  const labels: Strings = {
    ...selector,
    'machine.openshift.io/cluster-api-machine-role': 'worker',
    'machine.openshift.io/cluster-api-machine-type': 'worker',
    ...(windows && { [OS_LABEL]: 'Windows' }),
  };
  const value = {
    ...platforms[cluster.settings.platform].providerSpec(windows ? 'windows-server-2022' : `${CLUSTER_ID}-rhcos`),
    userDataSecret: { name: windows ? 'windows-user-data' : 'worker-user-data' },
  };
  const spec = { metadata: { labels: { [WORKER_LABEL]: '' } }, providerSpec: { value } };
  await cluster.api.create(paths.machineSets(), {
    apiVersion: 'machine.openshift.io/v1beta1',
    kind: 'MachineSet',
    metadata: { name, labels: { 'machine.openshift.io/cluster-api-cluster': CLUSTER_ID } },
    spec: { replicas: 0, selector: { matchLabels: selector }, template: { metadata: { labels }, spec } },
  });
}

export async function createHealthCheck({ api }: Cluster): Promise<void> {
  await api.create(paths.healthChecks(), {
    apiVersion: 'machine.openshift.io/v1beta1',
    kind: 'MachineHealthCheck',
    metadata: { name: HEALTH_CHECK },
    spec: {
      selector: { matchLabels: { [SET_LABEL]: WINDOWS_SET } },
      unhealthyConditions: ['False', 'Unknown'].map((status) => ({ type: 'Ready', status, timeout: '300s' })),
      maxUnhealthy: '100%',
      nodeStartupTimeout: '2h',
    },
  });
}

export interface MachinePlan {
  name: string;
  address: string;
  machineSet: string;
  ageMs?: number;
  labels?: Strings;
}

/** A Provisioned Machine, as its MachineSet and the cloud would have made it. */
export async function createMachine(cluster: Cluster, plan: MachinePlan): Promise<Machine> {
  const { api, settings, controlPlane } = cluster;
  const { name, address, ageMs = 0 } = plan;
  const set = await scaleMachineSet(cluster, plan.machineSet, +1);
  const { template } = set.spec as { template: { metadata: { labels: Strings }; spec: object } };
  await api.create(paths.machines(), {
    apiVersion: 'machine.openshift.io/v1beta1',
    kind: 'Machine',
    metadata: {
      name,
      labels: { ...template.metadata.labels, ...plan.labels },
      ownerReferences: controlledBy(set),
      finalizers: [MACHINE_FINALIZER],
    },
    spec: { ...template.spec, providerID: platforms[settings.platform].providerId(name) },
  });
  if (ageMs > 0) await controlPlane.etcd.backdate(`machine.openshift.io/machines/${MACHINE_NAMESPACE}/${name}`, ageMs);
  return api.patchStatus<Machine>(paths.machines(name), {
    phase: 'Provisioned',
    addresses: machineAddresses(settings.platform, name, address),
    lastUpdated: timestamp(Date.now() - ageMs),
  });
}

let scaling: Promise<unknown> = Promise.resolve();

/** One at a time, since Machines are added side by side. */
function scaleMachineSet({ api }: Cluster, name: string, by: number): Promise<KubeObject> {
  const scaled = scaling.then(async () => {
    const { spec } = await api.read<{ spec: { replicas: number } }>(paths.machineSets(name));
    const replicas = spec.replicas + by;
    await api.patch(paths.machineSets(name), { spec: { replicas } });
    return api.patchStatus(paths.machineSets(name), { replicas });
  });
  scaling = scaled.catch(() => undefined);
  return scaled;
}

export const CONTROL_PLANE_NODE = { name: 'master-0', address: '198.19.0.1' };

export async function createLinuxNodes(cluster: Cluster): Promise<void> {
  const worker = { name: 'worker-0', address: '198.19.0.2' };
  await createMachineSet(cluster, 'worker', 'Linux');
  await createMachine(cluster, { ...worker, machineSet: 'worker', ageMs: 720 * HOUR_MS });
  await Promise.all([
    createLinuxNode(cluster, CONTROL_PLANE_NODE.name, CONTROL_PLANE_NODE.address, 'control-plane'),
    createLinuxNode(
      cluster,
      platforms[cluster.settings.platform].nodeName(worker.name, worker.address),
      worker.address,
      'worker',
    ),
  ]);
}

async function createLinuxNode({ api, settings }: Cluster, name: string, address: string, role: string): Promise<void> {
  const now = timestamp();
  await api.create(paths.nodes(), {
    metadata: {
      name,
      labels: {
        'kubernetes.io/hostname': name,
        'kubernetes.io/os': 'linux',
        'kubernetes.io/arch': 'amd64',
        'node.openshift.io/os_id': 'rhcos',
        [`node-role.kubernetes.io/${role}`]: '',
      },
    },
    status: {
      addresses: [
        { type: 'InternalIP', address },
        { type: 'Hostname', address: name },
      ],
      conditions: [
        { type: 'Ready', status: 'True', reason: 'KubeletReady', lastHeartbeatTime: now, lastTransitionTime: now },
      ],
      daemonEndpoints: { kubeletEndpoint: { Port: 10250 } },
      nodeInfo: {
        kubeletVersion: settings.release.kubernetes,
        operatingSystem: 'linux',
        architecture: 'amd64',
        osImage: 'Red Hat Enterprise Linux CoreOS',
      },
    },
  });
}
