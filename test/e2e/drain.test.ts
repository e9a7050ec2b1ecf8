import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { paths } from '../lab/api/paths.ts';
import type { Lab } from '../lab/index.ts';
import { addPod, refuses, succeeds, troubles, useLab } from './harness.ts';

const load = useLab();
let lab: Lab;

const ownedBy = (kind: string, name: string) => ({
  ownerReferences: [{ apiVersion: 'apps/v1', kind, name, uid: '1', controller: true }],
});
const KINDS = {
  plain: {},
  daemon: { metadata: ownedBy('DaemonSet', 'agent') },
  orphaned: { metadata: ownedBy('DaemonSet', 'gone') },
  mirror: { metadata: { annotations: { 'kubernetes.io/config.mirror': 'x' } } },
  unmanaged: { metadata: { ownerReferences: [] } },
  scratch: { spec: { volumes: [{ name: 'scratch', emptyDir: {} }] } },
  finished: { metadata: { ownerReferences: [] } },
  terminating: { metadata: { finalizers: ['example.com/slow'] } },
  guarded: { metadata: { labels: { app: 'guarded' } } },
};
const FLAGS = [
  '--force',
  '--ignore-daemonsets',
  '--delete-emptydir-data',
  '--disable-eviction',
  '--pod-selector=app!=guarded',
];

beforeAll(async () => {
  lab = await load({ scenario: 'healthy' });
  const template = { metadata: { labels: { app: 'agent' } }, spec: { containers: [{ name: 'a', image: 'a' }] } };
  await lab.api.create('/apis/apps/v1/namespaces/default/daemonsets', {
    metadata: { name: 'agent' },
    spec: { selector: { matchLabels: { app: 'agent' } }, template },
  });
  await lab.api.create(paths.budgets('default'), {
    metadata: { name: 'keep' },
    spec: { maxUnavailable: 0, selector: { matchLabels: { app: 'guarded' } } },
  });
});

async function arrange(node: string, kinds: string[]) {
  for (const { metadata } of await lab.api.list(`${paths.pods('default')}?fieldSelector=spec.nodeName=${node}`)) {
    await lab.api.patch(paths.pods('default', metadata.name), { metadata: { finalizers: null } });
    await lab.api.delete(paths.pods('default', metadata.name), { gracePeriodSeconds: 0 });
  }
  await lab.api.patch(paths.nodes(node), { spec: { unschedulable: null } });
  for (const kind of kinds) await addPod(lab, `${kind}-${node}`, node, KINDS[kind]);
  await lab.settle();
  if (kinds.includes('finished'))
    await lab.api.patchStatus(paths.pods('default', `finished-${node}`), { phase: 'Succeeded' });
  if (kinds.includes('terminating')) await lab.api.delete(paths.pods('default', `terminating-${node}`));
  await lab.settle();
}

async function drain(program: string[], node: string, flags: string[]) {
  const pending = await lab.api.list(`${paths.pods('default')}?fieldSelector=spec.nodeName=${node}`);
  const mayBlock = pending.some(({ metadata }) => /^(guarded|terminating)-/.test(metadata.name));
  const { code, stdout } = await lab.run([...program, 'drain', node, `--timeout=${mayBlock ? 8 : 60}s`, ...flags]);
  const pods = await lab.api.list(`${paths.pods('default')}?fieldSelector=spec.nodeName=${node}`);
  const lines = new Set(
    stdout
      .replaceAll(node, 'NODE')
      .split('\n')
      .filter((line) => /^(node|pod)\//.test(line)),
  );
  return {
    code,
    lines,
    cordoned: (await lab.node(node))?.spec.unschedulable,
    surviving: pods.map(({ metadata }) => metadata.name.replace(node, '')),
  };
}

const mixes = fc.sample(
  fc.record({
    kinds: fc.subarray(Object.keys(KINDS), { minLength: 2, maxLength: 5 }),
    flags: fc.subarray(FLAGS, { minLength: 2 }),
  }),
  { seed: 3, numRuns: 9 },
);
const everything = { kinds: Object.keys(KINDS).filter((kind) => kind !== 'terminating'), flags: FLAGS.slice(0, 4) };

test.each([everything, ...mixes])(
  'drain of $kinds with $flags ends as it does in kubectl',
  async ({ kinds, flags }) => {
    await Promise.all([arrange('win-a', kinds), arrange('win-b', kinds)]);
    const [ours, theirs] = await Promise.all([
      drain(['kubectl', 'windows'], 'win-a', flags),
      drain(['kubectl'], 'win-b', flags),
    ]);
    expect(ours).toEqual(theirs);
  },
);

test('a blocked drain names the pod and its budget, and the Endpoints follow the cordon', async () => {
  await Promise.all([arrange('win-a', ['guarded']), arrange('win-b', [])]);
  await refuses(lab, 'drain 198.18.0.1 --timeout 8s', 1, /default\/guarded-win-a is held by PodDisruptionBudget keep/);
  expect(await troubles(lab)).toEqual([]);
  expect((await succeeds(lab, 'uncordon machine/WIN-A')).stdout).toBe('node/win-a uncordoned\n');
  expect(await troubles(lab)).toEqual([]);
});
