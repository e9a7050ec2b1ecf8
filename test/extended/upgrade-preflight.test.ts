import { beforeAll, expect, test } from 'vitest';
import { addPod, json, plugin, refuses, succeeds, troubles, TRUST, useLab } from '../e2e/harness.ts';
import { paths } from '../lab/api/paths.ts';
import type { Lab } from '../lab/index.ts';
import { addOperatorCondition } from '../lab/scenarios/olm.ts';

const load = useLab();
const CHECK = `preflight --upgrade ${TRUST}`;
const WINDOWS = { tolerations: [{ key: 'os', value: 'Windows', effect: 'NoSchedule' }] };
let lab: Lab;

beforeAll(async () => void (lab = await load({ scenario: 'healthy' })));

type State = 'ready' | 'unready' | 'pending' | 'finished' | 'terminating';

/** Each workload has a pod on win-a in each of these states, and these budgets. */
const WORKLOADS: Record<string, [pods: State[], ...budgets: object[]]> = {
  free: [['ready']],
  roomy: [['ready', 'ready'], { maxUnavailable: 1 }],
  closed: [['ready', 'ready'], { maxUnavailable: 0 }],
  single: [['ready'], { minAvailable: 1 }],
  rounded: [['ready', 'ready'], { minAvailable: '60%' }],
  spent: [['ready', 'unready'], { maxUnavailable: 1 }],
  sick: [['unready', 'unready'], { minAvailable: 1 }],
  lenient: [['unready', 'unready'], { minAvailable: 1, unhealthyPodEvictionPolicy: 'AlwaysAllow' }],
  wantless: [['unready'], { maxUnavailable: 1 }],
  twice: [['ready', 'ready'], { maxUnavailable: 1 }, { minAvailable: 0 }],
  exempt: [['pending', 'finished', 'terminating'], { maxUnavailable: 0 }, { maxUnavailable: 0 }],
};

async function arrange(): Promise<string[]> {
  const pods = Object.entries(WORKLOADS).flatMap(([app, [states]]) =>
    states.map((state, index) => ({ app, state, name: `${app}-${index}` })),
  );
  for (const { app, state, name } of pods) {
    const finalizers = state === 'terminating' ? ['example.com/slow'] : [];
    await addPod(lab, name, 'win-a', { metadata: { labels: { app }, finalizers }, spec: WINDOWS });
  }
  await lab.settle();
  const conditions = [{ type: 'Ready', status: 'False', lastTransitionTime: new Date().toISOString() }];
  for (const { state, name } of pods) {
    const path = paths.pods('default', name);
    const phase = { unready: 'Running', pending: 'Pending', finished: 'Succeeded' }[state];
    if (phase) await lab.api.patchStatus(path, { phase, conditions });
    if (state === 'terminating') await lab.api.delete(path);
  }
  for (const [app, [, ...budgets]] of Object.entries(WORKLOADS))
    for (const [index, spec] of budgets.entries())
      await lab.api.create(paths.budgets('default'), {
        metadata: { name: `${app}-budget-${index}` },
        spec: { selector: { matchLabels: { app } }, ...spec },
      });
  await lab.settle();
  return pods.map(({ name }) => name);
}

/** The pods that the real API server will not evict, asked as the operator asks, but as a dry run. */
async function refusedByApiServer(pods: string[]): Promise<string[]> {
  const refused: string[] = [];
  for (const name of pods) {
    const deleteOptions = { dryRun: ['All'], gracePeriodSeconds: 0 };
    const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name }, deleteOptions };
    await lab.api.create(`${paths.pods('default', name)}/eviction`, eviction).catch((error: Error) => {
      expect(error.message).toMatch(/disruption budget|more than one PodDisruptionBudget/);
      refused.push(name);
    });
  }
  return refused.sort();
}

function predicted(findings): string[] {
  return findings
    .flatMap(({ evidence }) => evidence.filter((line) => /^(It holds|They hold) /.test(line)))
    .flatMap((line) => [...line.matchAll(/default\/([\w-]+)/g)].map(([, name]) => name))
    .sort();
}

async function runFixes(findings): Promise<void> {
  for (const { fix } of findings.filter(({ fix }) => fix.startsWith('oc patch ')))
    expect(await lab.run(['bash', '-c', fix]), fix).toMatchObject({ code: 0 });
  await lab.settle();
}

