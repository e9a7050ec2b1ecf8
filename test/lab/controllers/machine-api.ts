import { drain } from '../api/drain.ts';
import { addressesOf, type Machine, type Node, timestamp } from '../api/objects.ts';
import { MACHINE_NAMESPACE, paths } from '../api/paths.ts';
import type { Queue } from '../api/queue.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { MACHINE_FINALIZER } from '../cluster/machines.ts';
import { control } from './control.ts';

/** Links a Machine and the Node that has its address, once. */
export function nodeLink(cluster: Cluster): Queue {
  const { api, seen } = cluster;

  async function link({ metadata, spec }: Machine, node: Node): Promise<void> {
    const { name, uid } = node.metadata;
    const annotations = { 'machine.openshift.io/machine': `${MACHINE_NAMESPACE}/${metadata.name}` };
    await api.patch(paths.nodes(name), {
      metadata: { labels: spec.metadata?.labels, annotations },
      spec: { providerID: node.spec.providerID ?? spec.providerID },
    });
    const status = { phase: 'Running', nodeRef: { kind: 'Node', name, uid }, lastUpdated: timestamp() };
    await api.patchStatus(paths.machines(metadata.name), status);
    await seen.machines.catchUp();
  }

  async function reconcile(machine: Machine): Promise<void> {
    const addresses = addressesOf(machine, 'InternalIP');
    const node = seen.nodes.all().find((it) => addressesOf(it, 'InternalIP').some((ip) => addresses.includes(ip)));
    if (!node || machine.metadata.deletionTimestamp || machine.status?.nodeRef?.uid === node.metadata.uid) return;
    await link(machine, node);
  }
  return control(cluster, seen.machines, reconcile, [seen.nodes]);
}

/** A deleted Machine is drained, and then loses its host and its Node. Nothing replaces it. */
export function machineDeletion(cluster: Cluster): Queue {
  const { api, seen, hosts } = cluster;
  return control(cluster, seen.machines, async ({ metadata, status }) => {
    if (!metadata.deletionTimestamp || !metadata.finalizers?.includes(MACHINE_FINALIZER)) return;
    const path = paths.machines(metadata.name);
    await api.patchStatus(path, { phase: 'Deleting' });

    const node = seen.nodes.get(status?.nodeRef?.name);
    const reachable = node?.status.conditions?.every((condition) => condition.status !== 'Unknown');
    if (node && reachable) await drain(api, node.metadata.name);
    const host = hosts.resolve(metadata.name);
    if (host) await hosts.stop(host);
    if (node) await api.delete(paths.nodes(node.metadata.name));
    await api.patch(path, { metadata: { finalizers: metadata.finalizers.filter((it) => it !== MACHINE_FINALIZER) } });
    await seen.machines.catchUp();
  });
}
