import { isReady } from '../../fleet/model/hosts.ts';
import { labels } from '../../fleet/model/names.ts';
import type { Node } from '../../fleet/model/objects.ts';
import { buildLabel, type Pod } from '../../fleet/parse/pod.ts';
import { matchesSelector, type Selector } from '../../fleet/rules/label-selector.ts';
import { pluginCommand } from '../../invocation.ts';
import { infoWhile, minutes, type Observation } from '../check.ts';
import { isNew } from '../grace-periods.ts';
import type { PodHistory, Workloads } from './history.ts';
import { runtimeClassOf } from './runtime-classes.ts';

/** Why no node takes a pod. The summary reads on from "1 Pending pod". */
export interface Obstacle extends Observation {
  id: 'workload/not-tolerating' | 'workload/unschedulable';
}

function toleratesWindows({ tolerations }: Pod): boolean {
  return tolerations.some(
    ({ key, operator, value, effect = 'NoSchedule' }) =>
      effect === 'NoSchedule' && (operator === 'Exists' ? (key ?? 'os') === 'os' : key === 'os' && value === 'Windows'),
  );
}

/** Leaves out the part on preemption, which counts the same nodes again. */
export function schedulerWords({ pod, events }: PodHistory): string | undefined {
  const words = pod?.unscheduled?.message ?? events.find(({ reason }) => reason === 'FailedScheduling')?.message;
  return words?.replace(/\s*(?:no new claims to deallocate, )?preemption:.*/s, '');
}

/** Every kubelet sets these, so a Node that lacks one was trimmed when it was saved. */
export function withKubeletLabels({ name, labels: own, kernelVersion }: Node): Pick<Node, 'labels'> {
  const build = kernelVersion?.split('.').slice(0, 3).join('.');
  const usual = { 'kubernetes.io/hostname': name, 'kubernetes.io/arch': 'amd64', [`beta.${labels.os}`]: 'windows' };
  return { labels: { ...usual, ...(build && { [buildLabel]: build }), ...own } };
}

function describe({ key, operator, values }: Selector[number]): string {
  if (operator === 'Exists' || operator === 'DoesNotExist') return operator === 'Exists' ? key : `!${key}`;
  return operator === 'In' && values.length === 1 ? `${key}=${values[0]}` : `${key} ${operator} (${values.join(',')})`;
}

function unmatched(pod: Pod, nodes: readonly Node[], given: Workloads): Observation {
  const [selector = []] = pod.nodeSelectors;
  const labelled = nodes.map(withKubeletLabels);
  const lacking = selector.find((requirement) => !labelled.some((node) => matchesSelector([requirement], node)));
  const runtimeClass = runtimeClassOf(pod, given);
  const fromClass = runtimeClass?.nodeSelector.some(({ key }) => key === lacking?.key);
  const place = fromClass ? `RuntimeClass ${runtimeClass?.name}` : "the pods' spec";
  const wanted = [...new Set((lacking ? [lacking] : selector).map(describe))].join(',');
  const summary = `no Windows node has ${wanted}${fromClass ? `, which ${place} selects` : ''}`;
  if (!lacking) return { summary, fix: `Give one Windows node all of ${wanted}, or select fewer labels in ${place}.` };
  const present = [...new Set(labelled.flatMap((node) => node.labels[lacking.key] ?? []))].slice(0, 5).join(' or ');
  const evidence = present ? [`The Windows nodes have ${lacking.key}=${present}`] : [];
  // These labels state facts: changing one on a node would only move the failure.
  if (lacking.key === buildLabel)
    return {
      summary,
      evidence,
      fix: `Add a node of that build, or select ${present} in ${place} and use images made for it.`,
    };
  if (present && /kubernetes\.io\/(?:os|arch|hostname)$|os_id$/.test(lacking.key))
    return { summary, evidence, fix: `Select ${lacking.key}=${present} in ${place}.` };
  return { summary, evidence, fix: `Label a Windows node so that it has ${wanted}, or remove that from ${place}.` };
}

const taintPattern = /had (?:untolerated )?taint \{([^:}]+): ?([^}]*)\}/g;

/**
 * The scheduler counts nodes by the first test that each fails, and does not name them. If no node fails on anything
 * but its labels or taints, then the nodes whose labels fit are kept off by a taint.
 */
function taintsInTheWay(words: string): string[] | undefined {
  const reasons = words.replace(/^.*?available: /, '').split(/, (?=\d)/);
  if (
    !reasons.every((reason) => /taint|node (?:affinity\/)?selector|Pod's node affinity|were unschedulable/.test(reason))
  )
    return undefined;
  return [...words.matchAll(taintPattern)]
    .filter(([, key = '']) => key !== 'os' && !key.startsWith('node-role.kubernetes.io/'))
    .map(([, key = '', value]) => (value ? `${key}=${value}` : key));
}

/** For a pod that is known only from its Events: the Linux nodes are turned down by label, and the rest by taint. */
export function mayWantWindows(history: PodHistory): boolean {
  const words = history.pod || history.events[0]?.reason !== 'FailedScheduling' ? '' : (schedulerWords(history) ?? '');
  return words.includes('{os: Windows}') && taintsInTheWay(words) !== undefined;
}

/** Gives nothing for a pod that only waits for room, or for its volume. */
export function obstacleOf(pod: Pod, words: string | undefined, given: Workloads): Obstacle | undefined {
  const { hosts, now } = given;
  // The taint may have been taken off the nodes, and then the scheduler names none.
  if (!toleratesWindows(pod) && (words?.includes('taint') ?? true))
    return {
      id: 'workload/not-tolerating',
      summary: 'Windows without tolerating its taint',
      fix: 'Add the toleration {key: os, value: Windows, effect: NoSchedule}, or use a RuntimeClass that has it.',
    };
  if (pod.unscheduled?.reason === 'SchedulingGated') return undefined;
  const nodes = hosts.flatMap(({ node }) => node ?? []);
  const fitting = nodes.filter((node) =>
    pod.nodeSelectors.some((selector) => matchesSelector(selector, withKubeletLabels(node))),
  );
  // An autoscaler may be making the very node that it waits for.
  const mayPass = now - pod.createdAt < 2 * minutes || hosts.some((host) => !host.node && isNew(host, now));
  const found = { id: 'workload/unschedulable', severity: infoWhile(mayPass) } as const;
  const status = pluginCommand('status');
  if (nodes.length === 0)
    return words && taintsInTheWay(words) ? { ...found, summary: 'there is no Windows node', fix: status } : undefined;
  if (fitting.length === 0) return { ...found, ...unmatched(pod, nodes, given) };
  const open = fitting.filter((node) => isReady(node) && !node.unschedulable && !node.cloudTainted);
  // The nodes have findings of their own, which know whether this is a planned reboot.
  if (open.length === 0)
    return { ...found, severity: 'info', summary: 'each Windows node that fits is cordoned or not ready', fix: status };
  const taints = words === undefined ? undefined : taintsInTheWay(words);
  if (!taints || !words?.includes('taint')) return undefined;
  const own = taints.filter((taint) => !taint.startsWith('node.kubernetes.io/'));
  if (own.length === 0 && !/taints that|taint\(s\)/.test(words)) return undefined;
  const [{ name }] = open as [Node];
  const which = own.length > 0 ? `the taint ${own.join(' or ')}` : 'a taint';
  return {
    ...found,
    summary: `the Windows nodes that fit have ${which}, which is not tolerated`,
    fix: `Add to the pods' spec a toleration for each taint of Node ${name}, or remove the taint if it is left over.`,
  };
}
