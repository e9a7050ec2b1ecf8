import { expect, test } from 'vitest';
import { parseNode } from '../../../src/lib/fleet/parse/node.ts';
import { parsePod } from '../../../src/lib/fleet/parse/pod.ts';
import { unplaced } from '../../../src/lib/fleet/rules/placement.ts';

const node = (spec = {}, name = 'b') =>
  parseNode({
    metadata: { name, labels: { host: name, zone: 'east' } },
    spec,
    status: { conditions: [{ type: 'Ready', status: 'True' }], allocatable: { cpu: '1', memory: '4Gi', pods: 10 } },
  });
const asks = (requests: object, more = {}) => ({ resources: { requests }, ...more });
const pod = (spec = {}, phase = 'Running', namespace = 'shop') =>
  parsePod({ metadata: { name: 'web', namespace, labels: { app: 'web' } }, spec, status: { phase } });
const using = (requests: object, phase?: string) => pod({ nodeName: 'b', containers: [asks(requests)] }, phase);
const apart = (topologyKey: string) => ({
  affinity: {
    podAntiAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey, labelSelector: { matchLabels: { app: 'web' } } }],
    },
  },
});
const tainted = (effect: string) => node({ taints: [{ key: 'team', value: 'a', effect }] });
const tolerating = (toleration: object) => pod({ tolerations: [toleration] });
const port = { containers: [{ ports: [{ hostPort: 80 }] }] };

test.each([
  [pod(), node({ unschedulable: true }), [], 'cordoned or not Ready'],
  [pod({ nodeSelector: { zone: 'west' } }), node(), [], 'not selected'],
  [pod({ nodeSelector: { zone: 'east' } }), node(), [], undefined],
  [pod(), tainted('NoExecute'), [], 'taint team not tolerated'],
  [pod(), tainted('PreferNoSchedule'), [], undefined],
  [tolerating({ key: 'team', value: 'b' }), tainted('NoSchedule'), [], 'taint team not tolerated'],
  [tolerating({ key: 'team', value: 'a' }), tainted('NoSchedule'), [], undefined],
  [tolerating({ operator: 'Exists' }), tainted('NoSchedule'), [], undefined],
  [tolerating({ operator: 'Exists', effect: 'NoExecute' }), tainted('NoSchedule'), [], 'taint team not tolerated'],
  [using({ cpu: '100m' }), node(), Array(9).fill(using({ cpu: '100m' })), undefined],
  [using({ cpu: '101m' }), node(), [using({ cpu: '0.9' })], 'too little cpu'],
  [using({ memory: '3Gi' }), node(), [using({ memory: '3Gi' }, 'Succeeded')], undefined],
  [using({ 'example.com/gpu': 1 }), node(), [], 'too little example.com/gpu'],
  [pod(), node(), Array(10).fill(using({})), 'too many pods'],
  [pod(port), node(), [pod({ ...port, nodeName: 'b' })], 'host port 80/TCP in use'],
  [pod(apart('host')), node(), [using({})], 'ruled out by pod anti-affinity'],
  [pod(), node(), [pod({ ...apart('zone'), nodeName: 'b' })], 'ruled out by pod anti-affinity'],
  [pod(apart('host')), node(), [pod({ nodeName: 'b' }, 'Running', 'bank')], undefined],
])('whether a node takes a pod (%#)', (moving, other, running, reason) => {
  expect(unplaced([moving], [other], running).flatMap(({ reasons }) => reasons)).toEqual(reason ? [reason] : []);
});

test('each pod that is placed leaves less room for the next, and the largest go first', () => {
  const pods = ['1Gi', '1Gi', '3Gi', '3Gi'].map((memory) => using({ memory }));
  expect(unplaced(pods, [node(), node({}, 'c')], [])).toEqual([]);
  expect(unplaced([...pods, using({ memory: '1Mi' })], [node(), node({}, 'c')], [])).toHaveLength(1);
});

test.each([
  [{ containers: [asks({ cpu: '1' }), asks({ cpu: '2' })], initContainers: [asks({ cpu: '2' })] }, 3],
  [{ containers: [asks({ cpu: '1' })], initContainers: [asks({ cpu: '2' }), asks({ cpu: '4' })] }, 4],
  [{ containers: [asks({ cpu: '1' })], initContainers: [asks({ cpu: '2' }, { restartPolicy: 'Always' })] }, 3],
  [{ containers: [asks({ cpu: '1' })], overhead: { cpu: '500m' } }, 1.5],
])("a pod's request counts init containers, sidecars and overhead as the scheduler does (%#)", (spec, cores) => {
  expect(pod(spec).demand.requests).toEqual({ cpu: cores });
});
