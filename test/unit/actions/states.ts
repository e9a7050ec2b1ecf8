import fc from 'fast-check';
import { wicdRules, wmcbRules } from '../../../src/lib/actions/planning/generation-rules.ts';
import { allMetadata, wholeNode } from '../../../src/lib/actions/planning/goal.ts';
import { contractFor, parseRelease } from '../../../src/lib/fleet/operator/contract.ts';
import { serviceDrift } from '../../../src/lib/fleet/drift/services.ts';
import { healthyCluster, meta, NOW, snapshotOf, W } from '../checks/healthy-cluster.ts';

export const WICD = 'windows-instance-config-daemon';
export const OVERLAY = 'hybrid-overlay-node';
export const releases = { WICD: '10.17.1', wmcb: '6.0.1' };

export const goals = {
  configure: { ...wholeNode, join: true },
  reconfigure: wholeNode,
  'reconfigure --clean': { ...wholeNode, clean: true },
  repair: { ...wholeNode, upgrade: false, hostIsOptional: true },
  'repair annotations': { version: true, metadata: allMetadata },
  'repair services': { services: true },
  'repair files': { files: 'all' },
  'repair csrs': { csrs: true },
  push: { files: 'payload' },
  'push kube-proxy': { files: ['Kube-Proxy'] },
  'push nonsense': { files: ['nonsense'] },
  restart: { restart: [] },
  'restart kubelet': { restart: ['KUBELET'] },
  'restart exporter': { restart: ['exporter'] },
  'restart wicd': { restart: ['wicd'] },
  reboot: { reboot: 'always' },
  'reboot --if-pending': { reboot: 'if-pending' },
};

const dependencies = { kubelet: ['containerd'], [OVERLAY]: ['kubelet'], 'kube-proxy': [OVERLAY] };
const services = ['containerd', 'kubelet', OVERLAY, 'kube-proxy', 'windows_exporter', WICD];
const program = (name: string) => `C:\\k\\${name}.exe`;

export const runningService = (name: string) => ({
  ...{ name, state: 'Running', startMode: 'Auto', command: program(name) },
  ...{ description: `OpenShift managed ${name}`, dependencies: dependencies[name] ?? [] },
});

const discard = (list, unwanted) => list.splice(0, Infinity, ...list.filter((each) => !unwanted(each)));
const setService = (name, fields) => (c) => Object.assign(c.facts.services.find((s) => s.name === name) ?? {}, fields);
const annotate = (key, value) => (c) => (c.node.annotations[W + key] = value);
const unannotate = (key) => (c) => delete c.node.annotations[W + key];
const pausedBy = (holder) => (c) =>
  Object.assign(c.operator.deployment, {
    replicas: 0,
    annotations: { 'oc-windows/pause': JSON.stringify({ version: 1, holders: [`oc-windows-${holder}`], since: 1 }) },
  });
const labelledByUs = (unqueued) => (c) => {
  c.machine.labels[`${W}ignore`] = 'true';
  c.leases = [{ name: 'oc-windows-win-a', record: { undo: [{ kind: 'ignored-machine', unqueued }] } }];
};
const sibling = (machineSet, annotations) => (c) => {
  const addresses = [{ type: 'InternalIP', address: '10.0.0.3' }];
  const labels = { 'machine.openshift.io/os-id': 'Windows' };
  const complete = { [`${W}version`]: c.operator.version, [`${W}pub-key-hash`]: 'hash' };
  for (const list of [c.machines, c.nodes]) discard(list, ({ name }) => name === 'win-b');
  c.machines.push({ ...meta('win-b'), labels, phase: 'Running', nodeName: 'win-b', machineSet, addresses });
  c.nodes.push({ ...c.node, ...meta('win-b'), labels: c.node.labels, addresses });
  c.nodes.at(-1).annotations = { ...complete, ...annotations };
};

