import { describe, expect, test } from 'vitest';
import { findingIds } from '../../../src/lib/checks/catalog.ts';
import { runChecks } from '../../../src/lib/checks/run.ts';
import { contractFor } from '../../../src/lib/fleet/operator/contract.ts';
import { reportAfter } from './faults.ts';
import { ago, healthyCluster, meta, NOW, outcomeAfter, snapshotOf, W } from './healthy-cluster.ts';

const set = Object.assign;
const unconfigure = (c) => delete c.node.annotations[`${W}version`];
const logLine = (error: string, minutes = 1, name = 'win-a') =>
  JSON.stringify({
    level: 'error',
    ts: ago(minutes) / 1000,
    msg: 'Reconciler error',
    controller: 'machine',
    name,
    error,
  });
const SUCCESS = `${new Date(NOW).toISOString()}\tINFO\tnc 10.0.0.1\tinstance has been configured as a worker node\t{"version": "10"}`;
const logs = (error: string) => (c) => unconfigure(c) && c.logLines.push(logLine(error, 2), logLine(error));
const inLog = (error: string) => [logs(error), (c) => logs(error)(c) && c.logLines.push(SUCCESS)];
const lease = (abandoned: boolean, undo: object[]) => ({
  ...meta('oc-windows-win-a'),
  holder: 'me',
  acquiredAt: ago(9),
  abandoned,
  record: { host: 'win-a', command: 'restart', undo },
});
const newMachine =
  (minutes: number, more = {}) =>
  (c) =>
    c.machines.push({
      ...c.machine,
      ...meta('win-n'),
      labels: c.machine.labels,
      nodeName: undefined,
      phase: 'Provisioned',
      addresses: [{ type: 'InternalIP', address: '10.0.0.9' }],
      createdAt: ago(minutes),
      ...more,
    });
const mirrored =
  (source: string, ...mirrors: string[]) =>
  (c) =>
    c.mirrorRules.push({ set: 'mirrors', source, mirrors, byTag: false });
const notReady = (c) => (c.node.conditions[0] = { type: 'Ready', status: 'False', since: ago(1) });
const healthCheck = (paused: boolean) => (c) =>
  notReady(c) &&
  c.healthChecks.push({
    ...meta('mhc'),
    selector: [],
    unhealthyConditions: [{ type: 'Ready', status: 'False', timeout: 300_000 }],
    paused,
  });
const csr = (state: string) => (c) =>
  c.csrs.push({ ...meta('csr-1'), signer: 'kubernetes.io/kubelet-serving', state, claimedNode: 'win-a' });
const pod = (more: object) => (c) =>
  c.pods.push({ ...meta('web'), namespace: 'shop', tolerations: [], troubles: [], ...more });
const budget = (disruptionsAllowed: number) => (c) =>
  pod({ nodeName: 'win-a' })(c) &&
  set(c.node, { unschedulable: true }) &&
  c.budgets.push({ ...meta('pdb'), namespace: 'shop', selector: [], disruptionsAllowed });
const failure = (kind: string) => (c) => (c.reports['win-a'] = { failure: { kind, message: 'no', hints: [] } });
const service = (fault: string) => [
  (c) => c.report.services[fault].push('kubelet'),
  (c) => c.report.services[fault].push('kubelet') && c.nodes.shift(),
];
const upgrading = (minutes: number) => (c) =>
  set(c.node, { upgradingSince: ago(minutes), unschedulable: true }) &&
  set(c.node.labels, { [`${W}upgrading`]: 'true' }) &&
  set(c.node.annotations, { [`${W}version`]: '10.16.0-a' });
const fresh = (c) => unconfigure(c) && set(c.machine, { createdAt: ago(8) }) && set(c.node, { unschedulable: true });
/** A fault, and the same on a node that the operator is still configuring. */
const unlessFresh = (fault) => [fault, (c) => fresh(c) && fault(c)];
const release = (c, ...parts) => set(c.operator, { release: parts, contract: contractFor(parts as never) });
const on = (platform: string, c) => set(c.infrastructure, { platform });

