import { createHash, randomUUID } from 'node:crypto';
import { type Strings, timestamp } from '../api/objects.ts';
import { paths } from '../api/paths.ts';
import { SERVICE_NETWORK } from '../control-plane/api-server.ts';
import { DOMAIN, INTERNAL_URL } from '../control-plane/index.ts';
import type { Cluster } from './cluster.ts';
import { CLUSTER_ID, platforms } from './platforms.ts';

export const CONFIG_API = 'config.openshift.io/v1';

export const PROXY: Strings = {
  HTTP_PROXY: `http://proxy.${DOMAIN}:3128`,
  HTTPS_PROXY: `http://proxy.${DOMAIN}:3128`,
  NO_PROXY: `.cluster.local,.svc,10.128.0.0/14,127.0.0.1,${SERVICE_NETWORK},api-int.${DOMAIN},localhost`,
};

export function pinnedImage(repository: string, version: string): string {
  return `registry.${DOMAIN}/${repository}@sha256:${createHash('sha256').update(version).digest('hex')}`;
}

/** The cluster-wide singletons that say what kind of OpenShift this is. */
export async function createOpenShiftConfig(cluster: Cluster): Promise<void> {
  await Promise.all([clusterVersion, infrastructure, networks, proxy].map((create) => create(cluster)));
}

async function clusterVersion({ api, settings }: Cluster): Promise<void> {
  const version = `${settings.release.openshift}.3`;
  const image = pinnedImage('openshift/release', version);
  const now = timestamp();
  await api.create(paths.clusterVersions(), {
    apiVersion: CONFIG_API,
    kind: 'ClusterVersion',
    metadata: { name: 'version' },
    spec: { channel: `stable-${settings.release.openshift}`, clusterID: randomUUID() },
  });
  const status = {
    desired: { version, image },
    history: [{ state: 'Completed', version, image, verified: false, startedTime: now, completionTime: now }],
    conditions: [
      { type: 'Available', status: 'True', message: `Done applying ${version}`, lastTransitionTime: now },
      { type: 'Progressing', status: 'False', message: `Cluster version is ${version}`, lastTransitionTime: now },
    ],
    availableUpdates: [],
    observedGeneration: 1,
    versionHash: 'bGFi',
  };
  await api.patchStatus(paths.clusterVersions('version'), status);
}

async function infrastructure({ api, settings: { platform } }: Cluster): Promise<void> {
  await api.create(paths.infrastructures(), {
    apiVersion: CONFIG_API,
    kind: 'Infrastructure',
    metadata: { name: 'cluster' },
    spec: { platformSpec: { type: platform } },
  });
  await api.patchStatus(paths.infrastructures('cluster'), {
    infrastructureName: CLUSTER_ID,
    apiServerURL: `https://api.${DOMAIN}:6443`,
    apiServerInternalURI: INTERNAL_URL,
    controlPlaneTopology: 'HighlyAvailable',
    infrastructureTopology: 'HighlyAvailable',
    platform,
    platformStatus: { type: platform, ...platforms[platform].status },
  });
}

async function networks({ api, settings }: Cluster): Promise<void> {
  const ranges = { clusterNetwork: [{ cidr: '10.128.0.0/14', hostPrefix: 23 }], serviceNetwork: [SERVICE_NETWORK] };
  const spec = { ...ranges, networkType: 'OVNKubernetes' };
  const hybridOverlayConfig = {
    hybridClusterNetwork: [{ cidr: '10.132.0.0/14', hostPrefix: 23 }],
    hybridOverlayVXLANPort: platforms[settings.platform].vxlanPort,
  };
  const common = { kind: 'Network', metadata: { name: 'cluster' } };
  await api.create(paths.networks(), { ...common, apiVersion: CONFIG_API, spec, status: spec });
  await api.create(paths.operatorNetworks(), {
    ...common,
    apiVersion: 'operator.openshift.io/v1',
    spec: { ...ranges, defaultNetwork: { type: 'OVNKubernetes', ovnKubernetesConfig: { hybridOverlayConfig } } },
  });
}

async function proxy({ api, settings }: Cluster): Promise<void> {
  const servers = { httpProxy: PROXY.HTTP_PROXY, httpsProxy: PROXY.HTTPS_PROXY };
  const spec = settings.proxy ? { ...servers, trustedCA: { name: 'user-ca-bundle' } } : { trustedCA: { name: '' } };
  await api.create(paths.proxies(), { apiVersion: CONFIG_API, kind: 'Proxy', metadata: { name: 'cluster' }, spec });
  if (settings.proxy) await api.patchStatus(paths.proxies('cluster'), { ...servers, noProxy: PROXY.NO_PROXY });
}
