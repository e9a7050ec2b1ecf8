import type { CoreV1Event } from '@kubernetes/client-node/dist/gen/models/CoreV1Event.js';
import type { V1SelfSubjectReview } from '@kubernetes/client-node/dist/gen/models/V1SelfSubjectReview.js';
import * as v from 'valibot';
import { keyHolder } from '../../fleet/keys/rotation.ts';
import { internalIp } from '../../fleet/model/hosts.ts';
import type { Host } from '../../fleet/model/objects.ts';
import type { Api } from '../client/api.ts';
import { paths } from '../client/paths.ts';

const component = 'oc-windows';
/** Where the kubelet puts a Node's events, and `oc describe node` looks for them. */
const namespace = 'default';
const namesAnnotation = 'oc-windows/names';

/** The name by which the API server knows the user. Undefined on a cluster that will not say. */
export async function whoAmI(api: Api): Promise<string | undefined> {
  const review: V1SelfSubjectReview = { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview' };
  const own = await api.create('/apis/authentication.k8s.io/v1/selfsubjectreviews', review).catch(() => undefined);
  if (v.is(v.object({ status: v.object({ userInfo: v.object({ username: v.string() }) }) }), own))
    return own.status.userInfo.username;
  const user = await api.get('/apis/user.openshift.io/v1/users/~').catch(() => undefined);
  return v.is(v.object({ metadata: v.object({ name: v.string() }) }), user) ? user.metadata.name : undefined;
}

export interface NodeEvent {
  host: Host;
  node: string;
  /** A change's id. */
  id: string;
  message: string;
  failed: boolean;
  operatorNamespace: string;
}

export async function recordEvent(api: Api, event: NodeEvent): Promise<void> {
  const { host, node, id, message, failed, operatorNamespace } = event;
  const now = new Date(api.now());
  const names = [node, host.entry?.address, host.address, internalIp(host.node?.addresses ?? [])].filter(Boolean);
  const involvedObject: CoreV1Event['involvedObject'] =
    host.name === keyHolder.name
      ? { apiVersion: 'v1', kind: 'Secret', name: host.name, namespace: operatorNamespace }
      : // The kubelet also gives the name as the UID: `describe` searches by that, and it works before the Node exists.
        { apiVersion: 'v1', kind: 'Node', name: node, uid: node };
  await api.create(paths.events(involvedObject.namespace ?? namespace), {
    metadata: { generateName: `${component}.`, annotations: { [namesAnnotation]: [...new Set(names)].join(' ') } },
    involvedObject,
    type: failed ? 'Warning' : 'Normal',
    reason: reasonOf(id),
    message: message.slice(0, 1000),
    source: { component },
    firstTimestamp: now,
    lastTimestamp: now,
    count: 1,
  } satisfies CoreV1Event);
}

/** The names and addresses of the hosts on which this change was made, for as long as the cluster keeps events. */
export async function namesChangedBy(api: Api, id: string): Promise<string[]> {
  const schema = v.object({ metadata: v.object({ annotations: v.object({ [namesAnnotation]: v.string() }) }) });
  const events = await api
    .list(paths.events(namespace), { fieldSelector: `reason=${reasonOf(id)},source=${component},type=Normal` })
    .catch(() => []);
  return events.flatMap((event) =>
    v.is(schema, event) ? event.metadata.annotations[namesAnnotation].toLowerCase().split(' ') : [],
  );
}

function reasonOf(id: string): string {
  return id.replace(/(?:^|-)(\w)/g, (_, letter: string) => letter.toUpperCase());
}
