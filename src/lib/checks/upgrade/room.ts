import { podName } from '../../fleet/rules/drain.ts';
import { budgetsOver, fullAllowance, neverAllows } from '../../fleet/rules/eviction.ts';
import { type Unplaced, unplaced } from '../../fleet/rules/placement.ts';
import { groupBy } from '../../group-by.ts';
import { count } from '../../units.ts';
import type { Given, Verdict } from '../check.ts';
import { withKubeletLabels } from '../pods/scheduling.ts';
import { budgetName } from './budgets.ts';
import { type Joined, podsToMove, someOf } from './scope.ts';

type Inputs = Given<'upgrade' | 'operator' | 'pods' | 'budgets'>;

const mostLines = 4;

/** The operator drains one node at a time, so each is judged with all the others up. */
export function lackOfRoom(host: Joined, given: Inputs): Verdict {
  // Nothing makes a pod again that has no controller, and one that is being deleted has been replaced already.
  const moving = podsToMove(host, given).filter(({ controller, deletedAt }) => controller && !deletedAt);
  if (moving.length === 0) return undefined;
  const others = given.hosts.flatMap(({ node, machine }) =>
    node && node.name !== host.node.name && !machine?.deletedAt ? { ...node, ...withKubeletLabels(node) } : [],
  );
  const left = unplaced(moving, others, given.pods);
  if (left.length === 0) return undefined;
  const deadlocks = deadlocksOf(left, given);
  const outcome = deadlocks.length > 0 ? 'so its drain cannot finish' : 'which will be down until it is back';
  return {
    severity: deadlocks.length > 0 ? 'error' : undefined,
    summary: `No other Windows node has room for ${count(left.length, 'pod')} of ${host.name}, ${outcome}`,
    evidence: [...deadlocks, ...whyNot(left)],
    fix: `Before the upgrade, add or free a Windows node that these pods select and tolerate, or ${deadlocks.length > 0 ? 'loosen that budget' : 'plan for them to be down'}.`,
  };
}

/** A budget gives an eviction back only when the pod's replacement is ready, and these get none. */
function deadlocksOf(left: readonly Unplaced[], { budgets }: Inputs): string[] {
  const byBudget = groupBy(
    left.filter(({ pod }) => pod.ready),
    ({ pod }) => budgetsOver(pod, budgets)[0],
  );
  return [...byBudget].flatMap(([budget, { length }]) =>
    budget && !neverAllows(budget) && !budget.isStale && length > fullAllowance(budget)
      ? `${budgetName(budget)} lets ${count(fullAllowance(budget), 'pod')} be down, and ${length} have nowhere to go`
      : [],
  );
}

function whyNot(left: readonly Unplaced[]): string[] {
  const byReasons = groupBy(left, ({ reasons }) =>
    [...groupBy(reasons, String)].map(([reason, { length }]) => `${reason} (${count(length, 'node')})`).join(', '),
  );
  const lines = [...byReasons].map(
    ([reasons, some]) => `${someOf(some.map(({ pod }) => podName(pod)))}: ${reasons || 'there is no other node'}`,
  );
  const more = lines.length - mostLines;
  return [...lines.slice(0, mostLines), ...(more > 0 ? [`and ${count(more, 'more reason')}`] : [])];
}
