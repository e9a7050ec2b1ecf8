import { afterAll, expect, test } from 'vitest';
import { connect } from '../../../src/lib/cluster/client/connect.ts';
import { readPodEvents, readPods } from '../../../src/lib/cluster/resources/workloads.ts';
import { parseEvent } from '../../../src/lib/fleet/parse/event.ts';
import { parsePod } from '../../../src/lib/fleet/parse/pod.ts';
import { crashing, creating, deleted, rawEvent, rawPod, running, unschedulable } from '../checks/workloads.ts';
import { startServer } from './server.ts';

const { state, file } = await startServer();
const api = connect({ kubeconfig: file() });
afterAll(() => api.close());

const times = (length: number, make: (index: number) => unknown) => Array.from({ length }, (_, index) => make(index));
const hostsOf = (length: number) => times(length, (index) => ({ node: { name: `win-${index}` } }));
const linuxNode = (index: number) => `ip-10-0-${index}-100.eu-central-1.compute.internal`;
const onLinux = (index: number) => ({ nodeName: linuxNode(index), nodeSelector: {} });
const namesOf = (items) => items.map(({ metadata, involvedObject = metadata }) => involvedObject.name);

/** Serves lists by field selector and in pages, and notes what it was asked and how much it sent. */
function serve(collections: Record<string, object[]>) {
  const seen = { urls: [], sent: 0 };
  state.answer = (request, reply) => {
    const { pathname, searchParams: query } = new URL(request.url, 'https://localhost');
    const terms = (query.get('fieldSelector')?.split(',') ?? []).map((term) => /^(.*?)(!?)=(.*)$/.exec(term));
    const fields = [...new Set(terms.map(([, field]) => field))].map((field) => ({
      path: field.split('.'),
      is: terms.filter((term) => term[1] === field && !term[2]).map((term) => term[3]),
      isNot: new Set(terms.filter((term) => term[1] === field && term[2]).map((term) => term[3])),
    }));
    const matching = collections[pathname.split('/').at(-1)].filter((item) =>
      fields.every(({ path, is, isNot }) => {
        const value = path.reduce((object, key) => object[key], item) ?? '';
        return !isNot.has(value) && is.every((wanted) => wanted === value);
      }),
    );
    const from = Number(query.get('continue'));
    const to = from + Number(query.get('limit'));
    const items = matching.slice(from, to);
    seen.urls.push(request.url);
    seen.sent += items.length;
    reply.end(JSON.stringify({ metadata: { continue: to < matching.length ? String(to) : undefined }, items }));
  };
  return seen;
}

test.each([
  [80, 5, 1100],
  [180, 25, 11_000],
])('100 Windows nodes among 20,000 pods and %i Linux nodes take at most %i requests', async (linux, requests, sent) => {
  const status = running();
  const seen = serve({
    nodes: times(linux, (index) => ({ metadata: { name: linuxNode(index) } })),
    pods: times(20_000, (index) =>
      index % 20 === 0
        ? rawPod(`win-${index}`, status, { nodeName: `win-${(index / 20) % 100}` })
        : { metadata: { name: `linux-${index}` }, spec: onLinux(index % linux), status },
    ),
  });
  const names = namesOf(await readPods(api, hostsOf(100)));
  expect([names.length, names.every((name) => name.startsWith('win-'))]).toEqual([1000, true]);
  expect(seen.urls.length).toBeLessThanOrEqual(requests);
  expect(seen.sent).toBeLessThanOrEqual(sent);
  expect(Math.max(...seen.urls.map((url) => url.length))).toBeLessThan(7000);
});

test('a few nodes are asked for by name, and of the Pending pods only those for Windows are kept', async () => {
  const seen = serve({
    pods: [
      rawPod('placed', running(), { nodeName: 'win-1' }),
      rawPod('not-chosen', running(), { nodeName: 'win-7' }),
      rawPod('linux', running(), onLinux(1)),
      rawPod('waits', unschedulable('no room'), { nodeName: undefined }),
      rawPod('linux-waits', unschedulable('no room'), { nodeName: undefined, nodeSelector: {} }),
    ],
  });
  expect(namesOf(await readPods(api, hostsOf(2)))).toEqual(['waits', 'placed']);
  expect(seen.sent).toBe(3);
});

test('one list for many nodes gives the Pending pods for Windows too', async () => {
  serve({
    nodes: [],
    pods: [
      rawPod('placed', running(), { nodeName: 'win-1' }),
      rawPod('waits', unschedulable('no room'), { nodeName: undefined }),
      rawPod('never-ran', { phase: 'Failed' }, { nodeName: undefined }),
      rawPod('linux-waits', unschedulable('no room'), { nodeName: undefined, nodeSelector: {} }),
    ],
  });
  expect(namesOf(await readPods(api, hostsOf(11)))).toEqual(['placed', 'waits']);
});

test('a pod keeps all that is parsed from it, and nothing of what it runs with', async () => {
  const pod = rawPod('web', crashing(), {
    ...deleted(5, { finalizers: ['a'], labels: { app: 'web' }, managedFields: [{ manager: 'private' }] }),
    ...{ nodeName: 'win-0', os: { name: 'windows' }, hostNetwork: true, runtimeClassName: 'windows' },
    containers: [{ name: 'app', image: 'web', env: [{ name: 'A', value: 'private' }], args: ['private'] }],
    volumes: [{ emptyDir: {} }, { csi: { driver: 'smb', volumeAttributes: { source: 'private' } } }],
  });
  serve({ pods: [pod] });
  const [kept] = await readPods(api, hostsOf(1));
  expect(parsePod(kept)).toEqual(parsePod(pod));
  expect(JSON.stringify(kept)).not.toContain('private');
});

test('no Event of a Linux pod is kept, even one that names no node', async () => {
  const refusal = (name: string, message: string) =>
    rawEvent(name, 'FailedCreate', message, { kind: 'ReplicaSet', host: '' });
  const events = [
    rawEvent('sandbox', 'FailedCreatePodSandBox', 'x', { host: 'win-0' }),
    { ...rawEvent('normal', 'Pulled', 'x', { host: 'win-0' }), type: 'Normal' },
    rawEvent('disk', 'FailedAttachVolume', 'x', { host: '' }),
    rawEvent('linux-disk', 'FailedAttachVolume', 'x', { host: '' }),
    rawEvent('linux-waits', 'FailedScheduling', 'x', { host: '' }),
    ...times(1200, (index) => rawEvent(`linux-${index}`, 'BackOff', 'x', { host: linuxNode(1) })),
    refusal('class', 'pod rejected: RuntimeClass "windows2022" not found'),
    refusal('linux-class', 'pod rejected: RuntimeClass "kata" not found'),
  ];
  const seen = serve({
    events,
    pods: [rawPod('disk', creating, { nodeName: 'win-0' }), rawPod('linux-disk', creating, onLinux(1))],
  });
  const kept = await readPodEvents(api, hostsOf(1));
  expect(namesOf(kept)).toEqual(['sandbox', 'disk', 'class']);
  expect(parseEvent(kept[0])).toEqual(parseEvent(events[0]));
  expect(seen.urls).toHaveLength(4);
});