test('a healthy cluster passes, for the next version unless another is named', async () => {
  const { stdout, stderr } = await succeeds(lab, CHECK);
  expect(stderr).toContain('Checking an upgrade to OpenShift 4.18 and operator 10.18');
  expect(stdout).toMatch(/win-a .*\nwin-b .*\n\nEvery prerequisite is met\.\n$/);
});

test('a senseless --to is a usage error', async () => {
  await refuses(lab, `${CHECK} --to 4.l8`, 2, 'such as 4.18');
  await refuses(lab, `${CHECK} --to 4.16`, 2, 'older than the cluster');
  await refuses(lab, 'preflight win-a --to 4.18', 2, '--upgrade');
  await refuses(lab, 'diagnose --only upgrade', 2, 'preflight --upgrade');
});

test("an override of the operator's Upgradeable condition blocks until its fix is run", async () => {
  const override = { type: 'Upgradeable', status: 'False', reason: 'Freeze', message: 'not this week' };
  const lastTransitionTime = new Date().toISOString();
  await lab.api.patch(await addOperatorCondition(lab), { spec: { overrides: [{ ...override, lastTransitionTime }] } });
  await lab.settle();
  const { findings } = await json(lab, `${CHECK} win-a`);
  expect(findings).toMatchObject([{ id: 'upgrade/operator-not-upgradeable', severity: 'error' }]);
  await runFixes(findings);
  expect(await troubles(lab, `${CHECK} win-a`)).toEqual([]);
});

test('the pods that it says are held are those that the API server refuses to evict, before and after the fixes', async () => {
  const pods = await arrange();
  const { code, stdout } = await plugin(lab, `${CHECK} --to v4.18.3 -o json`);
  const { findings, skipped } = JSON.parse(stdout);
  expect([code, skipped]).toEqual([1, []]);
  expect(predicted(findings)).toEqual(await refusedByApiServer(pods));
  const idOf = (app: string) => findings.find(({ summary }) => summary.includes(`${app}-budget`))?.id;
  expect(Object.fromEntries(Object.keys(WORKLOADS).map((app) => [app, idOf(app)]))).toEqual({
    closed: 'upgrade/budget-blocks',
    single: 'upgrade/budget-blocks',
    rounded: 'upgrade/budget-blocks',
    spent: 'upgrade/budget-exhausted',
    sick: 'upgrade/budget-exhausted',
    wantless: 'upgrade/budget-exhausted',
    twice: 'upgrade/budgets-overlap',
  });

  await runFixes(findings);
  const forAPerson = ['spent-0', 'twice-0', 'twice-1'];
  expect(await refusedByApiServer(pods)).toEqual(forAPerson);
  expect(predicted((await json(lab, `${CHECK} win-a`)).findings)).toEqual(forAPerson);
});

test('the requests of the pods on a node that was not named count against its room', async () => {
  const spec = { ...WINDOWS, containers: [{ name: 'main', image: 'db', resources: { requests: { memory: '10Gi' } } }] };
  for (const node of ['win-a', 'win-b']) await addPod(lab, `db-${node}`, node, { spec });
  await lab.settle();
  expect((await json(lab, `${CHECK} win-b`)).findings).toMatchObject([
    { id: 'upgrade/no-room', host: 'win-b', evidence: ['default/db-win-b: too little memory (1 node)'] },
  ]);
});

test('a host that cannot be logged in to is skipped, and the upgrade is not passed', async () => {
  const { code, stdout } = await plugin(lab, 'preflight --upgrade win-b --forget-host-key -o json');
  const { findings, skipped } = JSON.parse(stdout);
  expect(findings.filter(({ severity }) => severity === 'error')).toEqual([]);
  expect(skipped).toContainEqual(expect.objectContaining({ id: 'upgrade/key-refused', host: 'win-b' }));
  expect(code).toBe(1);
});

test("a host that lets in the user's SSH agent, but not the cluster's key, blocks the upgrade", async () => {
  const keys = lab.host('win-b').path('C:\\ProgramData\\ssh\\administrators_authorized_keys');
  const script = `ssh-keygen -q -t ed25519 -N '' -f ~/own && ssh-add -q ~/own && cat ~/own.pub > "$0" && oc windows ${CHECK} win-b -o json`;
  const { code, stdout, stderr } = await lab.run(['ssh-agent', 'bash', '-c', script, keys]);
  expect(stdout, stderr).not.toBe('');
  const errors = JSON.parse(stdout).findings.filter(({ severity }) => severity === 'error');
  expect([code, errors]).toMatchObject([1, [{ id: 'upgrade/key-refused', host: 'win-b' }]]);
});
