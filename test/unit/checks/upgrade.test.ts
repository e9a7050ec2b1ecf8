import { describe, expect, test } from 'vitest';
import { withMissingParts } from '../../../src/lib/checks/coverage.ts';
import { toReport } from '../../../src/lib/checks/report.ts';
import { isInconclusive, toUpgradeReport, verdictOn } from '../../../src/lib/checks/upgrade/report.ts';
import { PluginError } from '../../../src/lib/errors.ts';
import { cases } from './cases/upgrade.ts';
import { ago, healthyCluster, snapshotOf, W } from './healthy-cluster.ts';
import { budget, condition, ownedBy, replica, unready, upgrade, upgradeReport } from './upgrades.ts';
import { all, at, crashing, creating, ended } from './workloads.ts';

const found = (...changes) => upgradeReport(...changes).findings.map(({ severity, id }) => `${severity} ${id}`);
const only = (id: string, ...changes) => upgradeReport(...changes).findings.find((finding) => finding.id === id);
const web = replica('web-1');
const closed = budget({ maxUnavailable: 0 }, [1, 1, 1]);
const patch = (spec: object) => `oc patch pdb/web -n shop --type=merge -p '${JSON.stringify({ spec })}'`;

test('a healthy cluster with a budget that allows an eviction has no finding, and nothing unchecked', () => {
  const report = upgradeReport(web, budget({ maxUnavailable: 1 }, [2, 2, 1]), condition(true, 60));
  expect(report).toMatchObject({ kind: 'Preflight', findings: [], skipped: [], unchecked: null });
});

test.each(Object.entries(cases))('%s has a fix', (id, [fault]) => {
  expect(only(id, fault).fix).toMatch(/^oc |\S\.$|: oc /);
});

describe('a budget that never allows an eviction', () => {
  const failed = { conditions: [{ type: 'DisruptionAllowed', status: 'False', reason: 'SyncFailed', message: 'no' }] };
  test.each([
    [budget({ maxUnavailable: 0 }, [1, 3, 3]), { maxUnavailable: 1 }],
    [budget({ maxUnavailable: '0%' }, [0, 0, 0], { status: { observedGeneration: 0 } }), { maxUnavailable: 1 }],
    [budget({ minAvailable: 5 }, [3, 3, 5]), { minAvailable: 2 }],
    [budget({ minAvailable: '70%' }, [3, 3, 3]), { maxUnavailable: 1, minAvailable: null }],
    [budget({ maxUnavailable: 1 }, [1, 0, 0]), { minAvailable: 0, maxUnavailable: null }],
    [budget({ maxUnavailable: 1 }, [1, 2, 1], { status: failed }), { minAvailable: 0, maxUnavailable: null }],
  ])('is loosened by the least that lets one pod go (%#)', (its, spec) => {
    expect(upgradeReport(web, its).findings).toMatchObject([
      { id: 'upgrade/budget-blocks', severity: 'error', host: 'win-a', fix: patch(spec) },
    ]);
  });

  test('is not patched if a controller would put it back', () => {
    const owned = budget({ maxUnavailable: 0 }, [1, 1, 1], { metadata: ownedBy('Database') });
    expect(only('upgrade/budget-blocks', web, owned).fix).toMatch(/^Change Database web .* maxUnavailable: 1\.$/);
  });

  test.each([
    ['Pending', replica('web-1', { status: creating })],
    ['finished', replica('web-1', { status: ended({}, 'Succeeded') })],
    ["a DaemonSet's", replica('web-1', { metadata: ownedBy('DaemonSet') })],
    ['on a Linux node', replica('web-1', { nodeName: 'linux' })],
  ])('does not matter for a pod that is %s', (_, its) => expect(found(its, closed)).toEqual([]));
});

