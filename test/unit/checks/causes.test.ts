import { describe, expect, test } from 'vitest';
import { causesFirst } from '../../../src/lib/checks/causes.ts';
import { withOneFix } from '../../../src/lib/checks/fixes.ts';
import { halfConfigured, logError, notReady, reportAfter, withHealthCheck } from './faults.ts';
import { outcomeAfter, W } from './healthy-cluster.ts';

const KNOWN = { name: 'known', source: 'https://example.com' };
const finding = (id, host, more = {}) => ({
  ...{ id, host, severity: 'error', summary: id, evidence: [], fix: `oc windows mend ${id}` },
  ...{ causedBy: null, knownError: null, ...more },
});
const links = (...findings) =>
  causesFirst(findings).map(({ id, host, causedBy }) => [id, host, causedBy].filter(Boolean).join(' '));
const roots = ({ findings }) => findings.filter(({ causedBy }) => !causedBy).map(({ id, fix }) => [id, fix]);

describe('a cause', () => {
  test('that was seen comes before a bug that the release may show', () => {
    const [latent, seen] = ['network/known-bug', 'workload/application'];
    const found = links(
      finding(latent, 'a', { severity: 'info', knownError: KNOWN }),
      finding(seen, 'b', { severity: 'info' }),
    );
    expect(found).toEqual([`${seen} b`, `${latent} a`]);
  });

  test.each(['network/firewall', 'host/disk-low', 'host/clock-skew', 'host/reverse-dns'])(
    'of a configuration loop is not %s, which working hosts have too',
    (id) => {
      const found = links(finding(id, 'a', { severity: 'warning' }), finding('node/configure-loop', 'a'));
      expect(found).toEqual(['node/configure-loop a', `${id} a`]);
    },
  );

  test("of a configuration loop may be WICD's own error", () => {
    expect(links(finding('node/configure-loop', 'a'), finding('service/reconcile-error', 'a'))).toEqual([
      'service/reconcile-error a',
      'node/configure-loop a service/reconcile-error',
    ]);
  });

  test("is never another host's finding", () => {
    expect(links(finding('operator/known-error', 'b'), finding('machine/no-node', 'a'))).toEqual([
      'operator/known-error b',
      'machine/no-node a',
    ]);
  });

  test("may be about no host, whatever its group, but the host's own comes first", () => {
    expect(
      links(
        finding('payload/file-locked', null),
        finding('operator/known-error', 'b'),
        ...['a', 'b'].map((host) => finding('machine/no-node', host)),
      ),
    ).toEqual([
      'payload/file-locked',
      'machine/no-node a payload/file-locked',
      'operator/known-error b',
      'machine/no-node b operator/known-error',
    ]);
  });

  test.each(['ssh/unreachable', 'operator/reconcile-error'])('of a broken Node is not %s about no host', (id) => {
    expect(links(finding(id, null), finding('node/version-missing', 'a'))).toContain('node/version-missing a');
  });

  test("of a configured Node's being down is not the operator's trouble with no host", () => {
    expect(links(finding('operator/known-error', null), finding('node/not-ready', 'a'))).toContain('node/not-ready a');
  });

  test('is not mere information, unless that has a cause of its own', () => {
    const young = [
      finding('machine/no-node', 'a', { severity: 'info' }),
      finding('machine/health-check-due', 'a', { severity: 'warning' }),
    ];
    expect(links(...young)).toEqual(['machine/health-check-due a', 'machine/no-node a']);
    expect(links(...young, finding('ssh/auth-failed', 'a'))).toEqual([
      'ssh/auth-failed a',
      'machine/no-node a ssh/auth-failed',
      'machine/health-check-due a machine/no-node',
    ]);
  });

  test('that the log could not place stands under the host that has it', () => {
    const id = 'network/overlay-renamed';
    expect(links(finding(id, null, { knownError: KNOWN }), finding(id, 'a'))).toEqual([`${id} a`, `${id} ${id}`]);
  });

  test('that is a loop stands before a vague error with more symptoms', () => {
    const vague = ['node/not-ready', 'machine/health-check-due'].map((id) => finding(id, 'a'));
    expect(links(...vague, finding('node/configure-loop', 'b'))[0]).toBe('node/configure-loop b');
  });

  test('stands before a vague error if it is a known error, but not if it is a lone warning', () => {
    expect(
      links(
        finding('network/firewall', 'a', { severity: 'warning' }),
        finding('node/not-ready', 'b'),
        finding('workload/pull-failed', 'c', { severity: 'warning', knownError: KNOWN }),
      ),
    ).toEqual(['workload/pull-failed c', 'node/not-ready b', 'network/firewall a']);
  });
});

