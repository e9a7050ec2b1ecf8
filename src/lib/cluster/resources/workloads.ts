import type { Host } from '../../fleet/model/objects.ts';
import { labels } from '../../fleet/model/names.ts';
import { type ClusterEvent, isWindowsRefusal, parseEvent } from '../../fleet/parse/event.ts';
import { parseMetadata } from '../../fleet/parse/metadata.ts';
import { parsePod } from '../../fleet/parse/pod.ts';
import { podName } from '../../fleet/rules/drain.ts';
import type { Api } from '../client/api.ts';
import { paths } from '../client/paths.ts';

/** For more nodes than this, one list that leaves out the Linux nodes is cheaper than a list for each. */
const mostListsByNode = 10;
/** Proxies commonly refuse a request line of over 8 KiB, and a continue token must fit too. */
const longestSelector = 6000;

interface Fields {
  [name: string]: true | Fields;
}

function whole(...names: string[]): Fields {
  return Object.fromEntries(names.map((name) => [name, true]));
}

const statusFields = whole('name', 'image', 'ready', 'restartCount', 'state', 'lastState');
const securityContext: Fields = { runAsUser: true, windowsOptions: whole('runAsUserName', 'hostProcess') };
const containerFields: Fields = {
  ...whole('name', 'image', 'restartPolicy'),
  securityContext,
  resources: whole('limits', 'requests'),
  ports: whole('hostPort', 'protocol'),
  volumeMounts: whole('name', 'mountPath', 'subPath'),
};
const podFields: Fields = {
  metadata: {
    ...whole('name', 'namespace', 'uid', 'labels', 'ownerReferences', 'finalizers', 'creationTimestamp'),
    ...whole('deletionTimestamp', 'deletionGracePeriodSeconds'),
    annotations: whole('kubernetes.io/config.mirror'),
  },
  spec: {
    ...whole('nodeName', 'nodeSelector', 'tolerations', 'os', 'hostNetwork', 'runtimeClassName', 'overhead'),
    affinity: { nodeAffinity: true, podAntiAffinity: whole('requiredDuringSchedulingIgnoredDuringExecution') },
    securityContext,
    containers: containerFields,
    initContainers: containerFields,
    volumes: { ...whole('name', 'emptyDir', 'persistentVolumeClaim', 'hostPath', 'nfs'), csi: whole('driver') },
  },
  status: {
    ...whole('phase', 'reason', 'message', 'conditions', 'podIP'),
    containerStatuses: statusFields,
    initContainerStatuses: statusFields,
  },
};
const eventFields: Fields = {
  metadata: whole('name', 'namespace', 'creationTimestamp'),
  involvedObject: whole('kind', 'namespace', 'name', 'uid', 'fieldPath'),
  ...whole('type', 'reason', 'message', 'source', 'reportingInstance'),
  ...whole('count', 'firstTimestamp', 'lastTimestamp', 'eventTime', 'series'),
};

function only(fields: true | Fields, value: unknown): unknown {
  if (fields === true || typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => only(fields, item));
  return Object.fromEntries(
    Object.entries(fields).flatMap(([name, inner]) =>
      name in value ? [[name, only(inner, (value as Record<string, unknown>)[name])]] : [],
    ),
  );
}

function nodeNames(hosts: readonly Host[]): Set<string | undefined> {
  return new Set(hosts.flatMap(({ node }) => node?.name ?? []));
}

/** A field selector has no "in", but it can rule out any number of values. */
async function offLinuxNodes(api: Api): Promise<string> {
  const names = await api.list(paths.nodes(), {
    labelSelector: `${labels.os}!=windows`,
    keep: (node) => parseMetadata(node).name,
  });
  let length = 0;
  return ['', ...names]
    .map((name) => `spec.nodeName!=${String(name)}`)
    .filter((term) => (length += new URLSearchParams({ '': `${term},` }).toString().length) < longestSelector)
    .join();
}

/** The pods on these hosts, and the Windows pods that have no node yet. */
export async function readPods(api: Api, hosts: readonly Host[]): Promise<unknown[]> {
  const nodes = nodeNames(hosts);
  const keep = (raw: unknown): unknown => {
    const { nodeName, wantsWindows } = parsePod(raw);
    return (nodeName ? nodes.has(nodeName) : wantsWindows) ? only(podFields, raw) : undefined;
  };
  const placed =
    nodes.size > mostListsByNode ? [await offLinuxNodes(api)] : [...nodes].map((name) => `spec.nodeName=${name}`);
  const selectors = ['status.phase=Pending,spec.nodeName=', ...placed];
  return (await Promise.all(selectors.map((fieldSelector) => api.list(paths.pods(), { fieldSelector, keep })))).flat();
}

/** The warnings about pods on these hosts, and about Windows pods that the API server refuses to create. */
export async function readPodEvents(api: Api, hosts: readonly Host[]): Promise<unknown[]> {
  const nodes = nodeNames(hosts);
  const list = (fieldSelector: string, isWanted: (event: ClusterEvent) => boolean): Promise<unknown[]> =>
    api.list(paths.events(), {
      fieldSelector: `type=Warning,${fieldSelector}`,
      keep: (raw) => (isWanted(parseEvent(raw)) ? only(eventFields, raw) : undefined),
    });
  const [ofPods, refusals] = await Promise.all([
    list('involvedObject.kind=Pod', ({ host, reason }) => nodes.has(host) || reason === 'FailedAttachVolume'),
    list('reason=FailedCreate', isWindowsRefusal),
  ]);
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