describe('a budget that is at 0 for now', () => {
  const sick = (status, spec = {}) =>
    all(replica('web-1', { status }), budget({ minAvailable: 2, ...spec }, [1, 3, 2]));

  test.each([
    [unready(5), 'warning'],
    [unready(45), 'error'],
    [unready(1, crashing()), 'error'],
  ])('is a warning only while the pod may still recover (%#)', (status, severity) => {
    expect(found(sick(status))).toEqual([`${severity} upgrade/budget-exhausted`]);
  });

  test('lets an unready pod go under AlwaysAllow, which is the fix where Kubernetes has it', () => {
    const policy = { unhealthyPodEvictionPolicy: 'AlwaysAllow' };
    const fix = (...more) => only('upgrade/budget-exhausted', sick(unready(5)), ...more).fix;
    expect(found(sick(unready(5), policy))).toEqual([]);
    expect(fix()).toBe(patch(policy));
    expect(fix((c) => (c.apiVersion = 'v1.26.3'))).toMatch(/^Get 2 more pods of budget web ready/);
  });

  test('lets an unready pod go while it has the healthy pods that it wants', () => {
    expect(found(replica('web-1', { status: unready(90) }), budget({ minAvailable: 2 }, [2, 3, 2]))).toEqual([]);
  });

  test('includes one whose status is of an earlier spec', () => {
    const stale = budget({ maxUnavailable: 1 }, [2, 2, 1], { metadata: { generation: 2 } });
    expect(found(web, stale)).toEqual(['warning upgrade/budget-exhausted']);
  });
});

describe("the drain's rules are those of the next operator", () => {
  const scratch = (nodeName = 'win-a') => replica('web-1', { nodeName, volumes: [{ name: 'tmp', emptyDir: {} }] });
  const severity = (...changes) => only('upgrade/drain-refused', ...changes)?.severity;

  test.each([
    ['6.0.3', '4.11', 'error'],
    ['6.0.3', '4.12', 'warning'],
    ['7.2.1', '4.12', undefined],
    ['7.2.2', '4.13', 'warning'],
    ['8.1.0', '4.13', 'warning'],
    ['8.1.1', '4.13', undefined],
    ['8.0.0', '4.14', undefined],
  ])('an emptyDir, from operator %s to OpenShift %s: %s', (from, to, expected) => {
    expect(severity(upgrade(to, from), scratch())).toBe(expected);
  });

  test('a Machine that is replaced is drained by the Machine API, and a BYOH host by the operator', () => {
    expect(severity(upgrade('4.10', '4.0.2'), scratch())).toBeUndefined();
    expect(only('upgrade/drain-refused', upgrade('4.10', '4.0.2'), scratch('own')).evidence).toEqual([
      'It cannot delete Pods with local storage: shop/web-1',
    ]);
  });

  test('nothing is drained on a Machine that the operator ignores', () => {
    const ignored = (c) => (c.machine.labels[`${W}ignore`] = 'true');
    expect(found(web, closed, ignored)).toEqual(['warning upgrade/host-left-out']);
  });
});

describe('room on the other nodes', () => {
  const big = (name: string) => replica(name, { requests: { cpu: '3' } });

  test('pods with nowhere to go are an error once they are more than their budget lets be down', () => {
    const allowsOne = budget({ maxUnavailable: 1 }, [3, 3, 2]);
    expect(found(big('web-1'), big('web-2'), allowsOne)).toEqual(['warning upgrade/no-room']);
    expect(only('upgrade/no-room', big('web-1'), big('web-2'), big('web-3'), allowsOne)).toMatchObject({
      severity: 'error',
      evidence: [
        'PodDisruptionBudget shop/web lets 1 pod be down, and 2 have nowhere to go',
        'shop/web-2, shop/web-3: too little cpu (1 node)',
      ],
    });
  });

  test('the pods of a node that was not named still take up its room', () => {
    const cluster = healthyCluster();
    all(upgrade(), big('web-1'), replica('web-2', { nodeName: 'own', requests: { cpu: '2' } }))(cluster);
    const snapshot = snapshotOf(cluster);
    const named = snapshot.fleet.hosts.filter(({ name }) => name === 'win-a');
    expect(toUpgradeReport(snapshot, named)).toMatchObject({
      findings: [{ id: 'upgrade/no-room', host: 'win-a' }],
      unchecked: { what: ['1 other host'] },
    });
  });
});

