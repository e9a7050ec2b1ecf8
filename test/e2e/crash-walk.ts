import { existsSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { paths } from '../lab/api/paths.ts';
import type { FrontRequest } from '../lab/front/requests.ts';
import type { Lab } from '../lab/index.ts';
import { payloadFiles } from '../lab/release/index.ts';
import { expectAdopted, GO, scriptsOn, succeeds, troubles, type useLab, words } from './harness.ts';

/** `changes` counts the plan's and the undoing's. `test/crash` checks each count on a run that is not struck. */
export const WALKS = [
  { scenario: 'new-machine', release: '10.17', command: 'configure win-a', changes: 14 },
  { scenario: 'outdated', release: '10.17', command: 'reconfigure win-a', changes: 15 },
  { scenario: 'healthy', release: '10.17', command: 'restart win-a kubelet', changes: 6 },
  { scenario: 'version-missing', release: '10.17', command: 'repair win-a', changes: 4 },
  { scenario: 'legacy-new-machine', release: '4.0', command: 'configure win-a', changes: 12 },
  { scenario: 'locked-kubelet', release: '4.0', command: 'reconfigure win-a', changes: 12 },
  { scenario: 'healthy', release: '4.0', command: 'restart win-a kubelet', changes: 5 },
  { scenario: 'version-missing', release: '4.0', command: 'repair win-a', changes: 3 },
] as const;
export const FAULTS = ['SIGKILL', 'a dropped SSH connection', 'a failed API call'] as const;

export const strikesOf = (fault: (typeof FAULTS)[number], walks: readonly (typeof WALKS)[number][] = WALKS) =>
  walks.flatMap((walk) => Array.from({ length: walk.changes }, (_, index) => ({ ...walk, fault, change: index + 1 })));

/** The plugin names each change on its Lease before it applies it. */
function announcedIn({ method, path, body }: FrontRequest): string | undefined {
  return method === 'PUT' && path.includes('/leases/oc-windows-')
    ? JSON.parse(JSON.parse(body).metadata.annotations['oc-windows/record']).change
    : undefined;
}

/** Strikes inside the change: at its first step on the host or in the cluster. Gives the changes that were reached. */
export function strikeAt(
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

export function walk(load: ReturnType<typeof useLab>, strikes: ReturnType<typeof strikesOf>) {
  test.each(strikes)(
    '$command in $scenario under $release survives $fault at change $change',
    async ({ scenario, release, command, fault, change }) => {
      const lab = await load({ scenario, release });
      const files = payloadFiles(lab.settings.release, 'VSphere');
      const contentOf = (target: string) => {
        const file = lab.host('win-a').path(target);
        return existsSync(file) ? readFileSync(file, 'base64') : undefined;
      };
      const before = new Map(files.map(({ target }) => [target, contentOf(target)]));
      const running = lab.start(words(`${command} ${GO}`));
      const state = strikeAt(lab, change, fault, () => running.child.kill('SIGKILL'));
      const { stderr } = await running.ended;

      expect(state.struck, stderr).toBe(true);
      expect(stderr).not.toMatch(/unexpected;/);
      await lab.settle();
      expect(lab.losses).toEqual([]);
      const neitherOldNorNew = files.filter(
        ({ target, content }) =>
          ![undefined, before.get(target), content.toString('base64')].includes(contentOf(target)),
      );
      expect(neitherOldNorNew.map(({ target }) => target)).toEqual([]);
      const leases = await lab.api.list(paths.leases(lab.settings.namespace));
      const leftToUndo = leases.some(
        ({ metadata }) => JSON.parse(metadata.annotations!['oc-windows/record']).undo.length > 0,
      );
      expect((await troubles(lab)).includes('operator/left-paused')).toBe(leftToUndo);

      await succeeds(lab, `${command} ${GO}`);
      await expectAdopted(lab);
      if (fault !== 'SIGKILL') expect(scriptsOn(lab.host('win-a'))).toEqual([]);
    },
  );
}
