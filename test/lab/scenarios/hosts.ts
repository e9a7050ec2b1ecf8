import { tolerate } from '../api/client.ts';
import { paths } from '../api/paths.ts';
import { catchUp } from '../cluster/cluster.ts';
import { createMachine, WINDOWS_SET } from '../cluster/machines.ts';
import { platforms } from '../cluster/platforms.ts';
import type { Lab } from '../lab.ts';
import type { Instance } from '../operator/host-work.ts';
import { generations } from '../operator/instance.ts';

import { publishServices } from '../operator/services-map.ts';
import { DESIRED_VERSION, INSTANCES, VERSION, WICD } from '../operator/names.ts';
import type { Release } from '../release/index.ts';

const MINUTES = 60_000;

/** A provisioned Machine with a bare host, which the operator overlooks. */
export async function addMachine(lab: Lab, name: string, release: Release = lab.settings.release): Promise<Instance> {
  const { user, firstHostname, renamesHosts } = platforms[lab.settings.platform];
  lab.operator.troubles.overlooked.add(name);
  const host = await lab.cluster.hosts.start({ name, user, hostname: firstHostname(name), containersFeature: false });
  await createMachine(lab.cluster, { name, address: host.address, machineSet: WINDOWS_SET, ageMs: 45 * MINUTES });
  return { host, user, byoh: false, hostname: renamesHosts ? name : undefined, release };
}

/** A node as the operator of `release` leaves it. One of another release stays overlooked. */
export async function addNode(lab: Lab, name: string, release: Release = lab.settings.release): Promise<void> {
  const { run, troubles } = lab.operator;
  // The operator must not take this work for a user's, and join in.
  const { lightSleeper } = troubles;
  troubles.lightSleeper = false;
  const instance = await addMachine(lab, name, release);
  await publishServices(run, release);
  await generations[release.generation].bootstrap(run, instance);
  await generations[release.generation].finish(run, instance);
  await lab.ready(name);
  await catchUp(lab.cluster);
  troubles.lightSleeper = lightSleeper;
  if (release !== lab.settings.release) return;
  troubles.overlooked.delete(name);
  await lab.api.patchStatus(paths.machines(name), { lastUpdated: new Date().toISOString() });
}

/** Adds an entry for a host, and so has the operator configure it. */
export async function addEntry(lab: Lab, address: string, user = 'Administrator'): Promise<void> {
  const { namespace } = lab.settings;
  await lab.api.create(paths.configMaps(namespace), { metadata: { name: INSTANCES } }).catch(tolerate(409));
  await lab.api.patch(paths.configMaps(namespace, INSTANCES), { data: { [address]: `username=${user}` } });
}

/** A server of the user's own, which the operator has made a node. */
export async function addByohNode(lab: Lab, name: string): Promise<void> {
  const host = await lab.cluster.hosts.start({ name });
  await addEntry(lab, host.address);
  await lab.ready(name);
  await lab.settle();
}

/** Removes `version`, and what would make WICD write it again. */
export async function loseVersion(lab: Lab, name: string): Promise<void> {
  const path = paths.nodes((await lab.node(name))?.metadata.name);
  const { services } = lab.host(name);
  // A reconcile that is under way would write it back.
  const hasDaemon = services.get(WICD)?.state === 'Running';
  if (hasDaemon) await services.stop(WICD);
  await lab.api.patch(path, { metadata: { annotations: { [DESIRED_VERSION]: null, [VERSION]: null } } });
  if (hasDaemon) await services.start(WICD);
}
