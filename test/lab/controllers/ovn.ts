import { paths } from '../api/paths.ts';
import type { Queue } from '../api/queue.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { control } from './control.ts';

export const SUBNET_ANNOTATION = 'k8s.ovn.org/hybrid-overlay-node-subnet';
export const GATEWAY_ANNOTATION = 'k8s.ovn.org/hybrid-overlay-distributed-router-gateway-mac';

/** Gives each Windows Node a /23 of the hybrid network. Only once, so that a test can take it away. */
export function hybridSubnets(cluster: Cluster): Queue {
  const served = new Set<string>();
  return control(cluster, cluster.seen.nodes, async ({ metadata: { name, uid, labels, annotations } }) => {
    if (served.has(uid) || labels?.['kubernetes.io/os'] !== 'windows') return;
    const subnet = annotations?.[SUBNET_ANNOTATION] ?? `10.${132 + (served.size >> 7)}.${(served.size % 128) * 2}.0/23`;
    await cluster.api.patch(paths.nodes(name), { metadata: { annotations: { [SUBNET_ANNOTATION]: subnet } } });
    served.add(uid);
  });
}
