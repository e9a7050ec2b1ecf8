import type { Host } from '../../fleet/model/objects.ts';
import { labels } from '../../fleet/model/names.ts';
import { type ClusterEvent, isWindowsRefusal, parseEvent } from '../../fleet/parse/event.ts';
import { eventFields, only, podFields } from '../../fleet/parse/fields.ts';
import { parseMetadata } from '../../fleet/parse/metadata.ts';
import { nodeNameOf, parsePod, type Pod } from '../../fleet/parse/pod.ts';
import { podName } from '../../fleet/rules/drain.ts';
import { groupBy } from '../../group-by.ts';
import type { Api } from '../client/api.ts';
import { paths } from '../client/paths.ts';

/** For more nodes than this, one list that leaves out the Linux nodes is cheaper than a list for each. */
const mostListsByNode = 10;
/** Proxies commonly refuse a request line of over 8 KiB, and a continue token must fit too. */
const longestSelector = 6000;

function nodeNames(hosts: readonly Host[]): Set<string | undefined> {
  return new Set(hosts.flatMap(({ node }) => node?.name ?? []));
}

/** A field selector has no "in", but it can rule out any number of values. */
async function offLinuxNodes(api: Api): Promise<string | undefined> {
  const names = await api.list(paths.nodes(), {
    labelSelector: `${labels.os}!=windows`,
    keep: (node) => parseMetadata(node).name,
  });
  let length = 0;
  const terms = names
    .map((name) => `spec.nodeName!=${String(name)}`)
    .filter((term) => (length += new URLSearchParams({ '': `${term},` }).toString().length) < longestSelector);
  return terms.join() || undefined;
}

function awaitsWindows({ phase, wantsWindows }: Pod): boolean {
  return phase === 'Pending' && wantsWindows;
}

/** The pods on these hosts, and the Windows pods that have no node yet. */
export async function readPods(api: Api, hosts: readonly Host[]): Promise<unknown[]> {
  const nodes = nodeNames(hosts);
  const keep = (raw: unknown): unknown => {
    const nodeName = nodeNameOf(raw);
    return (nodeName ? nodes.has(nodeName) : awaitsWindows(parsePod(raw))) ? only(podFields, raw) : undefined;
  };
  const selectors =
    nodes.size > mostListsByNode
      ? [await offLinuxNodes(api)]
      : ['status.phase=Pending,spec.nodeName=', ...[...nodes].map((name) => `spec.nodeName=${name}`)];
  return (await Promise.all(selectors.map((fieldSelector) => api.list(paths.pods(), { fieldSelector, keep })))).flat();
}

/** The warnings about pods on these hosts, and about Windows pods that the API server refuses to create. */
export async function readPodEvents(api: Api, hosts: readonly Host[]): Promise<unknown[]> {
  const nodes = nodeNames(hosts);
  const isOfPod = ({ about, host, reason }: ClusterEvent): boolean =>
    about.kind === 'Pod' && (nodes.has(host) || reason === 'FailedAttachVolume');
  // One list for both, since the API server reads every Event from etcd for each, whatever its selector.
  const warnings = await api.list(paths.events(), {
    fieldSelector: 'type=Warning',
    keep: (raw) => {
      const event = parseEvent(raw);
      return isOfPod(event) || isWindowsRefusal(event) ? only(eventFields, raw) : undefined;
    },
  });
  const byKind = groupBy(warnings, (raw) => (isOfPod(parseEvent(raw)) ? 'ofPods' : 'refusals'));
  const [ofPods, refusals] = [byKind.get('ofPods') ?? [], byKind.get('refusals') ?? []];
  // The controller that attaches volumes names no node, so only the pod can tell whether its Event is of Windows.
  const isFromNode = (raw: unknown): boolean => nodes.has(parseEvent(raw).host);
  const waiting = ofPods.every(isFromNode) ? [] : await namesOfWaitingPods(api, nodes);
  const isOfWindows = (raw: unknown): boolean => {
    const { namespace, name } = parseEvent(raw).about;
    return isFromNode(raw) || waiting.includes(`${namespace}/${name}`);
  };
  return [...ofPods.filter(isOfWindows), ...refusals];
}

function namesOfWaitingPods(api: Api, nodes: ReadonlySet<string | undefined>): Promise<unknown[]> {
  return api.list(paths.pods(), {
    fieldSelector: 'status.phase=Pending,spec.nodeName!=',
    keep: (raw) => {
      const pod = parsePod(raw);
      return nodes.has(pod.nodeName) ? podName(pod) : undefined;
    },
  });
}

/** It lists, because the role for troubleshooting may not get a pod. */
export async function readPod(api: Api, namespace: string, name: string): Promise<unknown> {
  const [pod] = await api.list(paths.pods(namespace), { fieldSelector: `metadata.name=${name}` });
  return pod;
}

/** The normal ones too, which say what the pod is waiting for. */
export function readEventsOfPod(api: Api, namespace: string, name: string): Promise<unknown[]> {
  return api.list(paths.events(namespace), { fieldSelector: `involvedObject.kind=Pod,involvedObject.name=${name}` });
}
