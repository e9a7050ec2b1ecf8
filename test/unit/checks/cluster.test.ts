import { describe, expect, test } from 'vitest';
import { toFleet } from '../../../src/lib/fleet/model/hosts.ts';
import { refuseClusterApiNode } from '../../../src/lib/fleet/rules/cluster-api.ts';
import {
  all,
  bootsFrom,
  bootstrapRequest,
  clusterApiMachine,
  entry,
  machine,
  machineSet,
  noRelease,
  ourLease,
  pausedByUs,
  pausedCheck,
  proxied,
  release,
  silent,
  stamp,
} from './cluster-faults.ts';
import { ago, healthyCluster, outcomeAfter, W } from './healthy-cluster.ts';

const findings = (...changes) => outcomeAfter(all(...changes)).findings;
const first = (...changes) => findings(...changes)[0];
const on = (platform: string) => (c) => (c.infrastructure.platform = platform);
const has = (text: string) => expect.stringContaining(text);

describe('a MachineSet', () => {
  test.each([
    [
      { labels: { 'machine.openshift.io/os-id': 'windows' } },
      'lacks the label',
      '"machine.openshift.io/os-id":"Windows"',
    ],
    [{ value: { userDataSecret: { name: 'worker-user-data' } } }, 'worker-user-data', '{"name":"windows-user-data"}'],
    [{ name: 'windows-workers', value: { kind: 'VSphereMachineProviderSpec' } }, '15 characters', 'at most 9'],
    [{ value: { osDisk: { osType: 'Linux' } } }, 'osType Linux', '{"osType":"Windows"}'],
    [{ value: { metadataServiceOptions: { authentication: 'Required' } } }, 'IMDSv2', '"Optional"'],
    [{ selector: { matchLabels: { set: 'other' } } }, 'makes no Machines', 'its selector'],
  ])('with %j is named first, with its fix', (mistake, summary, fix) => {
    expect(first(machineSet({ ...mistake, replicas: 1 }))).toMatchObject({
      id: 'machineset/template-invalid',
      severity: 'error',
      summary: has(summary),
      fix: has(fix),
    });
  });

  test("does not explain another MachineSet's Machine, and nor does a Machine of Cluster API", () => {
    const found = findings(
      machineSet({ name: 'idle', labels: {} }),
      clusterApiMachine({ phase: 'Pending' }),
      machine(50, { phase: 'Provisioned', addresses: [{ type: 'InternalIP', address: '10.0.0.9' }] }),
    );
    expect(found.map(({ causedBy }) => causedBy)).toEqual([null, null, null]);
  });

  test('with user data of its own is left alone while one of its Machines is a node', () => {
    expect(findings(machineSet({ name: 'win', replicas: 1, value: { userDataSecret: { name: 'ours' } } }))).toEqual([]);
  });

  test('is the cause on each of its Machines that has not joined', () => {
    const provisioned = { phase: 'Provisioned', addresses: [{ type: 'InternalIP', address: '10.0.0.9' }] };
    expect(
      first(
        machineSet({ replicas: 1, value: { userDataSecret: { name: 'worker-user-data' } } }),
        machine(50, provisioned, bootsFrom('worker-user-data')),
      ),
    ).toMatchObject({ id: 'machineset/template-invalid', host: 'new-x' });
  });
});

