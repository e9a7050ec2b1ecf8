import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { pause } from '../../../../src/lib/abortable.ts';
import { ended, MemoryCluster } from './memory-cluster.ts';

let cluster: MemoryCluster;
let steps: string[];

beforeEach(() => {
  vi.useFakeTimers();
  cluster = new MemoryCluster();
  steps = [];
});
afterEach(() => void vi.useRealTimers());

const reboot = ({ metadata: { name }, spec }) => ({
  ...{ id: 'reboot', summary: 'Reboot', takesDown: true },
  async apply({ signal }) {
    steps.push(`${name} down`);
    spec.unschedulable = true;
    await pause(60_000, signal);
    spec.unschedulable = false;
    steps.push(`${name} up`);
  },
});

const harmless = { id: 'start-services', summary: 'Start the services', apply: async () => undefined };
/** Lets the other host ask for its turn first. */
const slowHold = { id: 'hold', summary: 'Hold', phase: 'hold', apply: ({ signal }) => pause(5000, signal) };

test.each([
  ['its first plan takes it down', true],
  ['only its second plan takes it down', false],
])('a host that was not Ready when planned, and has recovered, waits for its turn if %s', async (_, foreseen) => {
  const [a, b] = [cluster.addNode('win-a'), cluster.addNode('win-b', 'False')];
  const hosts = ['win-a', 'win-b'].map(cluster.host);
  const scheduler = cluster.scheduler(hosts);
  b.status.conditions[0].status = 'True';
  const jobs = [
    cluster.start(hosts[0], { scheduler, first: [reboot(a)] }),
    cluster.start(hosts[1], { scheduler, first: [slowHold, foreseen ? reboot(b) : harmless], again: [reboot(b)] }),
  ];
  expect(await ended(Promise.all(jobs))).toEqual([undefined, undefined]);
  expect(steps).toEqual(['win-a down', 'win-a up', 'win-b down', 'win-b up']);
});

test('a host that has recovered waits for a Node that another run has down', async () => {
  const [a, b] = [cluster.addNode('win-a'), cluster.addNode('win-b', 'False')];
  const planned = cluster.host('win-b');
  b.status.conditions[0].status = 'True';
  const jobs = [
    cluster.start(cluster.host('win-a'), { first: [reboot(a)] }),
    cluster.start(planned, { first: [slowHold, reboot(b)], again: [reboot(b)] }),
  ];
  expect(await ended(Promise.all(jobs))).toEqual([undefined, undefined]);
  expect(steps).toEqual(['win-a down', 'win-a up', 'win-b down', 'win-b up']);
});

test.each([
  ['in the order of the plan, whichever is ready first', false, ['win-a down', 'win-b down', 'win-c down']],
  ['after one that is cordoned already', true, ['win-c down', 'win-a down', 'win-b down']],
])('hosts go down %s', async (_, isCordoned, order) => {
  const nodes = ['win-a', 'win-b', 'win-c'].map((name) => cluster.addNode(name));
  nodes[2].spec.unschedulable = isCordoned;
  const hosts = nodes.map(({ metadata }) => cluster.host(metadata.name));
  const scheduler = cluster.scheduler(hosts);
  const jobs = nodes.map((node, index) =>
    cluster.start(hosts[index], {
      scheduler,
      first: [...(index ? [] : [slowHold]), reboot(node)],
      again: [reboot(node)],
    }),
  );
  expect(await ended(Promise.all(jobs))).toEqual([undefined, undefined, undefined]);
  expect(steps.filter((step) => step.endsWith('down'))).toEqual(order);
});
