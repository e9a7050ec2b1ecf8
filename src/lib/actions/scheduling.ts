import { readDrainList } from '../cluster/resources/drain.ts';
import { syncEndpoints } from '../cluster/resources/endpoints.ts';
import { setUnschedulable } from '../cluster/resources/nodes.ts';
import { rights } from '../cluster/resources/rights.ts';
import { PluginError } from '../errors.ts';
import { finishingCommand, maintenanceIn } from '../fleet/model/host-lease.ts';
import { operatorName } from '../fleet/model/names.ts';
import { isIgnored, versionOf } from '../fleet/model/node-state.ts';
import type { Node } from '../fleet/model/objects.ts';
import { leaseOf, required } from '../fleet/model/snapshot.ts';
import { disruptionOf } from '../fleet/operator/queue.ts';
import { type DrainList, type DrainOptions, podName } from '../fleet/rules/drain.ts';
import { pluginCommand } from '../invocation.ts';
import { count } from '../units.ts';
import type { Action, Step } from './engine/action.ts';
import type { Observed } from './planning/observed.ts';
import { drainRefusal, evictAll, evictionRights } from './steps/drain.ts';

interface WithNode extends Observed {
  node: Node;
}

function withNode(observed: Observed, cordons: boolean): WithNode {
  const { node, name } = observed.host;
  if (!node) throw new PluginError(`${name} has no Node`);
  const messages = node.unschedulable === cordons ? [`node/${node.name} already ${cordons ? '' : 'un'}cordoned`] : [];
  return { ...observed, node, messages };
}

/** A cordon that an unfinished run has still to lift must be taken off its Lease, even if the Node stays as it is. */
function needsChange({ node, snapshot }: WithNode, cordons: boolean): boolean {
  const isOwedUncordon = required(snapshot, 'leases').some(({ record }) =>
    record?.undo.some((undo) => undo.kind === 'cordoned-node' && undo.node === node.name),
  );
  return node.unschedulable !== cordons || isOwedUncordon;
}

/** The operator cordons a Node again at each try, and pods that came meanwhile would be killed with no drain. */
function operatorsCordon({ node, host, operator }: WithNode): PluginError | undefined {
  const halfConfigured = versionOf(node) === undefined && !(host.machine && isIgnored(host.machine, operator));
  const reason = halfConfigured ? 'it has not finished configuring the Node' : disruptionOf(node);
  if (node.cordonedBy !== operatorName || !operator.pod?.running || reason === undefined) return undefined;
  return new PluginError(`the operator has cordoned Node ${node.name}, and would do so again: ${reason}`, {
    hints: [`To finish the node in its place, and uncordon it: ${pluginCommand('reconfigure', node.name)}`],
  });
}

/** A script or an install outlives the run that began it, and may yet reboot the host. */
function workUnderWay({ host, snapshot }: WithNode): PluginError | undefined {
  const record = leaseOf(snapshot, host)?.record;
  const maintenance = maintenanceIn(record?.undo);
  if (!maintenance?.running) return undefined;
  return new PluginError(`${maintenance.title} may still be running on ${host.name}, so it must not get pods yet`, {
    hints: [
      `To see it through, and uncordon the node: ${finishingCommand(host.name, record, host)}`,
      `To give it up once it has ended, run this and then uncordon again: ${pluginCommand('repair', '--only', 'operator')}`,
    ],
  });
}

/** As kubectl does, all the nodes are cordoned before the first is drained. */
function setScheduling(cordons: boolean): Step<WithNode> {
  const verb = cordons ? 'cordon' : 'uncordon';
  return (state) =>
    needsChange(state, cordons) && {
      id: verb,
      summary: `${cordons ? 'Cordon' : 'Uncordon'} Node ${state.node.name}`,
      phase: 'stage',
      refusal: cordons ? undefined : (workUnderWay(state) ?? operatorsCordon(state)),
      needs: rights.cordon(state.operator),
      async apply({ api, lease, say }) {
        const { node, operator } = state;
        // From now on the cordon is the user's, and no longer a dead run's to undo.
        await lease.forgetAll('cordoned-node');
        await setUnschedulable(api, node.name, cordons);
        if (node.unschedulable !== cordons) say(`node/${node.name} ${verb}ed`);
        await syncEndpoints(api, operator);
      },
    };
}

export function cordonAction(cordons: boolean): Action<WithNode> {
  const name = cordons ? 'cordon' : 'uncordon';
  return {
    name,
    done: `${name}ed`,
    likeKubectl: true,
    observe: (_, observed) => Promise.resolve(withNode(observed, cordons)),
    steps: [setScheduling(cordons)],
  };
}

interface Draining extends WithNode {
  pods: DrainList;
  isDrained: boolean;
  dryRun?: boolean;
}

export function drainAction(options: DrainOptions): Action<Draining> {
  const evict: Step<Draining> = ({ node, pods, isDrained, dryRun }) =>
    !isDrained && {
      id: 'drain',
      summary: `Evict ${count(pods.evict.length, 'pod')} from Node ${node.name}`,
      details: [...pods.evict.map(podName), ...pods.blockers],
      // A real drain cordons first, and refuses after.
      refusal: dryRun ? drainRefusal(node.name, pods) : undefined,
      needs: evictionRights(pods, options),
      async apply(context) {
        await evictAll(context, node.name, options, context.say);
        context.say(`node/${node.name} drained`);
      },
    };
  return {
    name: 'drain',
    done: 'drained',
    likeKubectl: true,
    async observe({ api, firstLook, options: { dryRun } }, observed) {
      const state = withNode(observed, true);
      const pods = await readDrainList(api, state.node.name, options);
      const isDrained = firstLook && !needsChange(state, true) && pods.evict.length + pods.refusals.length === 0;
      const messages = [...(state.messages ?? []), ...(isDrained ? [`node/${state.node.name} drained`] : [])];
      return { ...state, pods, isDrained, dryRun, messages };
    },
    steps: [setScheduling(true), evict],
  };
}
