import { addressesOf, type ConfigMap, type Node } from '../api/objects.ts';
import { paths } from '../api/paths.ts';
import { bringUpToDate, deconfigure } from './instance.ts';
import { decryptUsername } from './keys.ts';
import { fillEndpoints } from './metrics.ts';
import { BYOH, INSTANCES, USERNAME, VERSION } from './names.ts';
import { emit, logIn, privateKey, type Run } from './run.ts';

/** Brings every entry's host up to date, and removes every BYOH Node that has no entry. */
export async function reconcileEntries(run: Run): Promise<void> {
  const { namespace, release } = run.cluster.settings;
  const list = await run.api.get<ConfigMap>(paths.configMaps(namespace, INSTANCES));
  const entries = Object.entries(list?.data ?? {}).map(([key, value]) => parseEntry(run, key, value));
  const nodes = await run.api.list<Node>(`${paths.nodes()}?labelSelector=${BYOH}%3Dtrue`);
  for (const { address, user } of entries) {
    const node = nodes.find((it) => addressesOf(it).includes(address));
    if (node?.metadata.annotations?.[VERSION] === release.version) continue;
    try {
      await bringUpToDate(run, { host: await logIn(run, address, user), user, byoh: true, release }, node);
    } catch (error) {
      if (list)
        await emit(run, 'ConfigMap', list, 'InstanceSetupFailure', `error configuring host with address ${address}`);
      throw new Error(`error configuring host with address ${address}: ${(error as Error).message}`, { cause: error });
    }
  }
  for (const node of nodes.filter((it) => !entries.some(({ address }) => addressesOf(it).includes(address)))) {
    await removeNode(run, node);
  }
  if (nodes.length + entries.length > 0) await fillEndpoints(run);
}

function parseEntry({ cluster }: Run, key: string, value: string): { address: string; user: string } {
  const user = /^username=(.*)$/s.exec(value)?.[1];
  if (user === undefined)
    throw new Error(
      `unable to parse instances from ConfigMap: unable to get username for ${key}: data has an incorrect format`,
    );
  const address = /^[\d.]+$/.test(key) ? key : cluster.hosts.resolve(key)?.address;
  if (!address) throw new Error(`unable to parse instances from ConfigMap: lookup ${key}: no such host`);
  return { address, user };
}

export async function userOf(run: Run, node: Node): Promise<string> {
  const annotation = node.metadata.annotations?.[USERNAME];
  if (annotation === undefined) throw new Error(`node ${node.metadata.name} is missing valid username annotation`);
  return decryptUsername(annotation, await privateKey(run));
}

async function removeNode(run: Run, node: Node): Promise<void> {
  const user = await userOf(run, node);
  const host = await logIn(run, addressesOf(node, 'InternalIP')[0] ?? '', user);
  run.deeds.push({ verb: 'remove-node', host: host.name });
  await deconfigure(run, { host, user, byoh: true, release: run.cluster.settings.release }, node);
  await run.api.delete(paths.nodes(node.metadata.name));
}
