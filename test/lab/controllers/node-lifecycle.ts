import { type Node, type Taint, timestamp } from '../api/objects.ts';
import { paths } from '../api/paths.ts';
import type { Queue } from '../api/queue.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { CLOUD_TAINT } from '../programs/kubelet/settings.ts';
import { control, every, unchanged } from './control.ts';

const TICK_MS = 250;
const GRACE_TICKS = 16;
const SILENT = { status: 'Unknown', reason: 'NodeStatusUnknown', message: 'Kubelet stopped posting node status.' };

export function readiness(node: Node): string | undefined {
  return node.status.conditions?.find(({ type }) => type === 'Ready')?.status;
}

/** A Node that never had a Lease, as the Linux ones have not, is left as it is. */
export function heartbeats(cluster: Cluster): Queue {
  const { api, seen } = cluster;
  // Ticks and not the clock, because a stalled lab stalls its kubelets too.
  const silence = new Map<string, number>();
  const ticks = every(cluster, TICK_MS);
  ticks.listen(() => silence.forEach((count, name) => silence.set(name, count + 1)));
  seen.heartbeats.listen(({ object }) => silence.set(object.metadata.name, 0));
  seen.nodes.listen(({ object, before, after }) => {
    const cameBack = before && readiness(before) === 'Unknown' && readiness(object) !== 'Unknown';
    if (!after) silence.delete(object.metadata.name);
    else if (cameBack && silence.has(object.metadata.name)) silence.set(object.metadata.name, 0);
  });

  async function reconcile(node: Node): Promise<void> {
    const isSilent = (): boolean => (silence.get(node.metadata.name) ?? 0) >= GRACE_TICKS;
    if (!isSilent() || readiness(node) === 'Unknown') return;
    // It may be the API server that has stalled.
    await seen.heartbeats.catchUp();
    if (!isSilent()) return;
    const conditions = node.status.conditions?.map((it) => ({ ...it, ...SILENT, lastTransitionTime: timestamp() }));
    await api.patchStatus(paths.nodes(node.metadata.name), { metadata: unchanged(node), status: { conditions } });
  }
  return control(cluster, seen.nodes, reconcile, [ticks]);
}

const TAINTED_WHEN: Record<string, (node: Node) => boolean> = {
  'node.kubernetes.io/not-ready': (node) => (readiness(node) ?? 'False') === 'False',
  'node.kubernetes.io/unreachable': (node) => readiness(node) === 'Unknown',
  'node.kubernetes.io/unschedulable': (node) => node.spec.unschedulable === true,
};

export function taints(cluster: Cluster): Queue {
  return control(cluster, cluster.seen.nodes, async (node) => {
    const current = node.spec.taints ?? [];
    const { platform, release } = cluster.settings;
    const cloudMayNotLift = platform === 'Azure' && release.features.liftsAzureTaint;
    const kept = current.filter(({ key }) =>
      key === CLOUD_TAINT ? cloudMayNotLift : (TAINTED_WHEN[key]?.(node) ?? true),
    );
    const added = Object.entries(TAINTED_WHEN)
      .filter(([key, applies]) => applies(node) && !current.some((taint) => taint.key === key))
      .map(([key]): Taint => ({ key, effect: 'NoSchedule' }));
    if (kept.length === current.length && added.length === 0) return;
    await cluster.api.patch(paths.nodes(node.metadata.name), {
      metadata: unchanged(node),
      spec: { taints: [...kept, ...added] },
    });
  });
}
