import type { Budget, Pod } from '../parse/pod.ts';
import { matchesSelector } from './label-selector.ts';

/** kubectl's flags, with its meanings. */
export interface DrainOptions {
  force: boolean;
  ignoreDaemonSets: boolean;
  deleteEmptyDirData: boolean;
  /** Negative for the pod's own. */
  gracePeriod: number;
  podSelector?: string;
  disableEviction: boolean;
  skipWaitForDeleteSeconds: number;
  chunkSize: number;
}

export interface DrainList {
  evict: Pod[];
  /** Each names its pods. */
  warnings: string[];
  /** Each names its pods and the flag that overrides it. With any, nothing may be evicted. */
  refusals: string[];
  /** Each PodDisruptionBudget that will hold the drain up, with its pods. */
  blockers: string[];
}

export interface DrainSetting extends DrainOptions {
  now: number;
  /** As `namespace/name`, the DaemonSets that pods name and that do not exist. */
  goneDaemonSets: ReadonlySet<string>;
}

interface Verdict {
  outcome: 'evict' | 'skip' | 'refuse';
  reason?: string;
}

type Filter = (pod: Pod, setting: DrainSetting) => Verdict | false;

export function podName({ namespace, name }: Pod): string {
  return `${namespace}/${name}`;
}

export function isFinished({ phase }: Pod): boolean {
  return phase === 'Succeeded' || phase === 'Failed';
}

function isMirror({ annotations }: Pod): boolean {
  return 'kubernetes.io/config.mirror' in annotations;
}

/** As `namespace/name`. */
export function daemonSetOf(pod: Pod): string | undefined {
  return pod.controller?.kind === 'DaemonSet' && !isFinished(pod)
    ? `${pod.namespace}/${pod.controller.name}`
    : undefined;
}

export function isWorkload(pod: Pod): boolean {
  return !isFinished(pod) && !isMirror(pod) && daemonSetOf(pod) === undefined;
}

export function isLongDeleted(
  { deletedAt }: Pod,
  { skipWaitForDeleteSeconds: seconds }: DrainOptions,
  now: number,
): boolean {
  return seconds > 0 && deletedAt !== undefined && Math.floor((now - deletedAt) / 1000) > seconds;
}

/** In kubectl's order. The first that keeps a pod decides, and of the warnings the last counts. */
const filters: readonly Filter[] = [
  (pod, setting) => isLongDeleted(pod, setting, setting.now) && { outcome: 'skip' },
  (pod, { goneDaemonSets, force, ignoreDaemonSets }) => {
    const daemonSet = daemonSetOf(pod);
    if (daemonSet === undefined) return false;
    if (goneDaemonSets.has(daemonSet))
      return { outcome: force ? 'evict' : 'refuse', reason: `daemonsets.apps "${pod.controller?.name}" not found` };
    return ignoreDaemonSets
      ? { outcome: 'skip', reason: 'ignoring DaemonSet-managed Pods' }
      : { outcome: 'refuse', reason: 'DaemonSet-managed Pods (use --ignore-daemonsets to ignore)' };
  },
  (pod) => isMirror(pod) && { outcome: 'skip' },
  (pod, { deleteEmptyDirData }) =>
    pod.hasEmptyDir &&
    !isFinished(pod) &&
    (deleteEmptyDirData
      ? { outcome: 'evict', reason: 'deleting Pods with local storage' }
      : { outcome: 'refuse', reason: 'Pods with local storage (use --delete-emptydir-data to override)' }),
  (pod, { force }) =>
    !pod.controller &&
    !isFinished(pod) &&
    (force
      ? { outcome: 'evict', reason: 'deleting Pods that declare no controller' }
      : { outcome: 'refuse', reason: 'Pods that declare no controller (use --force to override)' }),
];

export function drainList(pods: readonly Pod[], setting: DrainSetting): Omit<DrainList, 'blockers'> {
  const judged = pods.map((pod): Verdict & { pod: Pod } => {
    const verdicts = filters.map((filter) => filter(pod, setting)).filter((verdict) => verdict !== false);
    return { pod, ...(verdicts.find(({ outcome }) => outcome !== 'evict') ?? verdicts.at(-1) ?? { outcome: 'evict' }) };
  });
  const byReason = (some: typeof judged): string[] =>
    [...new Set(some.flatMap(({ reason }) => reason ?? []))].map((reason) => {
      const names = some.filter((each) => each.reason === reason).map(({ pod }) => podName(pod));
      return `${reason}: ${names.join(', ')}`;
    });
  return {
    evict: judged.filter(({ outcome }) => outcome === 'evict').map(({ pod }) => pod),
    warnings: byReason(judged.filter(({ outcome }) => outcome !== 'refuse')),
    refusals: byReason(judged.filter(({ outcome }) => outcome === 'refuse')).map((text) => `cannot delete ${text}`),
  };
}

export function guards({ namespace, selector }: Budget, pod: Pod): boolean {
  return namespace === pod.namespace && selector !== undefined && matchesSelector(selector, pod);
}

export function blockingBudget(pod: Pod, budgets: readonly Budget[]): Budget | undefined {
  return budgets.find((budget) => budget.disruptionsAllowed < 1 && guards(budget, pod));
}

/** The API server evicts a pod that is pending, finished or terminating whatever its budgets say. */
export function describeBlockers(pods: readonly Pod[], budgets: readonly Budget[]): string[] {
  const running = pods.filter((pod) => !isFinished(pod) && pod.phase !== 'Pending' && !pod.deletedAt);
  return budgets.flatMap((budget) => {
    const own = running.filter((pod) => guards(budget, pod));
    const shared = own.filter((pod) => budgets.some((other) => other !== budget && guards(other, pod)));
    const [name, allowed] = [`PodDisruptionBudget ${budget.namespace}/${budget.name}`, budget.disruptionsAllowed];
    const names = (some: Pod[]): string => some.map((pod) => pod.name).join(', ');
    if (shared.length > 0) return `${name} is not the only one for ${names(shared)}, so the eviction will be refused`;
    if (own.length <= allowed) return [];
    return allowed < 1
      ? `${name} allows no disruption now, and will block the eviction of ${names(own)}`
      : `${name} allows ${allowed} at a time, so the drain waits for ${names(own)} to be replaced`;
  });
}
