import type { Budget, Pod } from '../../fleet/parse/pod.ts';
import { guards, isFinished, isWorkload, podName } from '../../fleet/rules/drain.ts';
import { budgetsOver, holdsBack, isUncounted, neverAllows } from '../../fleet/rules/eviction.ts';
import { minorOf } from '../../fleet/rules/kubelet-skew.ts';
import { groupBy } from '../../group-by.ts';
import { clientCommand } from '../../invocation.ts';
import { count } from '../../units.ts';
import { ago, type Given, minutes, type Observation } from '../check.ts';
import { type Joined, podsToMove, someOf } from './scope.ts';

type Inputs = Given<'upgrade' | 'operator' | 'pods' | 'budgets'> & { apiVersion?: string };

/** Windows pods pull and start slowly. After this, one that is not ready is not going to be. */
const recoveryTime = 30 * minutes;
/** Kubernetes 1.27 is the first to heed unhealthyPodEvictionPolicy by default. */
const firstWithUnhealthyPolicy = 27;

export function budgetName({ namespace, name }: Budget): string {
  return `PodDisruptionBudget ${namespace}/${name}`;
}

/** Each budget that refuses an eviction from the host now, with those pods. */
function refusals(host: Joined, given: Inputs): [Budget, Pod[]][] {
  const held = groupBy(podsToMove(host, given), (pod) => {
    const [budget, second] = budgetsOver(pod, given.budgets);
    return budget && !second && holdsBack(budget, pod) ? budget : undefined;
  });
  return [...held].flatMap(([budget, pods]): [Budget, Pod[]][] => (budget ? [[budget, pods]] : []));
}

function rule({ minAvailable, maxUnavailable }: Budget): string {
  return maxUnavailable === undefined ? `minAvailable is ${minAvailable ?? 0}` : `maxUnavailable is ${maxUnavailable}`;
}

function change({ name, namespace, owner }: Budget, spec: Record<string, number | string | null>): string {
  if (!owner)
    return clientCommand('patch', `pdb/${name}`, '-n', namespace, '--type=merge', '-p', JSON.stringify({ spec }));
  const wanted = Object.entries(spec).flatMap(([field, value]) => (value === null ? [] : `${field}: ${value}`));
  return `Change ${owner} in namespace ${namespace}, which owns the budget, so that the budget gets ${wanted.join()}.`;
}

/** The least that lets one pod go. */
function loosen(budget: Budget, pods: readonly Pod[]): string {
  if (isUncounted(budget)) {
    const size = pods.filter((pod) => guards(budget, pod) && !isFinished(pod)).length;
    return change(budget, { minAvailable: size - 1, maxUnavailable: null });
  }
  if (typeof budget.minAvailable === 'number') return change(budget, { minAvailable: budget.expectedPods - 1 });
  return change(budget, { maxUnavailable: 1, ...(budget.minAvailable !== undefined && { minAvailable: null }) });
}

export function closedBudgets(host: Joined, given: Inputs): Observation[] {
  return refusals(host, given)
    .filter(([budget]) => neverAllows(budget))
    .map(([budget, pods]) => ({
      variant: budgetName(budget),
      summary: `${budgetName(budget)} never allows an eviction, so the drain of ${host.name} cannot finish`,
      evidence: [
        isUncounted(budget)
          ? `Its ${rule(budget)}, and Kubernetes cannot count its pods: ${budget.failure ?? 'they have no controller'}`
          : `Its ${rule(budget)}, and it covers ${count(budget.expectedPods, 'pod')}`,
        `It holds ${someOf(pods.map(podName))}`,
        ...(budget.expectedPods === 1 ? ['That is its only pod, so add a replica first if it must stay up'] : []),
      ],
      fix: loosen(budget, given.pods),
    }));
}

export function exhaustedBudgets(host: Joined, given: Inputs): Observation[] {
  return refusals(host, given)
    .filter(([budget]) => !neverAllows(budget))
    .map(([budget, pods]) => ({
      variant: budgetName(budget),
      summary: `${budgetName(budget)} allows no eviction for now, so the drain of ${host.name} would wait`,
      ...(budget.isStale ? unprocessed(budget) : shortOfPods(budget, pods, given)),
    }));
}

function unprocessed(budget: Budget): Omit<Observation, 'summary'> {
  return {
    evidence: ['It has changed, and its controller has not yet worked out what it allows'],
    fix: `Run this again, and if ${budgetName(budget)} is still not processed, get the pods in openshift-kube-controller-manager running.`,
  };
}

function shortOfPods(budget: Budget, held: Pod[], { pods, apiVersion, now }: Inputs): Omit<Observation, 'summary'> {
  const { currentHealthy, expectedPods, desiredHealthy, namespace } = budget;
  const unready = pods.filter((pod) => guards(budget, pod) && isWorkload(pod) && !pod.ready);
  const since = budget.exhaustedSince ?? Math.min(now, ...unready.map((pod) => pod.unreadySince ?? pod.createdAt));
  const crashes = unready.some(({ containers }) =>
    containers.some(({ waiting }) => waiting?.reason === 'CrashLoopBackOff'),
  );
  const canRelease = held.every(({ ready }) => !ready) && (minorOf(apiVersion ?? '') ?? 0) >= firstWithUnhealthyPolicy;
  return {
    severity: crashes || now - since > recoveryTime ? 'error' : undefined,
    evidence: [
      `${currentHealthy} of its ${count(expectedPods, 'pod')} are healthy, and an eviction needs ${desiredHealthy + 1}`,
      ...(since < now ? [`That began ${ago(since, now)}`] : []),
      ...(unready.length > 0 ? [`Not ready: ${someOf(unready.map(podName))}`] : []),
      `It holds ${someOf(held.map(podName))}`,
    ],
    fix: canRelease
      ? change(budget, { unhealthyPodEvictionPolicy: 'AlwaysAllow' })
      : `Get ${count(Math.max(desiredHealthy + 1 - currentHealthy, 1), 'more pod')} of budget ${budget.name} ready in namespace ${namespace}, or wait for a rollout there to end.`,
  };
}

export function overlappingBudgets(host: Joined, given: Inputs): Observation[] {
  const byBudgets = groupBy(podsToMove(host, given), (pod) => {
    const names = budgetsOver(pod, given.budgets).map(({ name }) => name);
    return names.length > 1 ? `${names.join(' and ')} in namespace ${pod.namespace}` : '';
  });
  byBudgets.delete('');
  return [...byBudgets].map(([budgets, pods]) => ({
    variant: budgets,
    summary: `PodDisruptionBudgets ${budgets} cover the same pods, so the drain of ${host.name} fails`,
    evidence: [
      'The API server evicts no pod that has more than one budget, whatever they allow',
      `They hold ${someOf(pods.map(podName))}`,
    ],
    fix: `Keep one of the budgets ${budgets}, and delete the rest or narrow their selectors.`,
  }));
}
