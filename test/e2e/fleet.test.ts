import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';

import { paths } from '../lab/api/paths.ts';
import { createMachineSet } from '../lab/cluster/machines.ts';

import { patchedProgram } from '../lab/programs/index.ts';
import { addNode } from '../lab/scenarios/hosts.ts';
import { waitFor } from '../lab/wait.ts';
import {
  expectAdopted,
  expectNothingLeft,
  GO,
  happenings,
  json,
  mostUnavailable,
  payloadOf,
  refuses,
  succeeds,
  troubles,
  TRUST,
  useLab,
  words,
} from './harness.ts';

const load = useLab();
const NAMES = [...'abcde'].map((letter) => `win-${letter}`);

test('five servers join from one WSU inventory, and one that is taken out can join again', async () => {
  const lab = await load({ scenario: 'byoh' });
  const entries = async () => (await lab.api.read(paths.configMaps(lab.settings.namespace, 'windows-instances'))).data;
  lab.host('win-c').traits.reachesApi = false;
  expect(await troubles(lab, `preflight 198.18.0.3 --username Administrator ${TRUST}`)).toEqual([
    'network/api-unreachable',
  ]);
  await refuses(
    lab,
    'configure 198.18.0.3 --username Administrator --yes',
    1,
    /198.18.0.3 is not fit to join[^]*network\/api-unreachable/,
  );
  lab.host('win-c').traits.reachesApi = true;
  lab.host('win-d').traits.administrator = false;
  expect(await troubles(lab, `preflight 198.18.0.4 --username Administrator ${TRUST}`)).toEqual(['host/not-admin']);
  lab.host('win-d').traits.administrator = true;
  expect(lab.writes()).toEqual([]);

  const { stderr } = await succeeds(
    lab,
    `configure ${GO} --timeout 4m -f`,
    join(import.meta.dirname, '../samples/wsu.ini'),
  );

  expect(stderr).not.toContain('hunter2');
  for (const name of NAMES) await expectAdopted(lab, name);
  expect(lab.operator.deeds).toEqual([]);
  expect(Object.values(await entries())).toEqual(NAMES.map(() => 'username=Administrator'));

  await succeeds(lab, `deconfigure win-e ${GO}`);
  const host = lab.host('win-e');
  expect([lab.losses.splice(0), Object.keys(await entries()).length, host.hns.networks, host.processes()]).toEqual([
    ['node/win-e'],
    4,
    [],
    [],
  ]);
  expect(
    Object.entries(host.snapshot())
      .filter(([path, kind]) => kind !== 'folder' && !lab.cluster.hosts.factoryPaths(host).includes(path))
      .join(),
  ).toBe('');
  expect((await succeeds(lab, 'deconfigure win-e')).stderr).toContain('already been taken out');

  await succeeds(lab, `configure 198.18.0.5 --username Administrator ${GO}`);
  await expectAdopted(lab, 'win-e');
});

test('rolling changes keep to the limit when a host fails and when the run is killed, and reboot no host twice', async () => {
  const lab = await load({ scenario: 'healthy' });
  await addNode(lab, 'win-c');
  const names = NAMES.slice(0, 3);
  await lab.settle();
  lab.forgetHistory();
  const most = mostUnavailable(lab);

  const first = lab.start(words(`reboot --all ${GO}`));
  let reboots = 0;
  for (const name of names) lab.host(name).events.on('reboot', () => ++reboots === 2 && first.child.kill('SIGKILL'));
  await first.ended;
  await waitFor('the hosts to be up', () => names.every((name) => lab.host(name).up));
  await succeeds(lab, `reboot --all ${GO}`);
  expect(names.map((name) => happenings(lab, name, 'reboot').length)).toEqual([1, 1, 1]);
  await expectNothingLeft(lab);

  const { content, target } = payloadOf(lab, 'csi-proxy.exe');
  for (const host of names.map((name) => lab.host(name))) {
    await host.services.stop('csi-proxy');
    writeFileSync(host.path(target), patchedProgram(content));
    await host.services.start('csi-proxy');
  }
  lab.forgetHistory();
  const allow = lab.front.intercept(
    ({ method, path }) => method === 'PATCH' && path.includes('/nodes/'),
    () => (allow(), { status: 500 }),
  );
  const failed = await json(lab, `reconfigure --machineset win ${GO}`);
  expect(failed.hosts.map(({ outcome }) => outcome).sort()).toEqual(['failed', 'skipped', 'skipped']);
  expect(
    names.map((name) => Object.keys(lab.host(name).snapshot()).some((path) => path.includes('\\staged\\'))),
  ).toEqual([true, true, true]);
  await succeeds(lab, `reconfigure --all ${GO}`);
  expect(most()).toBe(1);
  for (const name of names) await expectAdopted(lab, name);

  await succeeds(lab, 'cordon win-c');
  await refuses(lab, `reboot win-a win-b ${GO}`, 1, /win-c is unavailable already, and --max-unavailable allows 1/);
  expect((await succeeds(lab, 'reboot --all --if-pending')).stdout).toBe('Nothing to do.\n');
});

test("the API server accepts each platform's MachineSet", async () => {
  const lab = await load({ scenario: 'empty' });
  const platforms = [
    [
      { kind: 'AWSMachineProviderConfig', ami: { id: 'ami-1' } },
      'ami-0abc',
      { ami: { id: 'ami-0abc' }, blockDevices: [{ ebs: { volumeSize: 128 } }] },
    ],
    [
      { kind: 'AzureMachineProviderSpec', osDisk: { osType: 'Linux', diskSizeGB: 256 } },
      'a:b:c:d',
      { image: { sku: 'c', resourceID: '' }, osDisk: { osType: 'Windows', diskSizeGB: 256 } },
    ],
    [
      { kind: 'GCPMachineProviderSpec', disks: [{ image: 'rhcos', type: 'pd-ssd' }] },
      'windows',
      { disks: [{ image: 'windows', type: 'pd-ssd' }] },
    ],
    [{ kind: 'VSphereMachineProviderSpec', numCPUs: 4 }, 'golden', { template: 'golden', numCPUs: 4 }],
    [{ kind: 'NutanixMachineProviderConfig' }, 'golden', { image: { type: 'name', name: 'golden' } }],
  ] as const;
  for (const [index, [value, image, expected]] of platforms.entries()) {
    await createMachineSet(lab.cluster, `linux${index}`, 'Linux');
    const model = await lab.api.read(paths.machineSets(`linux${index}`));
    model.spec.template.spec.providerSpec.value = value;
    await lab.api.send('PUT', paths.machineSets(`linux${index}`), model);

    const applied = await lab.run([
      'sh',
      '-c',
      `oc windows machineset --from linux${index} --name win${index} --image ${image} | oc apply --validate=strict -f -`,
    ]);

    expect(applied.code, applied.stderr).toBe(0);
    expect((await lab.api.read(paths.machineSets(`win${index}`))).spec.template).toMatchObject({
      metadata: {
        labels: {
          'machine.openshift.io/os-id': 'Windows',
          'machine.openshift.io/cluster-api-machineset': `win${index}`,
        },
      },
      spec: {
        taints: [{ key: 'os', value: 'Windows', effect: 'NoSchedule' }],
        providerSpec: { value: { ...expected, userDataSecret: { name: 'windows-user-data' } } },
      },
    });
  }
  await refuses(lab, 'machineset --from linux3 --image golden --name windowspool', 2, /at most 9/);
  await refuses(lab, 'machineset --from linux3', 2, /Add --image/);
});
