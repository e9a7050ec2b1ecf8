import { expect, test } from 'vitest';
import { addPod, expectAdopted, GO, happenings, json, refuses, succeeds, useLab } from './harness.ts';
import { runsOn, saveScript, update } from './maintaining.ts';

const load = useLab();

test('a script that fails leaves its node cordoned, and the mended one reboots and uncordons it', async () => {
  const lab = await load({ scenario: 'healthy' });
  await addPod(lab, 'web-1', 'win-a');
  const broken = saveScript(lab, "'Grüße'; throw 'no licence'");

  const failed = await refuses(lab, `maintain win-a --script ${broken} ${GO}`, 1, 'ended with exit code 1 on win-a');
  expect(failed.stdout).toContain('win-a: Grüße');
  expect(failed.stderr).toMatch(/\| .*no licence/);
  expect((await json(lab, 'status')).findings).toMatchObject([
    { id: 'node/cordoned', severity: 'warning', evidence: [expect.stringContaining('exit code 1')] },
  ]);

  const line = `maintain win-a --script ${saveScript(lab, 'exit 3010')} ${GO}`;
  await succeeds(lab, line);
  expect([runsOn(lab, 'win-a'), happenings(lab, 'win-a', 'reboot').length]).toEqual([2, 1]);
  await expectAdopted(lab);
  expect(lab.host('win-a').tasks.names()).toEqual([]);
  expect(await succeeds(lab, line)).toMatchObject({
    stdout: 'win-a: nothing to do\n',
    stderr: expect.stringContaining('--start-over'),
  });
});

test('Windows Update downloads before the drain, and repeats until nothing is left', async () => {
  const lab = await load({ scenario: 'healthy' });
  const host = lab.host('win-a');
  host.updates.offered = [update('5000001', { needsReboot: true }), update('5000002', { after: '5000001' })];
  const cordoned: unknown[] = [];
  host.events.once('update-downloaded', () => cordoned.push(lab.cluster.seen.nodes.get('win-a')?.spec.unschedulable));
  host.events.once('update-installing', () => cordoned.push(lab.cluster.seen.nodes.get('win-a')?.spec.unschedulable));

  const { hosts } = await json(lab, `maintain win-a --windows-update ${GO}`);

  expect(hosts).toMatchObject([{ error: null, installed: ['Update (KB5000001)', 'Update (KB5000002)'] }]);
  expect(cordoned).toEqual([undefined, true]);
  expect(happenings(lab, 'win-a', 'reboot')).toHaveLength(1);
  await expectAdopted(lab);
});
