import { SHIM } from '../containerd.ts';
import { type Context, Exit } from '../program.ts';
import { type Cluster, DESIRED_VERSION, parseManifest, REBOOT_REQUIRED, VERSION, versionOf } from './cluster.ts';
import { applyCertificates, applyVariables } from './proxy.ts';
import { MANAGED } from './services.ts';

export async function cleanup(context: Context, cluster: Cluster): Promise<void> {
  const { computer, release, log } = context;
  if (!release.features.wicdOwnsNode)
    throw new Error('the cleanup of this release deletes the Node, and its operator never runs it');
  const node = await cluster.ownNode(context).catch(() => undefined);
  if (!node) log.info('no associated node found');
  if (node && !release.features.wicdKubeconfig && !node.metadata.annotations?.[DESIRED_VERSION])
    throw new Error(`node ${node.metadata.name} missing desired version annotation`);
  const configMaps = await cluster.servicesConfigMaps();
  const [latest] = configMaps;
  if (!latest) throw new Error('cannot get latest services ConfigMap: no services ConfigMaps found');
  const applied = configMaps.find((configMap) => versionOf(configMap) === node?.metadata.annotations?.[VERSION]);
  const manifests = [latest, applied ?? latest].map(parseManifest);

  const listed = manifests.flatMap(({ services }) => services.map(({ name }) => name)).reverse();
  const sweeps = release.features.taggedCleanup && applied !== latest;
  const tagged = computer.services.list().filter(({ description }) => sweeps && description.includes(MANAGED));
  await removeServices(context, [...listed, ...tagged.map(({ name }) => name)]);

  const watched = manifests.flatMap(({ watchedVariables }) => watchedVariables);
  if ([applyVariables(context, {}, watched), applyCertificates(context)].includes(true)) {
    // The real one goes to annotate a Node that it does not have. Run again, it has nothing to remove, and succeeds.
    if (!node) throw new Exit(2, 'panic: runtime error: invalid memory address or nil pointer dereference');
    await cluster.annotate(node, REBOOT_REQUIRED, '');
  }

  await killContainers(context);
  if (node?.metadata.annotations?.[VERSION] !== undefined) await cluster.annotate(node, VERSION, null);
}

async function removeServices({ computer: { services }, log, signal }: Context, names: string[]): Promise<void> {
  for (const name of new Set(names)) {
    signal.throwIfAborted();
    if (services.get(name)) await services.stop(name, { force: true });
    if (services.get(name)) services.delete(name);
  }
  log.info(`removed services: ${JSON.stringify([...new Set(names)])}`);
}

async function killContainers({ computer: { processes, journal } }: Context): Promise<void> {
  const shims = processes.working(SHIM);
  journal.record({ type: 'containers-killed', pods: shims.map(({ info }) => info.args[1] ?? '') });
  await Promise.all(shims.map((shim) => shim.kill()));
}
