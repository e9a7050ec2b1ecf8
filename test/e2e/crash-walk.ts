import { existsSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { paths } from '../lab/api/paths.ts';
import type { Running } from '../lab/commands.ts';
import type { FrontRequest, Respond } from '../lab/front/requests.ts';
import type { Lab } from '../lab/index.ts';
import { payloadFiles } from '../lab/release/index.ts';
import { expectAdopted, GO, happenings, plugin, scriptsOn, succeeds, troubles, type useLab, words } from './harness.ts';
import { expectNobodyLockedOut, expectRotated, hasRotationNote, ROTATE, storedKey } from './key-rotation.ts';
import { arrangeWork, expectWorkDoneOnce, RUN_SCRIPT, UPDATE } from './maintaining.ts';
import { beginOutage, leaseExpired, said } from './strikes.ts';
import { waitFor } from '../lab/wait.ts';

/** `changes` counts the plan's and the undoing's. `test/crash` checks each count on a run that is not struck. */
export const WALKS = [
  { scenario: 'new-machine', release: '10.17', command: 'configure win-a', changes: 14 },
  { scenario: 'outdated', release: '10.17', command: 'reconfigure win-a', changes: 13 },
  { scenario: 'healthy', release: '10.17', command: 'restart win-a kubelet', changes: 4 },
  { scenario: 'version-missing', release: '10.17', command: 'repair win-a', changes: 4 },
  { scenario: 'legacy-new-machine', release: '4.0', command: 'configure win-a', changes: 12 },
  { scenario: 'locked-kubelet', release: '4.0', command: 'reconfigure win-a', changes: 11 },
  { scenario: 'healthy', release: '4.0', command: 'restart win-a kubelet', changes: 4 },
  { scenario: 'version-missing', release: '4.0', command: 'repair win-a', changes: 3 },
  { scenario: 'machine-lost-ip', release: '10.17', command: 'repair win-a --only host', changes: 3 },
  { scenario: 'network-settings', release: '10.17', command: 'repair win-a --only host', changes: 2 },
  { scenario: 'hns-stale', release: '10.17', command: 'repair win-a --only network', changes: 10 },
  { scenario: 'disk-full', release: '10.17', command: 'repair win-a --only disk', changes: 1 },
  { scenario: 'certificate-expired', release: '10.17', command: 'repair win-a --only certificate', changes: 10 },
  { scenario: 'keys-emptied', release: '10.17', command: 'repair win-a --only ssh', changes: 1 },
  { scenario: 'new-key', release: '10.17', command: ROTATE, changes: 10 },
  { scenario: 'healthy', release: '10.17', command: RUN_SCRIPT, changes: 8 },
  { scenario: 'healthy', release: '10.17', command: UPDATE, changes: 9 },
] as const;
export const FAULTS = [
  'SIGKILL',
  'a dropped SSH connection',
  'a refused API call',
  'a suspension past the Lease',
  'an API outage',
] as const;
type Fault = (typeof FAULTS)[number];

export const strikesOf = (fault: Fault, walks: readonly (typeof WALKS)[number][] = WALKS) =>
  walks.flatMap((walk) => Array.from({ length: walk.changes }, (_, index) => ({ ...walk, fault, change: index + 1 })));

/** Each of these waits for a Lease to expire, so three files share them, and wait side by side. */
export const suspensions = (third: number) =>
  strikesOf('a suspension past the Lease').filter((_, index) => index % 3 === third);

/** The plugin names each change on its Lease before it applies it. */
function announcedIn({ method, path, body }: FrontRequest): string | undefined {
  return method === 'PUT' && path.includes('/leases/oc-windows-')
    ? JSON.parse(JSON.parse(body).metadata.annotations['oc-windows/record']).change
    : undefined;
}

/**
 * Strikes inside the change: at its first script or write, or with `onAnyRequest` at its first request. What `strike`
 * gives is the fate of that request. Gives the changes that were reached.
 */
export function strikeAt(lab: Lab, change: number, strike: Respond, onAnyRequest = false) {
  const state = { reached: [] as string[], struck: false };
  const strikes = () => state.reached.length >= change && !state.struck && (state.struck = true);
  // A run may hold several Leases, and each renewal repeats that Lease's change.
  const lastOn = new Map<string, string>();
  // A script is either started, or handed to a PowerShell that waits.
  for (const event of ['powershell-start', 'sftp-rename'])
    lab.host('win-a').events.on(event, () => !onAnyRequest && strikes() && strike(undefined!));
  lab.front.intercept(
    () => true,
    (request) => {
      const announced = announcedIn(request);
      if (announced !== undefined && announced !== lastOn.get(request.path)) {
        lastOn.set(request.path, announced);
        return void state.reached.push(announced);
      }
      const isEvent = /\/events$|reviews$/.test(request.path);
      const fits = onAnyRequest ? !isEvent : request.method !== 'GET' && announced === undefined;
      return fits && strikes() ? strike(request) : undefined;
    },
  );
  return state;
}

/** All that a run changes in the cluster, and what it could take down on the host. */
async function stateOf(lab: Lab) {
  await lab.settle();
  const { machines, nodes, healthChecks, deployments } = lab.cluster.seen;
  return {
    objects: [machines, nodes, healthChecks, deployments].flatMap((kind) =>
      kind.all().map(({ metadata, spec }) => [metadata.name, metadata.labels, metadata.annotations, spec]),
    ),
    key: await storedKey(lab),
    downtime: happenings(lab, 'win-a', 'service-stopped', 'service-deleted', 'reboot').length,
  };
}

/** Each strikes the run at that change. */
const STRIKES: Record<Fault, (lab: Lab, running: Running, change: number) => Promise<{ struck: boolean }>> = {
  SIGKILL: async (lab, { child }, change) => strikeAt(lab, change, () => void child.kill('SIGKILL')),
  'a dropped SSH connection': async (lab, _, change) =>
    strikeAt(lab, change, () => void lab.host('win-a').dropConnections()),
  'a refused API call': async (lab, _, change) =>
    strikeAt(lab, change, () => ({ status: 422, message: 'a webhook denied the request' }), true),

  /** A write that was on its way arrives only after a successor has come and gone. */
  async 'a suspension past the Lease'(lab, running, change) {
    let wake = () => {};
    const asleep = new Promise<void>((resolve) => (wake = resolve));
    const state = strikeAt(lab, change, () => (running.child.kill('SIGSTOP'), asleep));
    await waitFor('the strike', () => state.struck || running.child.exitCode !== null, { timeoutMs: 300_000 });
    for (const { metadata } of await lab.api.list(paths.leases(lab.settings.namespace)))
      if (metadata.name.startsWith('oc-windows-')) await leaseExpired(lab, metadata.name.replace('oc-windows-', ''));
    await plugin(lab, `repair --only operator ${GO}`);
    const before = await stateOf(lab);
    wake();
    running.child.kill('SIGCONT');
    expect(await running.ended).toMatchObject({ code: 1, stderr: expect.stringContaining('lost the Lease') });
    expect(await stateOf(lab)).toEqual(before);
    return state;
  },

  async 'an API outage'(lab, running, change) {
    let end = () => {};
    const state = strikeAt(lab, change, () => ((end = beginOutage(lab)), 'drop'), true);
    await said(running, 'for the API server');
    end();
    const { code, stderr } = await running.ended;
    expect(code, stderr).toBe(0);
    return state;
  },
};

export function walk(load: ReturnType<typeof useLab>, strikes: ReturnType<typeof strikesOf>) {
  test.each(strikes)(
    '$command in $scenario under $release survives $fault at change $change',
    async ({ scenario, release, command, fault, change }) => {
      const lab = await load({ scenario, release });
      const files = payloadFiles(lab.settings.release, lab.settings.platform);
      const contentOf = (target: string) => {
        const file = lab.host('win-a').path(target);
        return existsSync(file) ? readFileSync(file, 'base64') : undefined;
      };
      const before = new Map(files.map(({ target }) => [target, contentOf(target)]));
      const line = arrangeWork(lab, command);
      const running = lab.start(words(`${line} ${GO} --timeout 10m`));
      const state = await STRIKES[fault](lab, running, change);
      const { stderr } = await running.ended;

      expect(state.struck, stderr).toBe(true);
      expect(stderr).not.toMatch(/unexpected;/);
      await lab.settle();
      if (command === ROTATE) await expectNobodyLockedOut(lab);
      else expect(lab.losses).toEqual([]);
      const neitherOldNorNew = files.filter(
        ({ target, content }) =>
          ![undefined, before.get(target), content.toString('base64')].includes(contentOf(target)),
      );
      expect(neitherOldNorNew.map(({ target }) => target)).toEqual([]);
      const leases = await lab.api.list(paths.leases(lab.settings.namespace));
      // A rollout's Lease has no such record.
      const records = leases.flatMap(({ metadata }) => metadata.annotations?.['oc-windows/record'] ?? []);
      const leftToUndo = records.some((record) => JSON.parse(record).undo.length > 0);
      const found = await troubles(lab);
      expect(found.includes('operator/left-paused')).toBe(leftToUndo);
      expect(found.includes('operator/key-rotation-unfinished')).toBe(await hasRotationNote(lab));

      await succeeds(lab, `${line} ${GO}`);
      expectWorkDoneOnce(lab, command);
      await (command === ROTATE ? expectRotated(lab) : expectAdopted(lab));
      if (fault !== 'SIGKILL') expect(scriptsOn(lab.host('win-a'))).toEqual([]);
    },
  );
}
