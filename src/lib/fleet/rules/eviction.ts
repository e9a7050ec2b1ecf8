import type { Budget, Pod } from '../parse/pod.ts';
import { guards, isFinished } from './drain.ts';

/** The API server evicts a pod that is pending, finished or terminating without a look at any budget. */
export function budgetsOver(pod: Pod, budgets: readonly Budget[]): Budget[] {
  if (isFinished(pod) || pod.phase === 'Pending' || pod.deletedAt) return [];
  return budgets.filter((budget) => guards(budget, pod));
}

/** Whether the API server would refuse now to evict a pod that has this budget and no other. */
export function holdsBack(budget: Budget, { ready }: Pod): boolean {
  const { releasesUnready, currentHealthy, desiredHealthy, isStale, disruptionsAllowed } = budget;
  // A pod that is not ready is not counted as healthy, so its going costs the budget nothing.
  if (!ready && (releasesUnready || (desiredHealthy > 0 && currentHealthy >= desiredHealthy))) return false;
  return isStale || disruptionsAllowed < 1;
}

/** How many of its pods may be down at once when all of them are well. */
export function fullAllowance({ expectedPods, desiredHealthy, disruptionsAllowed }: Budget): number {
  return Math.max(expectedPods - desiredHealthy, disruptionsAllowed, 0);
}

/** Its controller counts by the pods' owners, unless minAvailable is a number. It fails if they cannot be scaled. */
export function isUncounted({ failure, isStale, expectedPods }: Budget): boolean {
  return failure !== undefined || (!isStale && expectedPods === 0);
}

/** Whether it would allow no disruption even with every pod healthy, so that waiting does not help. */
export function neverAllows(budget: Budget): boolean {
  const { maxUnavailable, minAvailable, isStale } = budget;
  if (maxUnavailable === 0 || maxUnavailable === '0%' || minAvailable === '100%') return true;
  return isUncounted(budget) || (!isStale && fullAllowance(budget) === 0);
}