/** Ways in which win-a and its cluster can differ from healthy ones. */
const hostFaults = {
  ...Object.fromEntries(
    services.flatMap((name) =>
      Object.entries({
        stopped: setService(name, { state: 'Stopped' }),
        stuck: setService(name, { state: 'Stop Pending' }),
        misdefined: setService(name, { command: `${program(name)} --wrong` }),
        missing: (c) => discard(c.facts.services, (service) => service.name === name),
        'file differs': (c) => discard(c.facts.files, ({ path }) => path === program(name)),
      }).map(([fault, apply]) => [`${name === WICD ? 'WICD' : name} ${fault}`, apply]),
    ),
  ),
  'WICD disabled': setService(WICD, { startMode: 'Disabled' }),
  'obsolete service': (c) =>
    (c.facts.services = [...c.facts.services.filter((s) => s.name !== 'old'), runningService('old')]),
  'foreign service': (c) => c.facts.services.push({ ...runningService('docker'), description: '' }),
  'bare host': (c) => Object.assign(c.facts, { services: [], files: [], containersFeature: false }),
  'CA bundle differs': (c) => discard(c.facts.files, ({ path }) => path.endsWith('.crt')),
  'CAs not imported': (c) => discard(c.facts.files, ({ path }) => path.endsWith('.pem')),
  'leftover file': (c) => (c.facts.listedFiles = ['C:\\k\\tls\\certs\\stray']),
  'unfinished swap': (c) => (c.facts.unfinishedSwap = true),
  'proxy changed': (c) => (c.operator.services.environment.HTTP_PROXY = 'http://proxy'),
  'reboot pending': (c) => (c.facts.rebootPending = true),
  'expired certificate': (c) =>
    (c.facts.certificates = [{ path: 'C:\\var\\lib\\kubelet\\pki\\kubelet-client-current.pem', expiresAt: NOW - 1 }]),
  'no Node': (c) => discard(c.nodes, (node) => node === c.node),
  'no version': unannotate('version'),
  'old version': annotate('version', '1.0.0'),
  'no desired-version': unannotate('desired-version'),
  'old desired-version': annotate('desired-version', '1.0.0'),
  'reboot-required': annotate('reboot-required', ''),
  'wrong hash': annotate('pub-key-hash', 'other'),
  vSphere: (c) => (c.infrastructure.platform = 'VSphere'),
  'other host name': (c) => (c.facts.hostname = 'WIN-TEMPLATE'),
};

const faults = {
  ...hostFaults,
  'disk full': (c) => (c.facts.freeBytes = 1),
  'boot noted': (c) => (c.notedBoot = { bootTime: 1, bootId: 'boot-1' }),
  'booted again': (c) => (c.facts.bootId = 'boot-2'),
  'clock set': (c) => (c.facts.bootTime += 3_600_000),
  'no hash': unannotate('pub-key-hash'),
  'empty hash': annotate('pub-key-hash', ''),
  'no worker label': (c) => delete c.node.labels['node-role.kubernetes.io/worker'],
  upgrading: (c) => (c.node.labels[`${W}upgrading`] = 'true'),
  cordoned: (c) => (c.node.unschedulable = true),
  'Machine deleted': (c) => (c.machine.deletedAt = NOW),
  'Machine failed': (c) => (c.machine.phase = 'Failed'),
  'no address': (c) => (c.machine.addresses = []),
  'no Machine': (c) => discard(c.machines, (machine) => machine === c.machine),
  BYOH: (c) => {
    faults['no Machine'](c);
    c.node.labels[`${W}byoh`] = 'true';
    c.entries = [{ address: '10.0.0.1', value: 'username=admin', username: 'admin' }];
  },
  'bad entry': (c) => c.entries.forEach((entry) => delete entry.username),
  'ignored by user': (c) => (c.machine.labels[`${W}ignore`] = 'true'),
  'labelled by us': labelledByUs(undefined),
  'labelled by us, unqueued': labelledByUs(true),
  'operator version unknown': (c) => (c.operator.version = undefined),
  'operator at 0': (c) => (c.operator.deployment.replicas = 0),
  'operator pod': (c) => (c.operator.pod = { name: 'wmco-1' }),
  'paused by us': pausedBy('win-a'),
  'paused by another': pausedBy('win-b'),
  'doomed sibling': sibling('win', { [`${W}pub-key-hash`]: 'other' }),
  'doomed stranger': sibling('other', { [`${W}pub-key-hash`]: 'other' }),
  'outdated sibling': sibling('win', { [`${W}version`]: '1.0.0' }),
  'OpenShift 4.8': (c) => (c.openShiftVersion = '4.8.2'),
  'health check': (c) =>
    (c.healthChecks = [
      {
        ...{ name: 'windows', selector: [], nodeStartupTimeout: 120_000 },
        unhealthyConditions: [{ type: 'Ready', status: 'False', timeout: 300_000 }],
      },
    ]),
};

