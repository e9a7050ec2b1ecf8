import { upgradeRefusals } from '../../fleet/operator/drain-rules.ts';
import { isFinished, podName } from '../../fleet/rules/drain.ts';
import { clientCommand } from '../../invocation.ts';
import { count } from '../../units.ts';
import { ago, check, type Given, minutes, type Observation } from '../check.ts';
import { closedBudgets, exhaustedBudgets, overlappingBudgets } from '../upgrade/budgets.ts';
import { lackOfRoom } from '../upgrade/room.ts';
import { isUpgraded, type Joined, onEachNode, podsToMove, someOf } from '../upgrade/scope.ts';

const ofPods = ['upgrade', 'operator', 'pods'] as const;
const ofBudgets = [...ofPods, 'budgets'] as const;

/** The operator evicts with a grace period of 0, which ends a pod that only its kubelet holds up. */
function heldByFinalizers(host: Joined, given: Given<(typeof ofPods)[number]>): Observation[] {
  // The kubelet marks a deleted pod as finished once it has stopped, and a drain waits for finished pods too.
  const finished = given.pods.filter((pod) => pod.nodeName === host.node.name && isFinished(pod));
  return [...podsToMove(host, given), ...(isUpgraded(host, given) ? finished : [])]
    .filter(({ finalizers, deletedAt = Infinity }) => finalizers.length > 0 && given.now - deletedAt > 10 * minutes)
    .map((pod) => {
      const patch = JSON.stringify({ metadata: { finalizers: null } });
      const removal = clientCommand('patch', `pod/${pod.name}`, '-n', pod.namespace, '--type=merge', '-p', patch);
      return {
        variant: podName(pod),
        summary: `Pod ${podName(pod)} does not go away, so the drain of ${host.name} cannot finish`,
        evidence: [`It was to be gone ${ago(pod.deletedAt, given.now)}`],
        fix: `Get the controller of the finalizer ${pod.finalizers.join(' and ')} working, or if you can do without its clean-up, run: ${removal}`,
      };
    });
}

/** What the drain of each node will run into. */
export const upgradeDrainChecks = {
  'upgrade/budget-blocks': check({
    severity: 'error',
    description: 'A PodDisruptionBudget of a pod on the node allows no eviction even when all its pods are healthy',
    needs: ofBudgets,
    inCluster: onEachNode(closedBudgets),
  }),
  'upgrade/budget-exhausted': check({
    severity: 'warning',
    description:
      'A PodDisruptionBudget allows no eviction until more pods are ready. An error after 30 minutes, or if one keeps crashing',
    needs: ofBudgets,
    optional: ['apiVersion'],
    inCluster: onEachNode(exhaustedBudgets),
  }),
  'upgrade/budgets-overlap': check({
    severity: 'error',
    description: 'A pod on the node has more than one PodDisruptionBudget, so it cannot be evicted',
    needs: ofBudgets,
    inCluster: onEachNode(overlappingBudgets),
  }),
  'upgrade/drain-refused': check({
    severity: 'error',
    description:
      "The next operator's drain fails at a pod of a DaemonSet, with an emptyDir or with no controller. A warning if only its early releases do",
    needs: ofPods,
    eachNode: (host, given) => {
      const { name, oldest, newest } = given.upgrade.next;
      const pods = isUpgraded(host, given) ? given.pods.filter(({ nodeName }) => nodeName === host.node.name) : [];
      const [always, early] = [upgradeRefusals(host, pods, newest), upgradeRefusals(host, pods, oldest)];
      if (always.length > 0)
        return {
          summary: `Operator ${name} refuses to drain ${host.name}`,
          evidence: always,
          fix: 'Before the upgrade, delete these pods or move them off the node, and keep each DaemonSet off it with a nodeSelector.',
        };
      return (
        early.length > 0 && {
          severity: 'warning',
          summary: `The early releases of operator ${name} refuse to drain ${host.name}`,
          evidence: early,
          fix: `In the operator's Subscription, approve only the newest release of operator ${name}, which drains such pods.`,
        }
      );
    },
  }),
  'upgrade/pod-finalizer': check({
    severity: 'error',
    description: 'A finalizer has kept a deleted pod on the node for 10 minutes, and the drain waits for it for ever',
    needs: ofPods,
    inCluster: onEachNode(heldByFinalizers),
  }),
  'upgrade/pods-lost': check({
    severity: 'warning',
    description: 'The drain deletes a pod that has no controller to make it again',
    needs: ofPods,
    eachNode: (host, given) => {
      const lost = podsToMove(host, given).filter(({ controller, deletedAt }) => !controller && !deletedAt);
      return (
        lost.length > 0 &&
        upgradeRefusals(host, lost, given.upgrade.next.newest).length === 0 && {
          summary: `The drain of ${host.name} deletes ${count(lost.length, 'pod')} that nothing will make again`,
          evidence: [`No controller owns ${someOf(lost.map(podName))}`],
          fix: 'Run these pods from a Deployment or a StatefulSet, or save their YAML and create them again after the upgrade.',
        }
      );
    },
  }),
  'upgrade/no-room': check({
    severity: 'warning',
    description:
      "The other nodes cannot take the node's pods. An error if a budget then keeps the drain from finishing",
    needs: ofBudgets,
    eachNode: lackOfRoom,
  }),
};
