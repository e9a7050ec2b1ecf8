import fc from 'fast-check';
import { dump } from 'js-yaml';
import { expect, test, vi } from 'vitest';
import { keptOf } from '../../../src/lib/bundle/kept.ts';
import { toReport } from '../../../src/lib/checks/report.ts';
import { toSnapshot } from '../../../src/lib/fleet/model/snapshot.ts';
import { parseEvent } from '../../../src/lib/fleet/parse/event.ts';
import { parsePod } from '../../../src/lib/fleet/parse/pod.ts';
import * as workloads from '../checks/workloads.ts';
import { deployment, fileOf, node, object, OPERATOR, OWN, read } from './files.ts';

vi.mock('../../../src/lib/bundle/kept.ts', { spy: true });

const { crashing, creating, deleted, ofDaemonSet, rawEvent, rawPod, running, unschedulable, waiting } = workloads;
const pick = fc.constantFrom;
const name = pick('web', 'db', 'job');
const container = (more: object) => ({ containers: [{ name: 'app', image: 'web:ltsc2019', args: ['a'], ...more }] });
const pod = fc
  .tuple(
    name,
    pick(creating, running(), crashing(), crashing({ exitCode: -1073741515 }), waiting('ErrImagePull', 'no match')),
    pick({}, { age: 120 }, deleted(60), ofDaemonSet, { nodeName: 'linux' }, { hostNetwork: true }),
    pick({}, container({ resources: { limits: { memory: '20Mi' } } }), container({ command: ['/bin/sh'] })),
  )
  .map(([name, status, spec, more]) => rawPod(name, status, { ...spec, ...more }));
const pending = name.map((name) => rawPod(name, unschedulable('no room'), { nodeName: undefined, tolerations: [] }));
const event = fc
  .tuple(name, pick('FailedCreatePodSandBox', 'FailedMount', 'Failed'), pick('win-a', 'linux', ''))
  .map(([name, reason, host]) => rawEvent(name, reason, 'Error: a new fault', { host }));
const own = (kind: string, name: string, rest = {}) =>
  object(kind, name, { ...rest, metadata: { namespace: OWN, ...rest.metadata } });
const others = fc.subarray([
  deployment({ status: { replicas: 1 } }),
  own('Deployment', 'other', { spec: { replicas: 0 } }),
  own('Pod', `${OPERATOR}-1`, { metadata: { labels: { name: OPERATOR } }, status: crashing() }),
  own('ConfigMap', 'windows-instances', { data: { '10.0.0.9': 'username=a', 'no address': '' } }),
  own('ConfigMap', 'windows-services-10.17.1-4f3a9c2', { data: { services: '[]', files: '[]' } }),
  own('ConfigMap', 'other', { data: { a: 'b' } }),
  own('Endpoints', 'windows-exporter', { subsets: [{ addresses: [{ ip: '10.0.0.8' }] }] }),
  own('Lease', 'leader', { spec: { renewTime: workloads.at(0) } }),
  node('linux', 'linux'),
]);

async function reportOn(path: string) {
  const snapshot = await toSnapshot(await read(path));
  return toReport('Diagnosis', snapshot, snapshot.fleet.hosts);
}

test('what is kept of the objects gives the findings that all of them would', async () => {
  const ids = new Set();
  await fc.assert(
    fc.asyncProperty(fc.array(fc.oneof(pod, pending, event)), others, async (some, more) => {
      const items = [...some, ...more, node('win-a')];
      const path = fileOf(dump({ apiVersion: 'v1', items, kind: 'List' }, { skipInvalid: true }));
      const report = await reportOn(path);
      vi.mocked(keptOf).mockImplementation((whole) => whole);
      expect(report).toEqual(await reportOn(path).finally(() => vi.mocked(keptOf).mockReset()));
      for (const { id } of report.findings) ids.add(id);
    }),
    { seed: 17, numRuns: 60 },
  );
  expect(ids.size).toBeGreaterThan(10);
});

/** Gives the paths of the fields that `parse` asks for, and fills in those that `raw` lacks. */
function fillAsked(raw: object, parse: (raw: unknown) => unknown): string[][] {
  const asked: string[][] = [];
  const watched = (value: unknown, path: string[]) =>
    typeof value !== 'object' || value === null
      ? value
      : new Proxy(value, {
          has: (target, key) => asked.push([...path, String(key)]) > 0 && key in target,
          get: (target, key) => watched(target[key], [...path, String(key)]),
        });
  parse(watched(raw, []));
  const inner = (path: string[]) => path.reduce((object, key) => object[key], raw);
  for (const path of asked) inner(path.slice(0, -1))[path.at(-1)] ??= 'a value';
  return asked;
}

const securityContext = () => ({ windowsOptions: {} });
const containers = () => [{ securityContext: securityContext(), resources: {}, ports: [{}], volumeMounts: [{}] }];
const skeleton = {
  ...{ securityContext: securityContext(), containers: containers(), initContainers: containers() },
  affinity: { nodeAffinity: {}, podAntiAffinity: {} },
  volumes: [{}],
};

test.each([
  ['Pod', parsePod, rawPod('web', { containerStatuses: [{}], initContainerStatuses: [{}] }, skeleton)],
  ['Event', parseEvent, rawEvent('web', 'Failed', 'text')],
])('every field of a %s that is parsed is kept', (_, parse, raw) => {
  const asked = fillAsked(raw, parse);
  const kept = keptOf(raw);
  const lost = asked.filter((path) => path.reduce((object, key) => object?.[key], kept) === undefined);
  expect(asked.length).toBeGreaterThan(20);
  expect(lost.map((path) => path.join('.'))).toEqual([]);
});

test("YAML's aliases are not expanded, even where one names itself", async () => {
  const text = 'kind: Pod\nmetadata: {name: a}\nspec: {containers: &c [*c, *c], tolerations: &t [*t, *t]}\n';
  expect((await read(fileOf(`apiVersion: v1\n${text}`, 'a.yaml'))).parts.pods.value).toHaveLength(1);
});
