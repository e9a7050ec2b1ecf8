import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { hasCondition, type Node } from '../api/objects.ts';
import { paths } from '../api/paths.ts';
import type { Lab } from '../lab.ts';
import { claimNode, put } from '../operator/host-work.ts';
import { generations } from '../operator/instance.ts';
import { EXPORTER } from '../operator/names.ts';
import { newPrivateKey } from '../operator/keys.ts';
import type { LabOptions } from '../options.ts';
import { patchedProgram } from '../programs/index.ts';
import { payloadFiles, withVersion } from '../release/index.ts';
import { waitFor } from '../wait.ts';
import { expireKubeletCertificates, fillDisk, loseAddress, makeHnsStale } from './host-faults.ts';
import { addByohNode, addMachine, addNode, loseVersion } from './hosts.ts';
import { failWithOldKubelet, keepOldOverlay } from './wmcb.ts';

export interface Scenario {
  about: string;
  options?: Partial<Omit<LabOptions, 'scenario'>>;
  build(lab: Lab): Promise<unknown>;
}

/** The fault is on win-a, and win-b is healthy. */
function besideHealthy(addFaulty: (lab: Lab) => Promise<unknown>): Scenario['build'] {
  return (lab) => Promise.all([addFaulty(lab), addNode(lab, 'win-b')]);
}

const healthy = besideHealthy((lab) => addNode(lab, 'win-a'));
const newMachine = besideHealthy((lab) => addMachine(lab, 'win-a'));

function afterHealthy(breakIt: (lab: Lab) => unknown): Scenario['build'] {
  return async (lab) => {
    await healthy(lab);
    await lab.settle();
    await breakIt(lab);
  };
}

/** A first try got as far as a running kubelet, and every retry fails to write over it. */
async function lockKubelet(lab: Lab): Promise<void> {
  const instance = await addMachine(lab, 'win-a');
  const { host, release } = instance;
  const { run, troubles } = lab.operator;
  await generations[release.generation].bootstrap(run, instance);
  await claimNode(run, instance);
  const kubelet = payloadFiles(release, lab.settings.platform).find(({ target }) => target.endsWith('kubelet.exe'));
  if (!kubelet) throw new Error('the payload has no kubelet');
  await host.services.stop('kubelet');
  put(host, kubelet.target, patchedProgram(kubelet.content, 'an earlier build'));
  await host.services.start('kubelet');
  troubles.leavesKubeletRunning.add('win-a');
  troubles.overlooked.delete('win-a');
  await lab.api.patch(paths.machines('win-a'), { metadata: { annotations: { retried: 'true' } } });
  await waitFor(
    'the operator to fail twice',
    () => run.log.lines.filter(({ text }) => text.includes('SSH_FX_FAILURE')).length > 1,
  );
}

async function loseAddressAndVersion(lab: Lab): Promise<void> {
  await loseAddress(lab, 'win-a');
  await lab.settle();
  await loseVersion(lab, 'win-a');
  const { lines } = lab.operator.run.log;
  await waitFor(
    'the operator to complain twice',
    () => lines.filter(({ text }) => text.includes('no internal IP')).length > 1,
  );
}

const SCENARIOS = {
  empty: { about: 'the operator is installed, and there is no Windows host', build: () => Promise.resolve() },
  healthy: { about: 'win-a and win-b are configured', build: healthy },
  'new-machine': {
    about: 'win-a is a provisioned Machine with no Node, and the operator is not getting to it',
    build: newMachine,
  },
  'locked-kubelet': {
    about: "the operator fails for ever to write over win-a's running kubelet.exe",
    build: besideHealthy(lockKubelet),
  },
  'version-missing': {
    about: "win-a's Node has lost its version, and the operator is not getting to it",
    build: afterHealthy((lab) => {
      lab.operator.troubles.overlooked.add('win-a');
      return loseVersion(lab, 'win-a');
    }),
  },
  'machine-lost-ip': {
    about: "win-a's Machine has lost its address, and its Node its version",
    build: afterHealthy(loseAddressAndVersion),
  },
  'endpoints-empty': {
    about: 'the metrics Endpoints list no node',
    build: afterHealthy((lab) => lab.api.patch(paths.endpoints(lab.settings.namespace, EXPORTER), { subsets: null })),
  },
  outdated: {
    about: 'win-a is as an earlier operator left it',
    build: besideHealthy((lab) => addNode(lab, 'win-a', withVersion(lab.settings.release, '10.16.1-0c7d2e1'))),
  },
  'stopped-service': {
    about: 'WICD and the kubelet, and so the services that need it, are stopped on win-a',
    build: afterHealthy(async (lab) => {
      for (const name of ['windows-instance-config-daemon', 'kubelet'])
        await lab.host('win-a').services.stop(name, { force: true });
      await waitFor(
        'the Node to go silent',
        async () => !hasCondition(await lab.api.read<Node>(paths.nodes('win-a')), 'Ready'),
      );
    }),
  },
  'keys-emptied': {
    about: "win-a's administrators_authorized_keys is empty",
    build: afterHealthy((lab) => lab.host('win-a').setAuthorizedKeys([])),
  },
  'sshd-stopped': {
    about: "win-a's sshd is stopped and disabled",
    build: afterHealthy(async (lab) => {
      await lab.host('win-a').services.stop('sshd');
      lab.host('win-a').services.configure('sshd', { startType: 'Disabled' });
    }),
  },
  'network-settings': {
    about: "on AWS, win-a's firewall has lost its rules for the kubelet and metrics, and it its metadata route",
    options: { platform: 'AWS' },
    build: afterHealthy((lab) => Object.assign(lab.host('win-a').traits, { openPorts: ['22'], metadataRoute: false })),
  },
  'hns-stale': { about: "win-a's HNS network is bound to an earlier address", build: afterHealthy(makeHnsStale) },
  'disk-full': { about: "win-a's disk is full of old logs and unused images", build: afterHealthy(fillDisk) },
  'certificate-expired': {
    about: "win-a's kubelet has started with expired certificates, as after a long power-off",
    build: afterHealthy(expireKubeletCertificates),
  },
  'legacy-new-machine': { about: 'as new-machine, under operator 4.0', options: { release: '4.0' }, build: newMachine },
  'kubelet-skew': {
    about: "under operator 1.0, win-a's kubelet is too old, and fails with error 1053",
    options: { release: '1.0' },
    build: besideHealthy(failWithOldKubelet),
  },
  'overlay-renamed': {
    about: 'under operator 1.0, win-a has the overlay under its old names',
    options: { release: '1.0' },
    build: besideHealthy(keepOldOverlay),
  },
  byoh: {
    about: 'win-a to win-e are bare servers, at 198.18.0.1 to 5, that the cluster does not know',
    build: (lab) => Promise.all([...'abcde'].map((letter) => lab.cluster.hosts.start({ name: `win-${letter}` }))),
  },
  'new-key': {
    about: 'win-a is a BYOH node, win-b a Machine, and the file new-key in the home folder is another private key',
    async build(lab) {
      writeFileSync(join(lab.laptop.home, 'new-key'), newPrivateKey());
      await besideHealthy((lab) => addByohNode(lab, 'win-a'))(lab);
    },
  },
  'private-network': {
    about: 'as new-machine, and the hosts refuse the direct route',
    build: (lab) => newMachine(lab).then(() => lab.laptop.loseDirectRoute()),
  },
} satisfies Record<string, Scenario>;

export type ScenarioName = keyof typeof SCENARIOS;
export const scenarios: Record<ScenarioName, Scenario> = SCENARIOS;
