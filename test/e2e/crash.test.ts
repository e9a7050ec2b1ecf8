import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { FrontRequest } from '../lab/front/requests.ts';
import type { Lab } from '../lab/index.ts';
import { paths } from '../lab/api/paths.ts';
import { readBuild } from '../lab/programs/index.ts';
import { existsSync, readFileSync } from 'node:fs';
import { payloadFiles } from '../lab/release/index.ts';
import { expectAdopted, GO, succeeds, troubles, useLab, words } from './harness.ts';

const load = useLab();

/** `changes` counts the plan's and the undoing's. A walk fails if there are fewer, or more. */
const WALKS = [
  { scenario: 'new-machine', command: 'configure win-a', changes: 14 },
  { scenario: 'outdated', command: 'reconfigure win-a', changes: 15 },
  { scenario: 'healthy', command: 'restart win-a kubelet', changes: 6 },
  { scenario: 'version-missing', command: 'repair win-a', changes: 4 },
  { scenario: 'legacy-new-machine', command: 'configure win-a', changes: 12 },
] as const;
const FAULTS = ['SIGKILL', 'a dropped SSH connection', 'a failed API call'] as const;

const cases = WALKS.map((walk) =>
  FAULTS.flatMap((fault) =>
    Array.from({ length: walk.changes }, (_, index) => ({ ...walk, fault, change: index + 1 })),
  ),
);
const sample = cases.flatMap((own, index) =>
  fc.sample(
    fc.constantFrom(...own.filter(({ fault }) => fault === FAULTS[index % 4 === 3 ? 2 : index === 2 ? 1 : 0])),
    { seed: 7 + index, numRuns: 1 },
  ),
);

/** The plugin names each change on its Lease before it applies it. */
function announcedIn({ method, path, body }: FrontRequest): string | undefined {
  return method === 'PUT' && path.includes('/leases/oc-windows-')
    ? JSON.parse(JSON.parse(body).metadata.annotations['oc-windows/record']).change
    : undefined;
}

/** Strikes inside the change: at its first step on the host or in the cluster. Gives the changes that were reached. */
function strikeAt(
  lab: Lab,
  change: number,
  fault: (typeof FAULTS)[number],
  kill: () => void,
): { reached: string[]; struck: boolean } {
  const state = { reached: [] as string[], struck: false };
  const host = lab.host('win-a');
  const strikes = () => state.reached.length >= change && !state.struck && (state.struck = true);
  const strike = fault === 'SIGKILL' ? kill : () => host.dropConnections();
  host.events.on('powershell-start', () => fault !== 'a failed API call' && strikes() && strike());
  lab.front.intercept(
    () => true,
    (request) => {
      const announced = announcedIn(request);
      if (announced !== undefined && announced !== state.reached.at(-1)) return void state.reached.push(announced);
      const isEvent = /\/events$|reviews$/.test(request.path);
      if (fault === 'a failed API call')
        return !isEvent && strikes() ? { status: 500, message: 'etcdserver: leader changed' } : undefined;
      if (request.method !== 'GET' && announced === undefined && strikes()) strike();
    },
  );
  return state;
}

test.each(process.env.CRASH_WALK === 'all' ? cases.flat() : sample)(
  '$command in $scenario survives $fault at change $change',
  async ({ scenario, command, changes, fault, change }) => {
    const lab = await load({ scenario });
    const running = lab.start(words(`${command} ${GO}`));
    const state = strikeAt(lab, change, fault, () => running.child.kill('SIGKILL'));
    const { code, stderr } = await running.ended;

    expect(state.struck, stderr).toBe(true);
    if (code === 0) expect(state.reached).toHaveLength(changes);
    expect(stderr).not.toMatch(/unexpected;/);
    await lab.settle();
    expect(lab.losses).toEqual([]);
    const programs = payloadFiles(lab.settings.release, 'VSphere')
      .map(({ target }) => lab.host('win-a').path(target))
      .filter((file) => file.endsWith('.exe') && existsSync(file));
    expect(programs.filter((file) => !readBuild(readFileSync(file)))).toEqual([]);
    const leases = await lab.api.list(paths.leases(lab.settings.namespace));
    const leftToUndo = leases.some(
      ({ metadata }) => JSON.parse(metadata.annotations!['oc-windows/record']).undo.length > 0,
    );
    expect((await troubles(lab)).includes('operator/left-paused')).toBe(leftToUndo);

    await succeeds(lab, `${command} ${GO}`);
    await expectAdopted(lab);
  },
);

test('another computer, with no cache, finishes what a killed run left, once its Lease has expired', async () => {
  const lab = await load({ scenario: 'locked-kubelet' });
  const running = lab.start(words(`reconfigure win-a ${GO}`));
  lab.host('win-a').events.on('service-stopped', () => running.child.kill('SIGKILL'));
  await running.ended;
  const lease = paths.leases(lab.settings.namespace, 'oc-windows-win-a');
  const record = JSON.parse((await lab.api.read(lease)).metadata.annotations!['oc-windows/record']);
  const elsewhere = JSON.stringify({ ...record, process: { computer: 'another', pid: 1 } });
  await lab.api.patch(lease, {
    metadata: { annotations: { 'oc-windows/record': elsewhere } },
    spec: { renewTime: '2020-01-01T00:00:00.000000Z' },
  });
  expect(await troubles(lab)).toContain('operator/left-paused');

  const { code, stderr } = await lab.run(words(`reconfigure win-a ${GO}`), {
    env: { XDG_CACHE_HOME: `${lab.laptop.home}/other` },
  });

  expect(code, stderr).toBe(0);
  await expectAdopted(lab);
});
