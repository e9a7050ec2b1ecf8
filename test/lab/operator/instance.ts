import { cordon, drain } from '../api/drain.ts';
import type { Node } from '../api/objects.ts';
import { type Instance, removeFolders } from './host-work.ts';
import { REBOOT_REQUIRED, UPGRADING, VERSION } from './names.ts';
import { mark, nodeAt, type Run, until } from './run.ts';
import * as wicd from './wicd-generation.ts';

import * as wmcb from './wmcb-generation.ts';

export const generations = { wicd, wmcb };

/** Configures from the start, with no drain. A Node of another version is drained and taken apart first. */
export async function bringUpToDate(run: Run, instance: Instance, node: Node | undefined): Promise<void> {
  const { host, release } = instance;
  const upgrades = node?.metadata.annotations?.[VERSION] !== undefined;
  if (node && upgrades) await takeUpgradeTurn(run, node);
  run.deeds.push({ verb: upgrades ? 'upgrade' : 'configure', host: host.name });
  run.log.info(`wc ${host.address}`, 'configuring');
  if (node && upgrades) await deconfigure(run, instance, node);
  if (node) await cordon(run.api, node.metadata.name, true);
  await generations[release.generation].bootstrap(run, instance);
  await generations[release.generation].finish(run, instance);
  await run.cluster.seen.nodes.catchUp();
  run.log.info(`nc ${host.address}`, 'instance has been configured as a worker node', { version: release.version });
}

async function takeUpgradeTurn(run: Run, { metadata: { name } }: Node): Promise<void> {
  const others = run.cluster.seen.nodes.all().filter(({ metadata }) => metadata.name !== name);
  if (others.some(({ metadata }) => metadata.labels?.[UPGRADING] === 'true')) {
    throw new Error(`cannot mark node ${name} as upgrading, maximum number of parallel upgrading nodes reached (1)`);
  }
  await mark(run, name, { labels: { [UPGRADING]: 'true' } });
}

export async function deconfigure(run: Run, instance: Instance, node: Node): Promise<void> {
  const { host, release } = instance;
  await drain(run.api, node.metadata.name);
  await generations[release.generation].cleanUp(run, instance);
  await until(run, 'the reboot', () => nodeAt(run, host)?.metadata.annotations?.[REBOOT_REQUIRED] === undefined);
  for (const { name } of [...host.hns.networks]) host.hns.removeNetwork(name);
  removeFolders(host, ['C:\\k', 'C:\\Temp', 'C:\\var\\log']);
}