/** For each id: what raises it, and a look-alike that does not. */
const CASES = {
  'cluster/network-type': [(c) => (c.network.type = 'OpenShiftSDN'), (c) => (c.network.podNetworks = ['10.0.0.0/14'])],
  'cluster/hybrid-overlay-missing': [
    (c) => (c.hybridOverlay.networks = []),
    (c) => (c.hybridOverlay.networks = ['10.200.0.0/16']),
  ],
  'cluster/cidr-overlap': [
    (c) => (c.hybridOverlay.networks = ['10.131.0.0/16']),
    (c) => (c.hybridOverlay.networks = ['10.132.0.0/16', 'fd00::/48']),
  ],
  'cluster/vxlan-port': [(c) => on('VSphere', c), (c) => on('VSphere', c) && (c.hybridOverlay.vxlanPort = 9898)],
  'operator/not-installed': [(c) => (c.installed = false), (c) => (c.operator.ready = false)],
  'operator/left-paused': [
    (c) => c.leases.push(lease(true, [{ kind: 'stopped-operator' }])),
    (c) => c.leases.push(lease(false, [{ kind: 'stopped-operator' }]), lease(true, [])),
  ],
  'operator/relay-left': [true, false].map((abandoned) => (c) => (c.relays = [{ ...meta('relay'), abandoned }])),
  'operator/not-ready': [
    (c) => (c.operator.ready = false),
    (c) =>
      set(c.operator, { ready: false }) &&
      set(c.operator.deployment, {
        replicas: 0,
        annotations: { 'oc-windows/pause': '{"version":1,"holders":["a"],"since":1}' },
      }),
  ],
  'operator/private-key-missing': [
    (c) => (c.key.problem = { kind: 'missing', message: 'no', hints: [] }),
    (c) => (c.key = new Error('forbidden')),
  ],
  'operator/private-key-invalid': [
    (c) => (c.key.problem = { kind: 'invalid', message: 'no', hints: [] }),
    (c) => (c.key.problem = { kind: 'missing', message: 'no', hints: [] }),
  ],
  'operator/user-data-stale': [(c) => (c.userData = 'stale'), (c) => (c.userData = new Error('forbidden'))],
  'operator/version-skew': [
    (c) => (c.openShiftVersion = '4.1.7'),
    (c) => release(c, 4, 0, 0) && (c.openShiftVersion = '4.9.1'),
  ],
  'operator/version-unknown': [(c) => release(c, 12, 0, 0), (c) => release(c, 11, 0, 9)],
  'operator/reconcile-error': [
    logs('something odd'),
    (c) => c.logLines.push(logLine('odd', 90, 'x'), logLine('odd', 80, 'x'), logLine('once', 1, 'x')),
  ],
  'machine/failed': [
    (c) => (c.machine.phase = 'Failed'),
    (c) => set(c.machine, { phase: 'Failed', deletedAt: ago(1) }),
  ],
  'machine/no-internal-ip': [
    (c) => (c.machine.addresses = [{ type: 'InternalIP', address: 'fe80::1' }]),
    newMachine(60, { phase: 'Provisioning', addresses: [] }),
  ],
  'machine/os-label-missing': [
    (c) => (c.machine.labels = {}),
    newMachine(60, { labels: {}, userDataSecret: 'worker-user-data' }),
  ],
  'machine/name-too-long': [
    (c) => on('Azure', c) && (c.machine.name = 'a'.repeat(16)),
    (c) => (c.machine.name = 'a'.repeat(16)),
  ],
  'machine/no-node': [newMachine(45), newMachine(10)],
  'machine/ignored': [
    (c) => (c.machine.labels[`${W}ignore`] = 'true'),
    (c) =>
      set(c.machine.labels, { [`${W}ignore`]: 'true' }) &&
      c.leases.push(lease(false, [{ kind: 'ignored-machine', uid: 'win-a' }])),
  ],
  'machine/stale-host-key': [9, 1].map(
    (minutes) => (c) =>
      newMachine(5)(c) &&
      set(c.operator, { contract: contractFor(), addressPins: [{ address: '10.0.0.9', writtenBy: ago(minutes) }] }),
  ),
  'machine/health-check-due': [healthCheck(false), healthCheck(true)],
  'node/key-hash-mismatch': unlessFresh((c) => delete c.node.annotations[`${W}pub-key-hash`]),
  'node/not-ready': [notReady, (c) => notReady(c) && c.leases.push(lease(false, []))],
  'node/version-missing': [unconfigure, fresh],
  'node/version-outdated': [(c) => (c.node.annotations[`${W}version`] = '10.17.1-0000000'), upgrading(5)],
  'node/desired-version-missing': [
    (c) => delete c.node.annotations[`${W}desired-version`],
    (c) => release(c, 6, 0, 0) && delete c.node.annotations[`${W}desired-version`],
  ],
  'node/username-invalid': [
    (c) => c.key.unreadableUsernames.push('win-a'),
    (c) => release(c, 4, 0, 0) && delete c.node.annotations[`${W}username`],
  ],
  'node/label-missing': unlessFresh((c) => delete c.node.labels['node-role.kubernetes.io/worker']),
  'node/cloud-taint': ['Azure', 'AWS'].map(
    (platform) => (c) => set(c.infrastructure, { platform }) && (c.node.cloudTainted = true),
  ),
  'node/kubelet-skew': [(c) => (c.node.kubeletVersion = 'v1.31.0'), (c) => (c.node.kubeletVersion = 'v1.27.9+abc')],
  'node/cordoned': [(c) => (c.node.unschedulable = true), notReady],
  'node/upgrade-stuck': [upgrading(90), upgrading(5)],
  'node/reboot-pending': [40, 2].map(
    (minutes) => (c) =>
      set(c.node, { rebootRequiredSince: ago(minutes) }) && (c.node.annotations[`${W}reboot-required`] = ''),
  ),
  'node/pressure': ['True', 'Unknown'].map((status) => (c) => c.node.conditions.push({ type: 'DiskPressure', status })),
  'node/csr-pending': [csr('pending'), csr('denied')],
  'node/unmanaged': [(c) => c.machines.pop(), (c) => c.entries.pop()],
  'byoh/invalid-entry': [
    (c) => set(c.entries[0], { value: 'user=admin', username: undefined }),
    (c) => (c.entries[0].username = 'CORP\\admin'),
  ],
  'byoh/duplicate-entry': ['10.0.0.1', '10.0.0.11'].map(
    (address) => (c) => c.entries.push({ ...c.entries[0], address }),
  ),
  'byoh/no-node': [45, 5].map(
    (minutes) => (c) => c.entries.push({ ...c.entries[0], address: '10.0.0.7', changedAt: ago(minutes) }),
  ),
  'byoh/orphan-node': [(c) => c.entries.pop(), (c) => (c.entries[0].address = 'known-only-in-the-cluster.example.com')],
  'metrics/endpoints-stale': [
    (c) => (c.endpoints.subsets[0].addresses[0].ip = '10.9.9.9'),
    (c) => release(c, 10, 18, 0) && (c.endpoints = null),
  ],
  'metrics/monitoring-off': [(c) => (c.monitoring = false), (c) => (c.endpoints = null)],
  'network/subnet-missing': [
    (c) => (c.node.annotations['k8s.ovn.org/hybrid-overlay-node-subnet'] = ''),
    (c) =>
      set(c.node.annotations, {
        'k8s.ovn.org/hybrid-overlay-node-subnet': '',
        'k8s.ovn.org/hybrid-overlay-hostsubnet': '10.132.0.0/23',
      }),
  ],
  'network/overlay-not-up': unlessFresh(
    (c) => delete c.node.annotations['k8s.ovn.org/hybrid-overlay-distributed-router-gateway-mac'],
  ),
  'network/hns-missing': [
    (c) => c.probe.hns.endpoints.pop(),
    (c) => (c.probe.hns.networks = ['BaseOpenShiftNetwork', 'OpenShiftNetwork']),
  ],
  'network/overlay-renamed': [
    (c) => c.probe.hns.networks.push('OpenShiftNetwork'),
    (c) => (c.probe.hns.networks = ['BaseOpenShiftNetwork', 'OpenShiftNetwork']),
  ],
  'network/vxlan-unsupported': [9898, 4789].map(
    (port) => (c) => (c.hybridOverlay.vxlanPort = port) && (c.node.kernelVersion = '10.0.17763.1'),
  ),
  'network/api-unreachable': [(c) => (c.probe.api.connects = false), (c) => (c.probe.api = null)],
  'network/firewall': [(c) => c.probe.closedPorts.push(9182), (c) => (c.probe.closedPorts = null)],
  'network/metadata-route': [
    (c) => (c.probe.routes.metadata = false),
    (c) => on('GCP', c) && (c.probe.routes.metadata = false),
  ],
  'ssh/unreachable': [failure('unreachable'), failure('other')],
  'ssh/auth-failed': inLog('ssh: handshake failed: ssh: unable to authenticate'),
  'ssh/host-key-changed': [failure('host-key-changed'), failure('auth-failed')],
  'host/not-admin': [failure('not-admin'), failure('auth-failed')],
  'host/powershell-restricted': [failure('powershell-restricted'), failure('other')],
  'host/unsupported-build': [
    (c) => (c.probe.update = 680),
    (c) => set(c.facts, { build: 17763 }) && (c.probe.update = 1),
  ],
  'host/hostname-invalid': [(c) => (c.reports.own.facts.hostname = 'OWN'), (c) => (c.facts.hostname = 'EC2AMAZ-1')],
  'host/reverse-dns': [(c) => c.reports.own.facts.probe.reverseNames.pop(), (c) => c.probe.reverseNames.pop()],
  'host/containers-feature-off': [(c) => (c.facts.containersFeature = false), failure('not-admin')],
  'host/runtime-conflict': ['C:\\Program Files\\containerd\\containerd.exe', 'C:\\k\\\\containerd\\containerd.exe'].map(
    (command) => (c) => c.facts.services.push({ name: 'containerd', command }),
  ),
  'host/multiple-nics': [(c) => (c.probe.routes.defaults = 2), (c) => (c.probe.routes = null)],
  'host/static-ip': [false, true].map(
    (hnsAllowsStatic) => (c) =>
      set(c.facts, { build: 17763 }) && set(c.probe, { staticAddress: true, hnsAllowsStatic }),
  ),
  'host/vmtools-excludes-nics': [
    (c) => (c.probe.vmToolsExcludesNics = true),
    (c) => (c.reports.own.facts.probe.vmToolsExcludesNics = true),
  ],
  'host/clock-skew': [-400_000, 30_000].map((ms) => (c) => (c.report.clockSkewMs = ms)),
  'host/disk-low': [11e9, 20e9].map((bytes) => (c) => (c.facts.freeBytes = bytes)),
  'host/reboot-pending': [
    (c) => (c.facts.rebootPending = true),
    (c) => (c.node.annotations[`${W}reboot-required`] = ''),
  ],
  'host/certificate-expired': [1, -1].map(
    (minutes) => (c) => c.facts.certificates.push({ path: 'C:\\x.pem', expiresAt: ago(minutes) }),
  ),
  'service/start-failed': inLog('The service did not respond to the start or control request in a timely fashion.'),
  'service/missing': service('missing'),
  'service/stopped': service('stopped'),
  'service/misdefined': service('misdefined'),
  'payload/drift': [
    (c) => c.report.driftedFiles.push('C:\\k\\kubelet.exe'),
    (c) => (c.report.driftedFiles = undefined),
  ],
  'cluster/mirror-unwritable': [
    mirrored('reg.test:5000/app', 'm.test/app'),
    mirrored('reg.test/app', 'm.test:5000/app'),
  ],
  'cluster/mirror-misconfigured': ['m.test', 'n.test'].map((other) => mirrored('reg.test/app', 'm.test/app', other)),
  'payload/file-locked': inLog('sftp: "Failure" (SSH_FX_FAILURE)'),
  'payload/incomplete': ['the payload from x is incomplete: it lacks wmcb.exe', 'cannot get the payload'].map(
    (reason) => (c) => (c.report.filesUnknown = reason),
  ),
  'payload/kubelet-skew': ['v1.28.0', 'v1.30.0'].map((version) => (c) => (c.probe.kubeletVersion = version)),
  'workload/not-tolerating': [[], [{ operator: 'Exists' }]].map((tolerations) =>
    pod({ phase: 'Pending', wantsWindows: true, tolerations }),
  ),
  'workload/image-mismatch': ['no matching manifest for windows/amd64', 'pull access denied'].map((text) =>
    pod({ nodeName: 'win-a', troubles: [text] }),
  ),
  'workload/drain-blocked': [budget(0), budget(1)],
  ...Object.assign({}, ...Object.values(import.meta.glob('./cases/*.ts', { eager: true, import: 'cases' }))),
};

