import { expect, test } from 'vitest';
import { parseRound, updateFilter } from '../../../src/lib/fleet/model/windows-update.ts';
import { inspectBoot } from '../../../src/lib/host/operations/boot.ts';
import { followTask, inspectWork, startTask, updateScript } from '../../../src/lib/host/operations/task.ts';
import { update } from '../../e2e/maintaining.ts';
import { loneHost } from './lone-host.ts';

const DEFINITIONS = 'e0789628-ce08-4437-be74-2495b842f43b';

async function run(reach, kind: 'script' | 'install', script: string) {
  const record = { id: 'ab', kind, work: 'k', title: 'work', startedAt: 0, knownErrors: [], checkedAt: null };
  await startTask(reach, { version: 1, ...record }, script);
  return followTask(reach, 'ab', () => undefined);
}

test('a reboot that a script has scheduled is under way until it is aborted or has happened', async (context) => {
  const { host, reach } = await loneHost(context);
  await run(reach, 'script', 'shutdown.exe /r /t 600');
  expect(await inspectBoot(reach)).toMatchObject({ isGoingDown: true, hasRebooted: false, isStartingUp: false });

  host.traits.events.push({ ...host.traits.events[0]!, id: 1075, at: Date.now() });
  expect(await inspectBoot(reach)).toMatchObject({ isGoingDown: false });

  host.traits.events.pop();
  host.traits.isStartingUp = true;
  await host.reboot();
  expect(await inspectBoot(reach)).toMatchObject({ isGoingDown: false, hasRebooted: true, isStartingUp: true });
});

test('excluded updates and definitions are left out, and another installation is not waited for for ever', async (context) => {
  const { host, reach } = await loneHost(context);
  host.updates.offered = [update('5000001'), update('5000002'), update('2267602', { category: DEFINITIONS })];
  const filter = updateFilter([], [], ['KB5000002']);
  expect((await inspectWork(reach, { filter })).search?.updates).toMatchObject([{ kbs: ['5000001'] }]);

  host.updates.busy = true;
  const progress = await run(reach, 'install', updateScript(filter, true, 0));
  expect(progress.state === 'ended' && parseRound(progress.report)).toMatchObject({
    installed: [],
    failures: [expect.stringContaining('another installation has not ended')],
  });
});
