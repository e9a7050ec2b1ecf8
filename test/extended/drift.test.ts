import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import {
  expectAdopted,
  GO,
  happenings,
  json,
  refuses,
  succeeds,
  troubles,
  TRUST,
  useLab,
  words,
} from '../e2e/harness.ts';
import { paths } from '../lab/api/paths.ts';
import { createAuthority } from '../lab/control-plane/authority.ts';
import { CLOUD_TAINT } from '../lab/programs/kubelet/settings.ts';
import { projectRoot } from '../lab/tools.ts';

const load = useLab();

test("a new CA for the cluster's proxy reaches the host, with one reboot", async () => {
  const lab = await load({ scenario: 'healthy', proxy: true });
  const { cert } = await createAuthority('next proxy');
  await lab.api.patch(paths.configMaps(lab.settings.namespace, 'trusted-ca'), { data: { 'ca-bundle.crt': cert } });

  await succeeds(lab, `reconfigure win-a ${GO}`);

  expect(readFileSync(lab.host('win-a').path('C:\\k\\ca-bundle.crt'), 'utf8')).toContain(cert);
  expect(happenings(lab, 'win-a', 'reboot')).toHaveLength(1);
  await expectAdopted(lab);
});

test('under wmcb, a damaged cni.conf keeps version from being vouched for, and is made again with nothing stopped', async () => {
  const lab = await load({ scenario: 'machine-lost-ip', release: '4.0' });
  const file = lab.host('win-a').path('C:\\k\\cni\\config\\cni.conf');
  writeFileSync(file, '{');
  await refuses(lab, `repair win-a --only annotations ${GO}`, 1, /cni.conf is missing or different/);

  await succeeds(lab, `repair win-a ${GO}`);

  expect(JSON.parse(readFileSync(file, 'utf8')).Policies[0].Value.ExceptionList).toEqual(['172.30.0.0/16']);
  expect(happenings(lab, 'win-a', 'service-stopped')).toEqual([]);
  await expectAdopted(lab);
});

test('after Ctrl-C in the middle of --clean, the advice is the command that finishes it', async () => {
  const lab = await load({ scenario: 'healthy', release: '5.1' });
  const running = lab.start(words(`reconfigure win-a --clean ${GO}`));
  lab.host('win-a').events.once('service-deleted', () => running.child.kill('SIGINT'));
  expect((await running.ended).stderr).toMatch(/To finish: oc windows reconfigure win-a\n$/);
  const { findings } = await json(lab, 'status');
  expect(findings.filter(({ id }) => /left-paused|cordoned/.test(id))).toMatchObject([
    {
      evidence: expect.arrayContaining([expect.stringContaining('was at: Remove the services')]),
      fix: 'oc windows reconfigure win-a',
    },
    { fix: 'oc windows reconfigure win-a' },
  ]);

  await succeeds(lab, `reconfigure win-a ${GO}`);
  await expectAdopted(lab);
  expect((await succeeds(lab, 'reconfigure win-a')).stdout).toBe('win-a: nothing to do\n');
});

test('on Azure, a cloud taint that was left is seen and lifted, and a reboot that was interrupted is not claimed twice', async () => {
  const lab = await load({ scenario: 'healthy', platform: 'Azure' });
  await lab.run(['oc', 'adm', 'taint', 'node', 'win-a', `${CLOUD_TAINT}=true:NoSchedule`]);
  expect((await json(lab, 'status')).findings.map(({ id }) => id)).toContain('node/cloud-taint');
  await succeeds(lab, 'repair --only annotations');
  await expectAdopted(lab);

  const running = lab.start(words(`reboot win-a ${GO}`));
  lab.host('win-a').events.once('reboot', () => running.child.kill('SIGINT'));
  await running.ended;
  expect(await succeeds(lab, `reboot win-a ${GO}`)).toMatchObject({
    stdout: 'win-a: nothing to do\n',
    stderr: expect.stringContaining('--start-over'),
  });
});

