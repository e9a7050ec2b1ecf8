import { expect, test } from 'vitest';
import { paths } from '../lab/api/paths.ts';
import type { Lab } from '../lab/index.ts';
import { KEY_HASH, WICD } from '../lab/operator/names.ts';
import { annotate, expectAdopted, GO, json, refuses, succeeds, troubles, useLab, words } from '../e2e/harness.ts';

const load = useLab();
const isPaused = async (lab: Lab) =>
  'cluster.x-k8s.io/paused' in ((await lab.api.read(paths.healthChecks('windows'))).metadata.annotations ?? {});

test('Ctrl-C in a --clean keeps the health check off the node that it took apart, until a second run has finished it', async () => {
  const lab = await load({ scenario: 'healthy', release: '4.0' });
  const running = lab.start(words(`reconfigure win-a --clean ${GO}`));
  lab.host('win-a').events.once('service-deleted', () => running.child.kill('SIGINT'));

  expect(await running.ended).toMatchObject({ code: 130, stderr: expect.stringContaining('the node was taken apart') });
  expect([await isPaused(lab), (await troubles(lab)).includes('operator/left-paused')]).toEqual([true, true]);

  await succeeds(lab, `reconfigure win-a ${GO}`);
  await expectAdopted(lab);
});

test('one node is not repaired at the cost of another Machine that cannot be, and is not restarted into a reconfiguration', async () => {
  const lab = await load({ scenario: 'version-missing', release: '4.0' });
  await refuses(
    lab,
    `restart win-a ${GO}`,
    1,
    /has no version, so after this the operator would configure it from the start/,
  );
  await annotate(lab, 'win-b', { [KEY_HASH]: 'of another key' });
  await lab.host('win-b').powerOff();

  await refuses(lab, `repair --only annotations --via direct ${GO}`, 1, /would make the operator delete Machine win-b/);

  expect([lab.writes(), lab.losses]).toEqual([[], []]);
});

test("cordoned nodes take turns, a person's cordon outlives a dead run's, and a rollout is of one command only", async () => {
  const lab = await load({ scenario: 'healthy' });
  const hosts = lab.cluster.hosts.all();
  const killed = lab.start(words(`reboot win-a ${GO}`));
  lab.host('win-a').events.once('reboot', () => killed.child.kill('SIGKILL'));
  await killed.ended;
  await succeeds(lab, 'cordon --all');
  await succeeds(lab, 'repair --only operator');
  expect([(await lab.node('win-a'))?.spec.unschedulable, await isPaused(lab)]).toEqual([true, false]);

  lab.forgetHistory();
  const first = lab.start(words(`restart --all csi-proxy ${GO}`));
  let stops = 0;
  for (const host of hosts)
    host.events.on(
      'service-stopped',
      ({ service }) => service === WICD && ++stops === 2 && first.child.kill('SIGKILL'),
    );
  await first.ended;
  const story = hosts
    .flatMap(({ journal }) => journal)
    .filter(({ service }) => service === WICD)
    .sort((a, b) => a.at - b.at);
  expect(story.map(({ type }) => type)).toEqual(['service-stopped', 'service-started', 'service-stopped']);

  const planned = async (service: string) =>
    (await json(lab, `restart --all ${service} --dry-run`)).hosts.filter(({ outcome }) => outcome === 'planned').length;
  expect([await planned('csi-proxy'), await planned('kube-proxy')]).toEqual([1, 2]);
  lab.host('win-a').services.configure(WICD, { startType: 'Disabled' });
  await refuses(lab, 'reboot win-a --dry-run --start-over', 1, /WICD does not start by itself/);
});