test.each([
  [condition(false, 2), ['warning']],
  [condition(false, 90, { type: 'Upgradeable', status: 'True' }), []],
  [condition(true, 90, { type: 'Upgradeable', status: 'False', reason: 'Freeze' }), ['error']],
])("an override wins over the operator's own Upgradeable condition (%#)", (its, severities) => {
  expect(found(its)).toEqual(severities.map((severity) => `${severity} upgrade/operator-not-upgradeable`));
});

test('a Machine with no MachineSet cannot be replaced', () => {
  const lone = (c) => delete c.machine.machineSet;
  expect(only('upgrade/machine-replaced', upgrade('4.10', '4.0.2'), lone).severity).toBe('error');
});

test('an upgrading label that was left behind is an error, since no other node gets its turn', () => {
  expect(found((c) => (c.node.labels[`${W}upgrading`] = 'true'))).toEqual(['error node/upgrade-stuck']);
});

test('a node that waits for its turn is left to the operator', () => {
  const rolling = ({ node, own }) => {
    for (const each of [node, own]) each.annotations[`${W}version`] = '10.17.0-a';
    Object.assign(own, { upgradingSince: ago(3) }).labels[`${W}upgrading`] = 'true';
  };
  expect(only('upgrade/mixed-versions', rolling).fix).toMatch(/^Wait .* upgrading own now/);
});

test.each([
  ['budgets', (c) => (c.budgets = new PluginError('forbidden')), 'upgrade/budget-blocks'],
  ['condition', (c) => (c.operatorCondition = new PluginError('forbidden')), 'upgrade/operator-not-upgradeable'],
  ['host', (c) => (c.reports.own = { failure: { kind: 'other', message: 'no', hints: [] } }), 'upgrade/key-refused'],
  ['key', (c) => (c.report.loggedInWith = 'the hash of -i'), 'upgrade/key-refused'],
  ['target', (c) => delete c.upgrade.target, 'upgrade/build-dropped'],
])('without the %s, its checks are skipped and the upgrade is not shown safe', (_, change, id) => {
  const report = upgradeReport(change);
  expect(report.skipped.map((each) => each.id)).toContain(id);
  expect([report.findings, isInconclusive(report)]).toEqual([[], true]);
});

test('diagnose neither runs nor misses the checks of an upgrade', () => {
  const cluster = healthyCluster();
  all(web, closed)(cluster);
  delete cluster.reports.own;
  const snapshot = withMissingParts(snapshotOf(cluster), () => new PluginError('not saved'));
  const { findings, skipped } = toReport('Diagnosis', snapshot, snapshot.fleet.hosts);
  expect(skipped).not.toEqual([]);
  expect([...findings, ...skipped].filter(({ id }) => id.startsWith('upgrade/'))).toEqual([]);
});

test('a finalizer holds up the drain after the kubelet has marked the deleted pod as finished', () => {
  const metadata = { finalizers: ['batch.kubernetes.io/job-tracking'], deletionTimestamp: at(20) };
  expect(found(replica('job-1', { metadata, status: { phase: 'Failed' } }))).toEqual(['error upgrade/pod-finalizer']);
});

test('the verdict says that nothing blocks only if everything was checked', () => {
  const warned = upgradeReport(replica('lone', { metadata: { ownerReferences: [] } }));
  const skipped = [{ id: 'upgrade/key-refused', host: 'win-a', reason: 'no route' }];
  expect([upgradeReport(web, closed), warned, { ...warned, skipped }].map(verdictOn)).toEqual([
    expect.stringMatching(/^Not ready/),
    expect.stringMatching(/^Nothing was found that blocks/),
    undefined,
  ]);
});