describe.each(findingIds)('%s', (id) => {
  const severities = (change) =>
    outcomeAfter(change)
      .findings.filter((finding) => finding.id === id)
      .map(({ severity }) => severity);

  test('is raised by its fault, and by a look-alike at most as information', () => {
    expect(CASES[id], 'add a fault and a look-alike to CASES').toHaveLength(2);
    const [fault, lookAlike] = CASES[id];
    const [usual] = severities(fault);
    expect(usual).toBeDefined();
    expect(severities(lookAlike).filter((severity) => severity !== 'info' || usual === 'info')).toEqual([]);
  });

  test('has a fix with no placeholder, which does not lead back to diagnose', () => {
    const { fix } = reportAfter(CASES[id][0]).findings.find((finding) => finding.id === id);
    expect(fix ?? '').not.toMatch(
      /\b(NAME|KEY|USER|DIR|FILE|ADDRESS|COUNT|undefined|unknown)\b|\{\w+\}|windows diagnose/,
    );
  });
});

test.each([
  ['ssh/unreachable', 'unable to connect to Windows VM 10.0.0.1: dial tcp 10.0.0.1:22: connect: connection timed out'],
  ['ssh/host-key-changed', 'ssh: handshake failed: ssh: host key mismatch'],
  ['network/overlay-renamed', 'could not stat /payload/hybrid-overlay.exe: no such file or directory'],
  ['payload/incomplete', 'could not stat /payload/cni/win-bridge.exe: no such file or directory'],
  ['byoh/invalid-entry', 'unable to parse instances from ConfigMap: invalid address win.example'],
  ['ssh/auth-failed', 'unable to connect to Windows VM 10.0.0.1: ssh: unable to authenticate'],
  ['ssh/host-key-changed', 'unable to connect to Windows VM 10.0.0.1: ssh: host key mismatch'],
  ['payload/file-locked', 'error copying hybrid-overlay.exe: sftp: "Failure" (SSH_FX_FAILURE)'],
  ['service/start-failed', 'error starting hybrid-overlay.exe: StartService FAILED 1053'],
])('%s alone is read from the operator log line "%s"', (id, error) => {
  const fromLog = outcomeAfter(logs(error)).findings.filter(({ evidence }) => evidence.join().includes(error));
  expect(fromLog.map((finding) => finding.id)).toEqual([id]);
});

