import { expect, test } from 'vitest';
import { catalog, findingIds } from '../../src/lib/checks/catalog.ts';
import { useLab } from '../e2e/harness.ts';
import { scenarios } from '../lab/scenarios/index.ts';
import { IN_CLUSTER, ON_HOST, walk } from './fixes.ts';

walk(useLab(), ON_HOST);

const FOUNDING = ['payload/file-locked', 'service/start-failed', 'host/vmtools-excludes-nics'];
/** Each is a symptom of a fault that is walked, or has a test of its own in host-repairs.test.ts. */
const ELSEWHERE = ['node/client-certificate-expired', 'service/misdefined', 'operator/relay-left'];

test('every finding that repair has a remedy for is walked', () => {
  const walked = [...[...IN_CLUSTER, ...ON_HOST].map(([id]) => id), ...FOUNDING, ...ELSEWHERE];
  expect(findingIds.filter((id) => catalog[id].remedy && !walked.includes(id))).toEqual([]);
});

const HEALTHY = ['empty', 'healthy', 'byoh', 'new-key'];
const OF_FOUNDING_CASES = ['locked-kubelet', 'kubelet-skew', 'overlay-renamed', 'machine-lost-ip'];
/** Each has only faults that are walked in another form. */
const VARIANTS = ['legacy-new-machine', 'private-network', 'network-settings'];

test("every fault among the lab's scenarios is walked", () => {
  const walked = [...IN_CLUSTER, ...ON_HOST].map(([, { scenario }]) => scenario);
  const known = [...walked, ...HEALTHY, ...OF_FOUNDING_CASES, ...VARIANTS];
  expect(Object.keys(scenarios).filter((name) => !known.includes(name))).toEqual([]);
});