test('a kubelet that never registers ends in what was waited for, and the end of its log', async () => {
  const lab = await load({ scenario: 'new-machine' });
  lab.controllers.machineApprover.enabled = false;
  lab.front.intercept(/^PUT .*\/approval/, () => ({ status: 200 }));
  await refuses(
    lab,
    `configure win-a ${GO} --timeout 25s`,
    1,
    /timed out.*waiting for the kubelet to register Node win-a[^]*The end of C:\\var\\log\\kubelet\\kubelet.log/,
  );
  expect(lab.losses).toEqual([]);
});

test('every command works under the least role that the guide gives for it', async () => {
  const lab = await load({ scenario: 'byoh' });
  await lab.run(['oc', 'apply', '-f', join(projectRoot, 'docs/roles.yaml')]);
  const under = async (role: string, ...lines: string[]) => {
    for (const line of lines)
      await succeeds(lab, line.replace(/^payload \w+|^\S+/, `$& --as someone --as-group oc-windows-${role}`));
  };

  await under('troubleshoot', `preflight 198.18.0.1 --username Administrator ${TRUST}`);
  await under('change', `configure 198.18.0.1 --username Administrator ${GO}`);
  await under('look', 'machineset --image golden --name win2');
  await under(
    'troubleshoot',
    'ssh win-a --via relay -- hostname.exe',
    'cp win-a:C:/k/kubelet.conf here --via operator',
    'logs win-a kubelet --tail 1',
    'logs win-a operator',
    'gather',
  );
  rmSync(lab.host('win-a').path('C:\\k\\cni\\win-bridge.exe'));
  await under(
    'change',
    `payload push win-a ${GO}`,
    `restart win-a kube-proxy ${GO}`,
    `reconfigure win-a --clean ${GO}`,
    'drain win-a',
    'uncordon win-a',
    `deconfigure win-a ${GO}`,
  );

  expect(lab.writes().filter(({ code }) => code === 403)).toEqual([]);
});

test("each prerequisite that a server lacks is read from the server itself, and a server's second address is noticed", async () => {
  const lab = await load({ scenario: 'byoh', platform: 'AWS' });
  Object.assign(lab.host('win-a').traits, { metadataRoute: false, reverseName: null, openPorts: ['22'] });
  expect(await troubles(lab, `preflight 198.18.0.1 --username Administrator ${TRUST}`)).toEqual(
    expect.arrayContaining(['network/metadata-route', 'network/firewall', 'host/reverse-dns']),
  );

  const config = join(lab.laptop.home, '.ssh/config');
  writeFileSync(config, `Host 198.18.7.7\n Port ${lab.host('win-b').port}\n${readFileSync(config)}`);
  const configure = `configure --username Administrator ${GO} 198.18.7.7`;
  await refuses(lab, `${configure} 198.18.0.2`, 1, /are one server/);
  expect(lab.writes()).toEqual([]);
  await succeeds(lab, `configure --username Administrator ${GO} 198.18.0.2`);
  await refuses(lab, configure, 1, /198.18.7.7 has the address 198.18.0.2, so it is Node ip-198-18-0-2/);
});

test('--clean builds the node from nothing, with a proxy that needs reboots', async () => {
  const lab = await load({ scenario: 'healthy', release: 'newest', proxy: true });
  writeFileSync(lab.host('win-a').path('C:\\k\\junk.txt'), 'junk');
  await succeeds(lab, `reconfigure win-a --clean ${GO}`);
  expect(lab.host('win-a').snapshot()).not.toHaveProperty(['C:\\k\\junk.txt']);
  await expectAdopted(lab);
});

test("a host that stops answering during gather's logs keeps its facts, and is not called unreachable", async () => {
  const lab = await load({ scenario: 'healthy' });
  const host = lab.host('win-a');
  host.events.on(
    'powershell-start',
    () =>
      happenings(lab, 'win-a', 'powershell-start').length === 2 &&
      host.services.stop('sshd').then(() => host.dropConnections()),
  );

  const { stderr } = await succeeds(lab, `gather win-a --to b.tgz --timeout 20s ${TRUST}`);

  expect(stderr).toContain('not all from win-a: time ran out');
  expect(await troubles(lab, 'diagnose --from b.tgz')).toEqual([]);
});