test('a healthy cluster has no finding, and nothing is skipped', () => {
  expect(outcomeAfter(() => undefined)).toEqual({ findings: [], skipped: [] });
});

test('a missing hybrid overlay is one finding, and not one a node', () => {
  const { findings } = outcomeAfter((c) => {
    c.hybridOverlay.networks = [];
    for (const { annotations } of c.nodes)
      for (const key of Object.keys(annotations)) if (key.startsWith('k8s.ovn')) delete annotations[key];
  });
  expect(findings.map(({ id }) => id)).toEqual(['cluster/hybrid-overlay-missing']);
});

test('--only shows a symptom whose cause it leaves out', () => {
  const cluster = healthyCluster();
  cluster.hybridOverlay.networks = [];
  delete cluster.node.annotations['k8s.ovn.org/hybrid-overlay-node-subnet'];
  const { findings } = runChecks(snapshotOf(cluster), { ids: new Set(['network/subnet-missing']) });
  expect(findings.map(({ id }) => id)).toEqual(['network/subnet-missing']);
});

test('an entry that the operator cannot resolve is a finding though its Node is complete, until the error stops', () => {
  const idsAfter = (minutes) =>
    outcomeAfter((c) =>
      c.logLines.push(logLine('unable to parse instances: invalid address 10.0.0.2', minutes, 'windows-instances')),
    ).findings.map(({ id }) => id);
  expect([idsAfter(1), idsAfter(30)]).toEqual([['byoh/invalid-entry'], []]);
});

