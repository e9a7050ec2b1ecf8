import { evictPods, readDrainList } from '../../cluster/resources/drain.ts';
import { schedulingPatch, updateNode } from '../../cluster/resources/nodes.ts';
import { type Right, rights } from '../../cluster/resources/rights.ts';
import { PluginError } from '../../errors.ts';
import type { Node, Operator } from '../../fleet/model/objects.ts';
import { type DrainList, type DrainOptions, podName } from '../../fleet/rules/drain.ts';
import { count } from '../../units.ts';
import type { Change, ChangeContext } from '../engine/action.ts';

/** A Node that was cordoned before stays so. */
export function cordonMeanwhile({ api, lease }: ChangeContext, name: string, { joining = false } = {}): Promise<void> {
  return updateNode(api, name, async (node) => {
    if (node.unschedulable) return undefined;
    await lease.remember({ kind: 'cordoned-node', node: name, ...(joining && { joining }) });
    return schedulingPatch(node, true);
  });
}

export function drainRefusal(node: string, { refusals }: DrainList): PluginError | undefined {
  return refusals.length > 0 ? new PluginError(`unable to drain node "${node}"`, { hints: refusals }) : undefined;
}

export function evictionRights({ evict }: DrainList, { disableEviction }: DrainOptions): Right[] {
  return evict.flatMap(({ namespace }) => (disableEviction ? rights.deletePods : rights.evict)(namespace));
}

/** The pods are listed again, since more may have come before the cordon. */
export async function evictAll(
  { api, signal, progress, terminal }: ChangeContext,
  node: string,
  options: DrainOptions,
  say: (line: string) => void,
): Promise<void> {
  const list = await readDrainList(api, node, options);
  const refusal = drainRefusal(node, list);
  if (refusal) throw refusal;
  for (const warning of list.warnings) terminal.warn(warning);
  await evictPods(
    api,
    list.evict,
    options,
    { say, waiting: (reasons) => progress.detail(reasons.length > 0 ? `waiting: ${reasons.join('; ')}` : '') },
    signal,
  );
}

/** Without `pods` it only cordons: a node that is down cannot end its pods, and a drain would wait for ever. */
export function drainMeanwhile(
  operator: Operator,
  { name }: Node,
  pods: DrainList | undefined,
  options: DrainOptions,
): Change {
  return {
    id: 'drain',
    summary: pods
      ? `Cordon Node ${name} and evict ${count(pods.evict.length, 'pod')}`
      : `Cordon Node ${name}, which is not Ready and cannot be drained`,
    details: pods
      ? [
          ...pods.evict.slice(0, 10).map(podName),
          ...(pods.evict.length > 10 ? ['and more'] : []),
          ...pods.refusals,
          ...pods.blockers,
        ]
      : [],
    disruptive: true,
    takesDown: true,
    refusal: pods && drainRefusal(name, pods),
    needs: [...rights.cordon(operator), ...(pods ? evictionRights(pods, options) : [])],
    async apply(context) {
      await cordonMeanwhile(context, name);
      if (pods) await evictAll(context, name, options, (line) => context.terminal.debug(1, line));
    },
  };
}
