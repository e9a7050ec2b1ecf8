import { generateKeyPairSync } from 'node:crypto';
import { paths } from '../api/paths.ts';
import { LOOPBACK } from '../loopback.ts';
import { type ApiServer, type Credentials, startApiServer } from './api-server.ts';
import { ADMIN_GROUP } from './audit.ts';
import { type Authority, createAuthority } from './authority.ts';
import { awaitServed, installCrds, loadCrds } from './crds.ts';
import type { Site } from './daemon.ts';
import { Etcd } from './etcd.ts';

export const DOMAIN = 'lab.test';
export const INTERNAL_URL = `https://api-int.${DOMAIN}:6443`;

export interface ControlPlane extends ApiServer, Credentials {
  authority: Authority;
  etcd: Etcd;
  /** Back to an empty cluster that has its CRDs. */
  empty(): Promise<void>;
}

/** Real etcd and kube-apiserver. They end with the site's lifeline. */
export async function startControlPlane(site: Site): Promise<ControlPlane> {
  const [etcd, authority] = await Promise.all([Etcd.start(site), createAuthority('kube-apiserver-signer')]);
  const credentials: Credentials = {
    ca: authority.cert,
    serving: await authority.issueServing([new URL(INTERNAL_URL).hostname, `api.${DOMAIN}`, 'localhost', LOOPBACK]),
    serviceAccountKey: generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey,
  };
  const [server, crds] = await Promise.all([startApiServer(site, etcd.url, credentials), loadCrds()]);
  const { api } = server;

  await installCrds(api, crds);
  await api.create(paths.clusterRoleBindings(), {
    metadata: { name: 'cluster-admins' },
    roleRef: { kind: 'ClusterRole', name: 'cluster-admin' },
    subjects: [{ kind: 'Group', name: ADMIN_GROUP }],
  });
  await etcd.checkpoint();

  async function empty(): Promise<void> {
    await etcd.rewind();
    await awaitServed(api, crds);
  }
  return { ...server, ...credentials, authority, etcd, empty };
}