describe('a Machine', () => {
  test.each([
    { type: 'MachineCreation', status: 'False', reason: 'MachineCreationFailed' },
    { type: 'MachineCreation', status: 'True', reason: 'MachineCreationFailed' },
  ])("that is not provisioned quotes the provider's condition %j", (condition) => {
    const status = {
      phase: 'Provisioning',
      conditions: [{ type: 'InstanceExists', status: 'False', reason: 'InstanceNotCreated', message: 'Not created' }],
      providerStatus: { conditions: [{ ...condition, message: 'vCPU quota exceeded' }] },
    };
    expect(findings(machine(45, status))).toMatchObject([
      { summary: 'Machine new-x is stuck in Provisioning: vCPU quota exceeded' },
      { id: 'machine/no-node', causedBy: 'machine/not-provisioned' },
    ]);
  });

  test('that a hook keeps from being deleted names the hook', () => {
    const spec = { lifecycleHooks: { preDrain: [{ name: 'Backup', owner: 'backup-operator' }] } };
    expect(
      first(machine(600, { phase: 'Deleting' }, { metadata: { deletionTimestamp: stamp(120) }, spec })).summary,
    ).toContain('waits for the lifecycle hook Backup of backup-operator');
  });
});

describe('a Machine of Cluster API', () => {
  test("that is Pending needs the user data, and is none of the Machine API's", () => {
    expect(findings(clusterApiMachine({ phase: 'Pending' }))).toMatchObject([
      { host: null, summary: has('needs the secret windows-user-data in openshift-cluster-api') },
    ]);
  });

  test('with another error is reported with that error', () => {
    const conditions = [{ type: 'InfrastructureReady', status: 'False', reason: 'NotReady', message: 'no such AMI' }];
    expect(findings(clusterApiMachine({ phase: 'Provisioning', conditions }))).toMatchObject([
      { summary: has('no such AMI'), fix: 'oc describe machine.cluster.x-k8s.io capi-1 -n openshift-cluster-api' },
    ]);
  });

  const ownsNode = (c) => {
    c.machines.length = 0;
    c.node.annotations['cluster.x-k8s.io/machine'] = 'capi-1';
    for (const name of ['version', 'desired-version', 'pub-key-hash', 'username']) delete c.node.annotations[W + name];
  };

  test("has a Node that is neither unmanaged nor held to the operator's annotations", () => {
    expect(findings(ownsNode)).toEqual([]);
  });

  test('has a Node that is not changed, unless it has an entry', () => {
    const cluster = healthyCluster();
    const host = () => toFleet(cluster).hosts.find(({ name }) => name === 'win-a');
    ownsNode(cluster);
    expect(host().source).toBe('machine');
    expect(() => refuseClusterApiNode(host())).toThrow('belongs to the Cluster API Machine capi-1');
    entry('10.0.0.1')(cluster);
    expect(host().source).toBe('byoh');
    expect(() => refuseClusterApiNode(host())).not.toThrow();
  });
});

test.each([
  ['Azure', [10, 17, 1], 'oc windows repair win-a --only annotations'],
  ['Azure', [10, 19, 0], 'oc windows restart win-a cloud-node-manager'],
  ['VSphere', [10, 17, 1], 'VMware Tools'],
  ['AWS', [10, 17, 1], 'private DNS name'],
  ['OpenStack', [10, 17, 1], 'openshift-cloud-controller-manager'],
])("the cloud provider's taint on %s under %j is mended by: %s", (platform, parts, fix) => {
  const found = findings(on(platform), release(...parts), (c) => (c.node.cloudTainted = true));
  expect(found.find(({ id }) => id === 'node/cloud-taint')).toMatchObject({ severity: 'warning', fix: has(fix) });
});

test("an expired client certificate explains the silent Node, and its fix approves the kubelet's last request", () => {
  const found = findings(
    silent,
    bootstrapRequest('csr-new', 'win-a', 5),
    bootstrapRequest('csr-old', 'win-a', 20),
    bootstrapRequest('csr-other', 'win-a', 1, { username: 'mallory' }),
  );
  expect(found[0]).toMatchObject({ id: 'node/client-certificate-expired', fix: 'oc adm certificate approve csr-new' });
  expect(found[0].evidence.join()).toContain('oc describe csr csr-new');
  expect(found.slice(1).map(({ id, causedBy }) => [id, causedBy])).toEqual([
    ['node/not-ready', 'node/client-certificate-expired'],
    ['node/csr-pending', 'node/client-certificate-expired'],
  ]);
});

