import { type KeyObject, sign } from 'node:crypto';
import { tolerate } from '../api/client.ts';
import { toBase64 } from '../api/objects.ts';
import { paths } from '../api/paths.ts';
import type { Queue } from '../api/queue.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { ACCOUNT_ANNOTATION, TOKEN_TYPE } from '../cluster/rbac.ts';
import { control, unchanged } from './control.ts';

export function defaultAccounts(cluster: Cluster): Queue {
  return control(cluster, cluster.seen.namespaces, async ({ metadata }) => {
    if (metadata.deletionTimestamp) return;
    const account = { metadata: { name: 'default' } };
    await cluster.api.create(paths.serviceAccounts(metadata.name), account).catch(tolerate(409));
  });
}

export function accountTokens(cluster: Cluster): Queue {
  const { api, controlPlane } = cluster;
  return control(cluster, cluster.seen.secrets, async (secret) => {
    if (secret.type !== TOKEN_TYPE || secret.data?.token) return;
    const { name, namespace = '', annotations } = secret.metadata;
    const account = await api.get(paths.serviceAccounts(namespace, annotations?.[ACCOUNT_ANNOTATION]));
    if (!account) return api.delete(paths.secrets(namespace, name));

    const token = signToken(controlPlane.serviceAccountKey, {
      iss: 'kubernetes/serviceaccount',
      sub: `system:serviceaccount:${namespace}:${account.metadata.name}`,
      'kubernetes.io/serviceaccount/namespace': namespace,
      'kubernetes.io/serviceaccount/secret.name': name,
      'kubernetes.io/serviceaccount/service-account.name': account.metadata.name,
      'kubernetes.io/serviceaccount/service-account.uid': account.metadata.uid,
    });
    await api.patch(paths.secrets(namespace, name), {
      metadata: { ...unchanged(secret), annotations: { 'kubernetes.io/service-account.uid': account.metadata.uid } },
      data: { token: toBase64(token), 'ca.crt': toBase64(controlPlane.ca), namespace: toBase64(namespace) },
    });
  });
}

function signToken(key: KeyObject, claims: object): string {
  const body = [{ alg: 'ES256' }, claims]
    .map((part) => Buffer.from(JSON.stringify(part)).toString('base64url'))
    .join('.');
  return `${body}.${sign('sha256', Buffer.from(body), { key, dsaEncoding: 'ieee-p1363' }).toString('base64url')}`;
}