test('repeats of an error are folded, and a cause comes before its symptom', () => {
  expect(outcomeAfter(logs('sftp: "Failure" (SSH_FX_FAILURE)')).findings).toMatchObject([
    {
      id: 'payload/file-locked',
      evidence: [
        'The operator logged 2 times, last 60s ago: sftp: "Failure" (SSH_FX_FAILURE)',
        'SFTP gives no reason, and a full disk fails with the same words',
      ],
    },
    { id: 'node/version-missing', causedBy: 'payload/file-locked' },
  ]);
});

test('an error about win-ab or 10.0.0.11 is not about win-a', () => {
  const { findings } = outcomeAfter(
    (c) => unconfigure(c) && c.logLines.push(logLine('SSH_FX_FAILURE on 10.0.0.11', 1, 'win-ab')),
  );
  expect(findings.find(({ id }) => id === 'payload/file-locked')?.host).toBeNull();
});

test("an unreachable host's checks are skipped by name, and the other host's still run", () => {
  const { findings, skipped } = outcomeAfter(
    (c) => failure('unreachable')(c) && (c.reports.own.facts.rebootPending = true),
  );
  expect(findings.map(({ id }) => id)).toEqual(['ssh/unreachable', 'host/reboot-pending']);
  expect(skipped).toContainEqual({ id: 'service/stopped', host: 'win-a', reason: 'no' });
});