describe('a pending request for an entry with no Node', () => {
  const waits = all(entry('10.0.0.7'), bootstrapRequest('csr-1', 'srv7', 20));
  const found = (...changes) => findings(waits, ...changes).find(({ id }) => id === 'byoh/csr-pending');

  test('is put down to the PTR record only under a release that needs one', () => {
    expect(found(release(8, 1, 0)).summary).toMatch(/^10.0.0.7 probably has no PTR record.* csr-1 of srv7/);
    expect(found().summary).toContain('cannot match that name to an entry');
  });

  test('names the address whose lookup failed, though it is that of another entry', () => {
    const error = 'could not approve CSR csr-1: failed to lookup DNS for IP 10.0.0.2: no such host';
    const line = JSON.stringify({ level: 'error', ts: ago(2) / 1000, msg: 'Reconciler error', error });
    expect(found((c) => c.logLines.push(line))).toMatchObject({ host: '10.0.0.7', fix: has('for 10.0.0.2') });
  });

  test("is not a Linux Machine's", () => {
    expect(found(machine(30, {}, { metadata: { name: 'srv7', labels: {} } }))).toBeUndefined();
  });
});

test('a paused health check is resumed at once only if that deletes no Machine', () => {
  const fix = (...changes) => findings(...changes).find(({ id }) => id === 'machine/health-check-paused').fix;
  const resume =
    'oc annotate machinehealthcheck.machine.openshift.io mhc -n openshift-machine-api cluster.x-k8s.io/paused-';
  expect(fix(pausedCheck())).toBe(resume);
  expect(fix(pausedByUs)).toBe(`${resume} oc-windows/pause-`);
  expect(fix(pausedCheck(), silent)).toBe(`Get win-a Ready first, or the check deletes it. Then: ${resume}`);
});

describe('the proxy', () => {
  test('with semicolons under 9.0.0 is one finding, which names the release that mends it', () => {
    const found = findings(
      release(9, 0, 0),
      (c) => (c.openShiftVersion = '4.14.1'),
      proxied({ NO_PROXY: '.svc;localhost' }),
    );
    expect(found).toMatchObject([
      { summary: has("NO_PROXY is not the cluster's"), fix: has('Upgrade the operator to 9.0.1') },
    ]);
  });

  test('never shows its password', () => {
    const found = findings(
      proxied({ HTTP_PROXY: 'http://me:old/pw@proxy:3128' }, { httpProxy: 'http://me:newpw@proxy:3128' }),
    );
    expect(found).toMatchObject([{ evidence: ['HTTP_PROXY has another user or password'] }]);
  });
});

test('under an unknown release, what depends on it is skipped, and no old node is taken for broken', () => {
  const { findings, skipped } = outcomeAfter(
    all(noRelease, (c) => {
      for (const name of ['desired-version', 'username', 'pub-key-hash']) delete c.node.annotations[W + name];
      c.endpoints = null;
    }),
  );
  expect(findings.map(({ id }) => id)).toEqual(['operator/version-unknown']);
  expect(skipped.filter(({ reason }) => reason === "the operator's release is unknown").map(({ id }) => id)).toEqual(
    expect.arrayContaining([
      'metrics/endpoints-stale',
      'node/desired-version-missing',
      'node/username-invalid',
      'node/key-hash-mismatch',
      'host/unsupported-build',
    ]),
  );
});

test.each([
  [false, false],
  [true, true],
])("a run's own cordon, with its Lease abandoned: %s, makes the Endpoints stale: %s", (abandoned, isStale) => {
  const found = findings((c) => {
    const undo = [{ kind: 'cordoned-node', node: c.node.name }];
    c.node.unschedulable = true;
    ourLease(c);
    Object.assign(c.leases[0], { abandoned, record: { command: 'maintain', host: c.node.name, undo } });
  });
  expect(found.some(({ id }) => id === 'metrics/endpoints-stale')).toBe(isStale);
});