describe('a half-configured node', () => {
  test('has one root, though that names only the missing version as its symptom', () => {
    const left = ['node/cordoned', 'network/cni-config', 'service/missing', 'service/log-errors', 'payload/drift'];
    const findings = ['operator/known-error', 'node/version-missing', ...left].map((id) => finding(id, 'a'));
    expect(roots({ findings: causesFirst(findings) }).map(([id]) => id)).toEqual(['operator/known-error']);
  });

  test('on Server 2019 with a custom VXLAN port has that as the cause of all', () => {
    const report = reportAfter((c) => {
      halfConfigured(c);
      logError(c, 'something timed out');
      c.hybridOverlay.vxlanPort = 9898;
      c.node.kernelVersion = '10.0.17763.1';
    });
    expect(roots(report)).toEqual([['network/vxlan-unsupported', 'Use Windows Server 2022 or later.']]);
    for (const id of ['network/overlay-not-up', 'node/version-missing', 'operator/reconcile-error'])
      expect(report.findings.find((each) => each.id === id)).toMatchObject({ causedBy: 'network/vxlan-unsupported' });
    expect(new Set(report.findings.map(({ fix }) => fix)).size).toBe(1);
  });

  test('with no cause to be seen is one fault, which status sends to diagnose and diagnose to reconfigure', () => {
    expect(['Status', 'Diagnosis'].map((kind) => roots(reportAfter(halfConfigured, kind)))).toEqual([
      [['node/version-missing', 'oc windows diagnose win-a']],
      [['node/version-missing', 'oc windows reconfigure win-a']],
    ]);
  });

  test('that the operator is replacing keeps the advice to leave it', () => {
    const report = reportAfter((c) => {
      halfConfigured(c);
      c.node.annotations[`${W}pub-key-hash`] = '';
    });
    expect(roots(report)[0]).toEqual(['node/key-hash-mismatch', expect.stringMatching(/^Leave it/)]);
  });
});

test('a Node that lacks only its version is repaired, without a diagnosis', () => {
  expect(roots(reportAfter((c) => delete c.node.annotations[`${W}version`], 'Status'))).toEqual([
    ['node/version-missing', 'oc windows repair win-a --only annotations'],
  ]);
});

test('a Node that is not Ready for no reason to be seen is one fault in status, and diagnose has it restarted', () => {
  const report = reportAfter((c) => {
    notReady(c.node);
    c.node.annotations[`${W}version`] = '10.16.0-a';
  }, 'Status');
  expect(roots(report)).toEqual([['node/not-ready', 'oc windows diagnose win-a']]);
  expect(roots(reportAfter((c) => notReady(c.node)))).toEqual([['node/not-ready', 'oc windows restart win-a']]);
});

test('a Machine with no address keeps the repair that works without one', () => {
  const { findings } = reportAfter((c) => {
    c.machine.addresses = [];
    delete c.node.annotations[`${W}version`];
  }, 'Status');
  expect(findings).toMatchObject([
    { id: 'machine/no-internal-ip', meanwhile: null },
    { id: 'node/version-missing', fix: findings[0].fix, meanwhile: 'oc windows repair win-a --only annotations' },
  ]);
});

test("a Machine on which the operator fails at a known step gets the operator's log, and can still be configured", () => {
  const findings = causesFirst([
    finding('machine/no-node', 'a', { fix: 'oc windows configure a' }),
    finding('operator/reconcile-error', 'a', { severity: 'warning', knownError: KNOWN, fix: 'oc windows diagnose a' }),
  ]);
  expect(withOneFix(findings, false)).toMatchObject([
    { id: 'operator/reconcile-error', fix: expect.stringMatching(/^Mend what .*: oc windows logs a operator$/) },
    {
      id: 'machine/no-node',
      fix: expect.stringMatching(/^Mend what .*: oc windows logs a operator$/),
      meanwhile: 'oc windows configure a',
    },
  ]);
});

test('a wrong key hash keeps its own fix under any cause', () => {
  const [, symptom] = withOneFix(
    [
      finding('operator/known-error', 'a', { fix: 'Upgrade.' }),
      finding('node/key-hash-mismatch', 'a', { causedBy: 'operator/known-error', fix: 'Repair.' }),
    ],
    false,
  );
  expect(symptom).toMatchObject({ fix: 'Upgrade.', meanwhile: 'Repair.' });
});

test('the findings that repair reads keep their own fixes', () => {
  const { findings } = outcomeAfter((c) => {
    notReady(c.node);
    withHealthCheck(c);
  });
  expect(findings.map(({ fix }) => fix)).toEqual([
    'oc windows diagnose win-a',
    expect.stringMatching(/oc annotate machinehealthcheck/),
  ]);
});
