import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { brokenProgram } from '../lab/programs/index.ts';
import { expectAdopted, GO, json, payloadOf, scriptsOn, useLab, words } from './harness.ts';
import { buildKubelet, expectUpByItself, kubeletStops, PUSH } from './swapping.ts';

const load = useLab();

test('a restart is done once though the connection drops, and each change is in the result', async () => {
  const lab = await load({ scenario: 'healthy' });
  const host = lab.host('win-a');
  host.events.once('service-stopped', () => host.dropConnections());

  const { changes, outcome } = (await json(lab, `restart win-a kubelet ${GO}`)).hosts[0];

  expect([outcome, kubeletStops(lab), scriptsOn(host)]).toEqual(['changed', 1, []]);
  expect(changes.map(({ id, state }) => `${id} ${state}`).join()).toContain(
    'stop-services done,start-services done,start-daemon done',
  );
  await expectAdopted(lab);
});

test('with the laptop gone, the host puts back a kubelet that does not start', async () => {
  const lab = await load({ scenario: 'healthy' });
  const host = lab.host('win-a');
  await buildKubelet(lab, brokenProgram);
  const running = lab.start(words(PUSH));
  host.events.once('service-stopped', () => (running.child.kill('SIGKILL'), host.dropConnections()));
  await running.ended;

  await expectUpByItself(lab);

  const { target, content } = payloadOf(lab, 'kubelet.exe');
  expect(host.journal.filter(({ type }) => type === 'service-failed')).toMatchObject([{ service: 'kubelet' }]);
  expect(readFileSync(host.path(target)).equals(content)).toBe(true);
});
