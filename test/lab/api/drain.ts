import { setTimeout as delay } from 'node:timers/promises';
import { type Api, tolerate } from './client.ts';
import type { Pod } from './objects.ts';
import { paths } from './paths.ts';

const RETRY_MS = 100;

export async function cordon(api: Api, node: string, unschedulable: boolean): Promise<void> {
  await api.patch(paths.nodes(node), { spec: { unschedulable: unschedulable || null } });
}

/** Drains as OpenShift's controllers do: by force, past DaemonSets, and for as long as a budget holds it up. */
export async function drain(api: Api, node: string): Promise<void> {
  await cordon(api, node, true);
  for (;;) {
    const pods = (await api.list<Pod>(`${paths.pods()}?fieldSelector=spec.nodeName=${node}`)).filter(isEvictable);
    if (pods.length === 0) return;
    for (const { name, namespace } of pods.map((pod) => pod.metadata).filter((it) => !it.deletionTimestamp)) {
      const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name, namespace } };
      await api.create(`${paths.pods(namespace, name)}/eviction`, eviction).catch(tolerate(404, 429));
    }
    await delay(RETRY_MS);
  }
}

function isEvictable({ metadata }: Pod): boolean {
  const ofDaemonSet = metadata.ownerReferences?.some(({ kind }) => kind === 'DaemonSet');
  return !ofDaemonSet && metadata.annotations?.['kubernetes.io/config.mirror'] === undefined;
}
