import { expect, test } from 'vitest';
import { expectAdopted, GO, happenings, json, refuses, succeeds, useLab, words } from '../e2e/harness.ts';
import { OTHER, update } from '../e2e/maintaining.ts';
import { paths } from '../lab/api/paths.ts';
import { waitFor } from '../lab/wait.ts';

const load = useLab();
const UPDATE = `maintain win-a --windows-update ${GO}`;
const DRIVERS = 'ebfc1fc5-71a4-4f7b-9aca-3b9a503104a0';
const UPGRADES = '3689bdc8-b205-4af4-8d4a-a63924c5e9d5';

async function offering(...updates: ReturnType<typeof update>[]) {
  const lab = await load({ scenario: 'healthy' });
  lab.host('win-a').updates.offered = updates;
  return { lab, host: lab.host('win-a') };
}

test('a dry run lists what each host lacks under the filters, and never another Windows Server', async () => {
  const { lab, host } = await offering(
    update('5000001', { title: 'monthly' }),
    update('5000001', { title: 'Windows Server 2025', category: UPGRADES }),
    update('5000002', { title: 'other', category: OTHER }),
    update('5000003', { title: 'preview', category: OTHER, isOptional: true }),
    update('5000004', { title: 'driver', category: DRIVERS, isDriver: true }),
  );
  const before = host.snapshot();
  const lacks = async (flags: string) =>
    (await json(lab, `maintain --all --windows-update --dry-run ${flags} ${GO}`)).hosts.map(
      ({ changes }) => changes.find(({ id }) => id === 'install-updates')?.details,
    );

  expect(await lacks('')).toEqual([['monthly', 'other'], undefined]);
  expect(await lacks('--category SecurityUpdates,drivers')).toEqual([['monthly', 'driver'], undefined]);
  expect(await lacks('--kb KB5000001 --kb 5000003')).toEqual([['monthly', 'preview'], undefined]);
  expect((await succeeds(lab, `${UPDATE} --kb 5999999`)).stderr).toContain('KB5999999 is not offered');
  expect(host.snapshot()).toEqual(before);

  host.updates.searchError = 0x8024402c;
  await refuses(lab, UPDATE, 1, /could not search: error 0x8024402C\n.*cannot reach its update server/);
});

test('killed during an install, repair keeps the cordon and the pause, and a rerun attaches to it', async () => {
  const { lab, host } = await offering(update('5000001', { needsReboot: true }));
  let finish = () => {};
  host.updates.gate = new Promise<void>((resolve) => (finish = resolve));
  const first = lab.start(words(UPDATE));
  host.events.once('update-installing', () => first.child.kill('SIGKILL'));
  await first.ended;

  await refuses(
    lab,
    `repair ${GO}`,
    1,
    /Windows Update is still running[^]*oc windows maintain win-a --windows-update/,
  );
  expect((await lab.node('win-a'))!.spec.unschedulable).toBe(true);
  expect((await lab.api.read(paths.healthChecks('windows'))).metadata.annotations).toHaveProperty([
    'cluster.x-k8s.io/paused',
  ]);

  const again = lab.start(words(UPDATE));
  await waitFor('it to attach', () => again.stdout.includes('win-a: Installing'), { timeoutMs: 120_000 });
  finish();
  const { code, stderr } = await again.ended;

  expect(code, stderr).toBe(0);
  expect(happenings(lab, 'win-a', 'update-installing', 'reboot')).toHaveLength(2);
  await expectAdopted(lab);
  expect((await succeeds(lab, UPDATE)).stdout).toBe('win-a: nothing to do\n');
});

test('a failed download leaves the node in service, and a failed install leaves it cordoned', async () => {
  const broken = update('5000001', { downloadError: 0x80070070, installError: 0x800f0831 });
  const { lab } = await offering(broken, update('5000002', { isExclusive: true }));

  await refuses(lab, UPDATE, 1, /could not download .*0x80070070[^]*disk is full/);
  await expectAdopted(lab);

  broken.downloadError = undefined;
  const [result] = (await json(lab, UPDATE)).hosts;
  expect(result).toMatchObject({
    installed: ['Update (KB5000002)'],
    error: { message: expect.stringContaining('could not install Update (KB5000001): error 0x800F0831') },
  });
  expect((await lab.node('win-a'))!.spec.unschedulable).toBe(true);
});

test('--reboot never says that one is due, and an update that Windows rolls back is not installed for ever', async () => {
  const { lab } = await offering(update('5000001', { needsReboot: true, rollsBack: true }));

  expect((await succeeds(lab, `${UPDATE} --reboot never`)).stderr).toContain('needs a reboot');
  expect(happenings(lab, 'win-a', 'reboot')).toEqual([]);
  await refuses(lab, `${UPDATE} --reboot never`, 1, 'is waiting for a reboot');

  await refuses(lab, UPDATE, 1, /is offered again after it was installed[^]*--exclude-kb KB5000001/);
});

test('a reboot that only the component store is waiting for is done too', async () => {
  const { lab, host } = await offering();
  host.traits.registry['SOFTWARE\\Microsoft\\Windows\\CurrentVersion\\Component Based Servicing\\RebootPending'] = {};

  await succeeds(lab, `${UPDATE} --category security`);

  expect(happenings(lab, 'win-a', 'reboot')).toHaveLength(1);
});