/** By the reason, the findings whose fault above has no command that mends it. */
const FOR_A_PERSON = {
  "It is a choice in the cluster's design": `cluster/network-type cluster/cidr-overlap cluster/class-e-network
    cluster/hybrid-network-full cluster/vxlan-port cluster/mirror-unwritable cluster/mirror-misconfigured
    cluster/no-proxy-semicolons cluster/proxy-mismatch node/unmanaged byoh/orphan-node`,
  'It takes another build of the operator or the plugin, or a change to how that is installed': `operator/crashed
    operator/cannot-start operator/not-installed operator/user-data-stale operator/version-skew operator/version-unknown
    operator/known-error operator/known-bug network/known-bug payload/incomplete`,
  'Only the administrator has the key, or can tell who the host is': `operator/private-key-missing
    operator/private-key-invalid operator/key-rotation-unfinished ssh/host-key-changed`,
  'It lies in the platform, its DNS, or the image that a Machine boots from': `machine/delete-loop machine/failed
    machine/cluster-api-user-data machine/user-data-wrong machine/no-internal-ip machine/name-too-long node/cloud-taint
    node/network-unavailable node/duplicate-address node/address-mismatch byoh/csr-pending byoh/address-mismatch
    network/subnet-missing network/api-unreachable host/reverse-dns host/multiple-nics host/disk-low`,
  "It lies in Windows' own set-up, which the plugin cannot reach or does not own": `network/vxlan-unsupported
    ssh/unreachable ssh/auth-failed host/not-admin host/powershell-restricted host/unsupported-build host/hostname-invalid
    host/runtime-conflict host/static-ip host/update-missing service/known-error`,
  'It is a choice of how or when to upgrade': `upgrade/skips-release upgrade/kubelet-skew upgrade/build-dropped
    upgrade/machine-replaced upgrade/volumes-not-migrated upgrade/key-refused upgrade/change-under-way
    upgrade/operator-not-upgradeable upgrade/cluster-not-upgradeable`,
  'Only its owner knows what a workload can bear in an upgrade': `upgrade/budget-exhausted upgrade/budgets-overlap
    upgrade/drain-refused upgrade/pod-finalizer upgrade/pods-lost upgrade/no-room`,
  "It is the application's to change": `workload/not-tolerating workload/unschedulable workload/runtime-class
    workload/image-mismatch workload/linux-pod workload/application workload/drain-blocked`,
  'The error is not a known one, so a person must read it, with the command that the fix gives': `operator/not-ready operator/reconcile-error
    node/reboot-loop node/configure-loop node/rejoin-loop machineset/short machine/not-provisioned machine/deletion-stuck
    network/overlay-error service/failing service/reconcile-error service/log-errors workload/sandbox-failed
    workload/pull-failed workload/mount-failed workload/gmsa-failed workload/start-failed workload/stuck-creating`,
};

test('a finding whose fix is not a command that mends it is on the list, with the reason', () => {
  const fixOf = (id) => reportAfter(CASES[id][0]).findings.find((finding) => finding.id === id).fix;
  const unmended = findingIds.filter((id) => !fixOf(id)?.startsWith('oc '));
  expect(unmended.toSorted()).toEqual(Object.values(FOR_A_PERSON).join(' ').split(/\s+/).sort());
});
