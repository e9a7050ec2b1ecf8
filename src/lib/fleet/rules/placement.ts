import { groupBy } from '../../group-by.ts';
import { isReady } from '../model/hosts.ts';
import type { Node, Taint } from '../model/objects.ts';
import type { Aversion } from '../parse/pod-demand.ts';
import type { Pod } from '../parse/pod.ts';
import { amountOf } from '../parse/quantity.ts';
import { isFinished } from './drain.ts';
import { matchesSelector } from './label-selector.ts';

/** A pod that no node would take. */
export interface Unplaced {
  pod: Pod;
  /** For each node, the first test that it fails. Each reads on from "2 nodes:". */
  reasons: string[];
}

interface Room {
  node: Node;
  free: Map<string, number>;
  hostPorts: Set<string>;
}

/** Pods that anti-affinity cannot tell apart, such as a Deployment's, and the nodes that have one. */
interface Kin {
  pod: Pod;
  nodes: Node[];
}

/** Sums of thousandths of a core are not exact. */
const roundingError = 1e-6;

/**
 * Puts the pods on the nodes as the scheduler might, the largest first, and gives those that are left over. `running`
 * is what takes up room already. Volumes, pod affinity, spread constraints and preemption are not modelled.
 */
export function unplaced(pods: readonly Pod[], nodes: readonly Node[], running: readonly Pod[]): Unplaced[] {
  const byNode = groupBy(
    running.filter((pod) => !isFinished(pod) && !pod.deletedAt),
    ({ nodeName }) => nodeName,
  );
  const residents = new Map<string, Kin>();
  const settle = (pod: Pod, { node, free, hostPorts }: Room): void => {
    for (const [resource, amount] of needsOf(pod)) free.set(resource, (free.get(resource) ?? 0) - amount);
    for (const port of pod.demand.hostPorts) hostPorts.add(port);
    const kin = residents.get(kinshipOf(pod)) ?? { pod, nodes: [] };
    kin.nodes.push(node);
    residents.set(kinshipOf(pod), kin);
  };
  const rooms = nodes.map(emptyRoom);
  for (const room of rooms) for (const pod of byNode.get(room.node.name) ?? []) settle(pod, room);

  return pods.toSorted(largestFirst).flatMap((pod) => {
    const shunned = shunnedDomains(pod, [...residents.values()]);
    const room = rooms.find((each) => objection(pod, each, shunned) === undefined);
    if (!room) return { pod, reasons: rooms.flatMap((each) => objection(pod, each, shunned) ?? []) };
    settle(pod, room);
    return [];
  });
}

function emptyRoom(node: Node): Room {
  const amounts = Object.entries(node.allocatable ?? {}).map(([name, amount]) => [name, amountOf(amount)] as const);
  return { node, free: new Map(amounts), hostPorts: new Set() };
}

function needsOf({ demand }: Pod): [resource: string, amount: number][] {
  return Object.entries({ ...demand.requests, pods: 1 }).filter(([, amount]) => amount > 0);
}

function largestFirst({ demand: { requests: a } }: Pod, { demand: { requests: b } }: Pod): number {
  return (b.memory ?? 0) - (a.memory ?? 0) || (b.cpu ?? 0) - (a.cpu ?? 0);
}

function objection(pod: Pod, { node, free, hostPorts }: Room, shunned: readonly Domain[]): string | undefined {
  if (!isReady(node) || node.unschedulable) return 'cordoned or not Ready';
  if (!pod.nodeSelectors.some((selector) => matchesSelector(selector, node))) return 'not selected';
  const taint = node.taints?.find((each) => each.effect !== 'PreferNoSchedule' && !tolerates(pod, each));
  if (taint) return `taint ${taint.key} not tolerated`;
  const port = pod.demand.hostPorts.find((each) => hostPorts.has(each));
  if (port) return `host port ${port} in use`;
  const [resource] = needsOf(pod).find(([name, amount]) => amount > (free.get(name) ?? 0) + roundingError) ?? [];
  if (resource) return resource === 'pods' ? 'too many pods' : `too little ${resource}`;
  return shunned.some(([key, value]) => node.labels[key] === value) ? 'ruled out by pod anti-affinity' : undefined;
}

function tolerates({ tolerations }: Pod, taint: Taint): boolean {
  return tolerations.some(
    ({ key = taint.key, effect = taint.effect, operator, value }) =>
      key === taint.key && effect === taint.effect && (operator === 'Exists' || value === taint.value),
  );
}

/** The nodes that have one value of a label. */
type Domain = [key: string, value: string];

/** An anti-affinity works both ways: it also keeps away the pods that a resident does not want. */
function shunnedDomains(pod: Pod, residents: readonly Kin[]): Domain[] {
  return residents
    .filter((kin) => pod.demand.aversions.length + kin.pod.demand.aversions.length > 0)
    .flatMap(({ pod: other, nodes }) =>
      [...aversionsTo(other, pod), ...aversionsTo(pod, other)].flatMap(({ topologyKey }) =>
        nodes.flatMap(({ labels: { [topologyKey]: value } }): Domain[] =>
          value === undefined ? [] : [[topologyKey, value]],
        ),
      ),
    );
}

const kinships = new WeakMap<Pod, string>();

/** Comparing every pod with every other takes many seconds on forty full nodes. */
function kinshipOf(pod: Pod): string {
  const kinship = kinships.get(pod) ?? JSON.stringify([pod.namespace, pod.labels, pod.demand.aversions]);
  kinships.set(pod, kinship);
  return kinship;
}

function aversionsTo(other: Pod, { demand, namespace }: Pod): Aversion[] {
  return demand.aversions.filter(
    ({ selector, namespaces }) =>
      (namespaces.length > 0 ? namespaces : [namespace]).includes(other.namespace) && matchesSelector(selector, other),
  );
}
