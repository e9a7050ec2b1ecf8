import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import {
  addPod,
  annotate,
  expectAdopted,
  expectLikeTwin,
  GO,
  json,
  plugin,
  succeeds,
  TRUST,
  useLab,
} from '../e2e/harness.ts';
import { DESIRED_VERSION } from '../lab/operator/names.ts';
import { releases } from '../lab/release/index.ts';
import { waitFor } from '../lab/wait.ts';

const load = useLab();
const PLATFORMS = ['VSphere', 'AWS', 'Azure'] as const;

test.each(
  Object.values(releases).map(({ name, generation }, index) => ({
    release: name,
    generation,
    platform: PLATFORMS[index % PLATFORMS.length],
    shell: index % 2 === 0 ? ('cmd' as const) : ('powershell' as const),
  })),
)('under operator $release on $platform, a node is made, mended and restarted', async ({ generation, ...options }) => {
  const lab = await load({ scenario: 'new-machine', ...options });
  const host = lab.host('win-a');

  await succeeds(lab, `configure win-a ${GO}`);
  await expectAdopted(lab);
  expect((await succeeds(lab, 'reconfigure win-a')).stdout).toMatch(/^\S+: nothing to do\n$/);
  if (generation === 'wicd') await expectLikeTwin(lab, 'win-a', 'win-b');
  expect(await json(lab, `diagnose ${TRUST}`)).toMatchObject({ findings: [], skipped: [] });

  const lost = lab.settings.release.features.docker ? 'kube-proxy' : 'containerd';
  if (generation === 'wicd') await host.services.stop('windows-instance-config-daemon');
  await host.services.stop(lost, { force: true });
  host.services.delete(lost);
  rmSync(host.path('C:\\k\\cni\\win-bridge.exe'));
  expect((await plugin(lab, 'payload verify win-a')).code).toBe(1);
  await succeeds(lab, `repair win-a ${GO}`);
  await succeeds(lab, `restart win-a kubelet ${GO}`);

  expect((await succeeds(lab, 'logs win-a kubelet --tail 1')).stdout).not.toBe('');
  await expectAdopted(lab);
});

test.each(['3.1', '6.0', '7.0', '8.0'] as const)(
  "under operator %s, a server joins, is rebuilt, and is taken out past a DaemonSet's pod",
  async (release) => {
    const lab = await load({ scenario: 'byoh', release });
    const host = lab.host('win-a');
    await succeeds(lab, `configure 198.18.0.1 --username Administrator ${GO}`);
    await annotate(lab, 'win-a', { [DESIRED_VERSION]: null });
    await succeeds(lab, `reconfigure win-a --clean ${GO}`);
    await expectAdopted(lab);
    const { docker, wicdOwnsNode } = lab.settings.release.features;
    expect(host.traits.defenderExclusions.length > 0).toBe(!docker && !wicdOwnsNode);
    const ownerReferences = [{ apiVersion: 'apps/v1', kind: 'DaemonSet', name: 'agent', uid: '1', controller: true }];
    await addPod(lab, 'agent', 'win-a', { metadata: { ownerReferences } });
    await lab.api.create('/apis/apps/v1/namespaces/default/daemonsets', {
      metadata: { name: 'agent' },
      spec: {
        selector: { matchLabels: { app: 'agent' } },
        template: { metadata: { labels: { app: 'agent' } }, spec: { containers: [{ name: 'main', image: 'agent' }] } },
      },
    });
    if (!docker) await waitFor('the pod to run', () => host.processes().some(({ name }) => name.includes('shim')));

    await succeeds(lab, `deconfigure win-a --ignore-daemonsets ${GO}`);

    expect(Object.keys(host.snapshot()).filter((path) => path.startsWith('C:\\k\\'))).toEqual([]);
    expect([lab.losses, host.hns.networks]).toEqual([['node/win-a'], []]);
  },
);

test('operator 6.0, with containerd, adopts what configure made through the relay, and restart and logs work there', async () => {
  const lab = await load({ scenario: 'private-network', release: '6.0', shell: 'powershell' });
  expect((await succeeds(lab, `configure win-a ${GO}`)).stderr).toMatch(
    /through the operator's pod[^]*through a relay pod/,
  );
  await succeeds(lab, `restart win-a kube-proxy ${GO}`);
  expect((await succeeds(lab, 'logs win-a containerd')).stdout).toContain('containerd successfully booted');
  await expectAdopted(lab);
});
