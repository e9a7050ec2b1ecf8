import * as v from 'valibot';
import type { Selector } from '../rules/label-selector.ts';
import { amountOf, quantities } from './quantity.ts';
import { labelSelector, listOf, section, text, tryParse } from './schema.ts';

/** A term of a required pod anti-affinity. */
export interface Aversion {
  selector: Selector;
  topologyKey: string;
  /** Empty for the pod's own. */
  namespaces: readonly string[];
}

/** What a pod needs of the node that takes it, besides its labels and taints. */
export interface PodDemand {
  /** In bytes, cores or pieces, by resource. */
  requests: Readonly<Record<string, number>>;
  /** As `8080/TCP`. */
  hostPorts: readonly string[];
  aversions: readonly Aversion[];
}

const container = v.object({
  restartPolicy: text,
  resources: section({ requests: quantities }),
  ports: listOf(v.object({ hostPort: v.nullish(v.number()), protocol: v.nullish(v.string(), 'TCP') })),
});
const term = v.object({ labelSelector: v.nullish(labelSelector), topologyKey: text, namespaces: listOf(v.string()) });
const schema = v.object({
  spec: section({
    containers: listOf(container),
    initContainers: listOf(container),
    overhead: quantities,
    affinity: section({ podAntiAffinity: section({ requiredDuringSchedulingIgnoredDuringExecution: listOf(term) }) }),
  }),
});

type Spec = v.InferOutput<typeof schema>['spec'];

/** As the scheduler counts: init containers run one at a time, but a sidecar among them stays. */
function requestOf(resource: string, { containers, initContainers, overhead }: Spec): number {
  let [sidecars, peak] = [0, 0];
  for (const { resources, restartPolicy } of initContainers) {
    const amount = amountOf(resources.requests[resource]);
    peak = Math.max(peak, sidecars + amount);
    if (restartPolicy === 'Always') sidecars += amount;
  }
  const running = containers.reduce((sum, { resources }) => sum + amountOf(resources.requests[resource]), sidecars);
  return Math.max(peak, running) + amountOf(overhead[resource]);
}

/** A spec that is odd, which only a saved file can have, demands nothing. */
export function parsePodDemand(raw: unknown): PodDemand {
  const spec = tryParse(schema, raw)?.spec;
  if (!spec) return { requests: {}, hostPorts: [], aversions: [] };
  const all = [...spec.initContainers, ...spec.containers];
  const resources = [spec.overhead, ...all.map(({ resources }) => resources.requests)].flatMap(Object.keys);
  return {
    requests: Object.fromEntries(resources.map((resource) => [resource, requestOf(resource, spec)])),
    hostPorts: spec.containers.flatMap(({ ports }) =>
      ports.flatMap(({ hostPort, protocol }) => (hostPort ? `${hostPort}/${protocol}` : [])),
    ),
    aversions: spec.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution.flatMap(
      ({ labelSelector: selector, topologyKey, namespaces }) =>
        selector && topologyKey ? { selector, topologyKey, namespaces } : [],
    ),
  };
}