/** A cluster whose only Windows host is win-a, with these faults. */
export function clusterWith(names: readonly string[] = [], version = releases.WICD) {
  const cluster = healthyCluster();
  const contract = contractFor(parseRelease(version));
  const wanted = services.filter((name) => contract.wicd || name !== WICD);
  const files = wanted.map((name) => ({
    ...{ kind: 'payload', path: `${name}.exe`, target: program(name) },
    ...{ sha256: name, size: 1000, services: [name] },
  }));
  const content = Buffer.from('-----BEGIN CERTIFICATE-----');
  const bundle = { kind: 'generated', target: 'C:\\k\\ca-bundle.crt', content, services: [], matches: () => true };
  Object.assign(cluster, { nodes: [cluster.node], entries: [], wanted });
  cluster.desired = { files: contract.registryCas ? [...files, bundle] : files, folders: [] };
  Object.assign(cluster.operator, {
    version,
    contract,
    services: { services: [], environment: {}, watchedVariables: ['HTTP_PROXY'] },
  });
  Object.assign(cluster.node.annotations, { [`${W}version`]: version, [`${W}desired-version`]: version });
  if (!contract.wicd) faults['no desired-version'](cluster);
  Object.assign(cluster.facts, {
    ...{ now: NOW, bootTime: 1, bootId: 'boot-1', addresses: ['10.0.0.1'], environment: {} },
    ...{ staged: [], listedFiles: [], missingFolders: [], unfinishedSwap: false },
    services: wanted.map(runningService),
    files: [...cluster.desired.files.map(onDisk), { path: 'C:\\k\\imported-certs.pem' }],
  });
  for (const name of names) faults[name](cluster);
  return cluster;
}

export const onDisk = ({ target, sha256, content }) => ({ path: target, sha256, content: content?.toString('base64') });

/** What a look at win-a gives the planner. */
export function observe(cluster, goal) {
  const { operator, facts, desired, notedBoot } = cluster;
  const snapshot = snapshotOf(cluster);
  const host = snapshot.fleet.hosts.find(({ name }) => name !== 'win-b');
  const node = host?.node;
  const desiredServices = cluster.wanted.map((name) => ({
    name,
    fits: ({ command, startMode }) => command === program(name) && startMode === 'Auto',
  }));
  const wrong = {
    hash: node && node.annotations[`${W}pub-key-hash`] !== 'hash',
    labels: node && !('node-role.kubernetes.io/worker' in node.labels),
  };
  return {
    ...{ goal, host, node, snapshot, operator, facts, desired, desiredServices, notedBoot, csrs: [] },
    platform: cluster.infrastructure.platform,
    rules: operator.contract.wicd ? wicdRules : wmcbRules,
    metadata: goal.metadata?.filter((field) => wrong[field]) ?? [],
    serviceDrift: serviceDrift(desiredServices, facts),
  };
}

export const stateOf = (command: string, names: readonly string[] = [], release?: string) =>
  observe(clusterWith(names, release), goals[command]);

export const someHostFaults = fc.shuffledSubarray(Object.keys(hostFaults), { maxLength: 6 });
