import { paths } from '../api/paths.ts';
import type { Queue } from '../api/queue.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { control } from './control.ts';

/** Binds only the pods of the operator's namespace. Any other stays Pending unless it names its node. */
export function scheduler(cluster: Cluster): Queue {
  const { api, seen, settings } = cluster;
  return control(cluster, seen.pods, async ({ metadata: { name, namespace }, spec }) => {
    if (spec.nodeName || namespace !== settings.namespace) return;
    const wanted = Object.entries(spec.nodeSelector ?? {});
    const node = seen.nodes
      .all()
      .find(({ metadata }) => wanted.every(([key, value]) => metadata.labels?.[key] === value));
    if (node)
      await api.create(`${paths.pods(namespace, name)}/binding`, {
        metadata: { name },
        target: { name: node.metadata.name },
      });
  });
}
