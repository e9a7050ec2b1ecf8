import { hasCondition, type KubeObject, type LabelSelector, selects } from '../api/objects.ts';
import { paths } from '../api/paths.ts';
import type { Queue } from '../api/queue.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { control, unchanged } from './control.ts';

interface Budget {
  spec: { selector?: LabelSelector; minAvailable?: string | number; maxUnavailable?: string | number };
  status: { disruptedPods?: Record<string, string> } & Record<string, unknown>;
}

/** Keeps the status of PodDisruptionBudgets, which is what the API server judges evictions by. */
export function budgets(cluster: Cluster): Queue {
  const { api, seen } = cluster;
  // Nothing replaces an evicted pod here, so the most that were ever seen stands for the workload's size.
  const sizes = new Map<string, number>();

  async function reconcile(budget: KubeObject): Promise<void> {
    const { name, namespace, uid, generation } = budget.metadata;
    const { spec, status } = budget as unknown as Budget;
    const covered = seen.pods
      .all()
      .filter(
        ({ metadata }) => metadata.namespace === namespace && spec.selector && selects(spec.selector, metadata.labels),
      );
    const staying = covered.filter(({ metadata }) => !metadata.deletionTimestamp);
    const disrupted = Object.keys(status.disruptedPods ?? {});
    const finished = disrupted.filter((pod) => !staying.some(({ metadata }) => metadata.name === pod));

    const expectedPods = Math.max(covered.length, sizes.get(uid) ?? 0);
    sizes.set(uid, expectedPods);
    const currentHealthy = staying.filter(
      (pod) => hasCondition(pod, 'Ready') && !disrupted.includes(pod.metadata.name),
    ).length;
    const desiredHealthy =
      spec.maxUnavailable === undefined
        ? share(spec.minAvailable ?? 0, expectedPods)
        : Math.max(0, expectedPods - share(spec.maxUnavailable, expectedPods));
    const disruptionsAllowed = Math.max(0, currentHealthy - desiredHealthy);
    const counts = { observedGeneration: generation, expectedPods, currentHealthy, desiredHealthy, disruptionsAllowed };
    if (finished.length === 0 && Object.entries(counts).every(([field, count]) => status[field] === count)) return;

    const disruptedPods = Object.fromEntries(finished.map((pod) => [pod, null]));
    await api.patchStatus(paths.budgets(namespace, name), {
      metadata: unchanged(budget),
      status: { ...counts, disruptedPods },
    });
  }
  return control(cluster, seen.budgets, reconcile, [seen.pods]);
}

function share(amount: string | number, total: number): number {
  return typeof amount === 'string' ? Math.ceil((parseInt(amount) * total) / 100) : amount;
}
