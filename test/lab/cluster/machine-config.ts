import { stringify } from 'yaml';
import { toBase64 } from '../api/objects.ts';
import { MCO_NAMESPACE, paths } from '../api/paths.ts';
import { createAuthority } from '../control-plane/authority.ts';
import { DOMAIN } from '../control-plane/index.ts';
import type { Cluster } from './cluster.ts';
import { pinnedImage } from './openshift-config.ts';
import { CLUSTER_ID, platforms } from './platforms.ts';
import { bindClusterRole, createServiceAccount, tokenSecret } from './rbac.ts';

const API = 'machineconfiguration.openshift.io/v1';
const DAY_MS = 86_400_000;

export const BOOTSTRAPPER = `system:serviceaccount:${MCO_NAMESPACE}:node-bootstrapper`;
const KUBELET_CA = '/etc/kubernetes/kubelet-ca.crt';
export const CLOUD_CONFIG = '/etc/kubernetes/cloud.conf';
export const CREDENTIAL_PROVIDERS = '/etc/kubernetes/credential-providers/ecr-credential-provider.yaml';

/** What the Machine Config Operator leaves for nodes to join with. */
export async function createMachineConfig(cluster: Cluster): Promise<void> {
  await controllerConfig(cluster);
  await Promise.all([
    bootstrapper(cluster),
    // Neither the first nor the last by name is the right one, nor is the newest of all.
    rendered(cluster, 'worker', '1c9f04d2', 'stale', 30 * DAY_MS),
    rendered(cluster, 'worker', '7be3a5c8', 'current', DAY_MS),
    rendered(cluster, 'worker', 'e42d86b1', 'stale', 9 * DAY_MS),
    rendered(cluster, 'master', '5a70f3e9', 'master', 1000),
  ]);
}

async function bootstrapper({ api }: Cluster): Promise<void> {
  const account = await createServiceAccount(api, MCO_NAMESPACE, 'node-bootstrapper');
  await bindClusterRole(api, 'system-bootstrap-node-bootstrapper', 'system:node-bootstrapper', account);
  await api.create(paths.secrets(MCO_NAMESPACE), tokenSecret('node-bootstrapper-token', 'node-bootstrapper'));
}

async function controllerConfig({ api, settings, controlPlane }: Cluster): Promise<void> {
  const newCa = async (name: string): Promise<string> => toBase64((await createAuthority(name)).cert);
  const bundle = async (file: string): Promise<object[]> => [{ file, data: await newCa('registry') }];
  await api.create(paths.controllerConfigs(), {
    apiVersion: API,
    kind: 'ControllerConfig',
    metadata: { name: 'machine-config-controller' },
    spec: {
      kubeAPIServerServingCAData: await newCa('kube-apiserver-to-kubelet-signer'),
      rootCAData: toBase64(controlPlane.ca),
      imageRegistryBundleData: await bundle('image-registry.openshift-image-registry.svc..5000'),
      imageRegistryBundleUserData: settings.mirrors ? await bundle(`mirror.${DOMAIN}..5000`) : undefined,
      clusterDNSIP: '172.30.0.10',
      ipFamilies: 'IPv4',
      networkType: 'OVNKubernetes',
      releaseImage: pinnedImage('openshift/release', settings.release.openshift),
      baseOSContainerImage: pinnedImage('openshift/rhcos', settings.release.openshift),
      images: {},
      cloudProviderConfig: '',
      ...{ additionalTrustBundle: null, cloudProviderCAData: null, dns: null, infra: null, network: null, proxy: null },
    },
  });
}

async function rendered(cluster: Cluster, pool: string, hash: string, marker: string, ageMs: number): Promise<void> {
  const { platform } = cluster.settings;
  const name = `rendered-${pool}-${hash.repeat(4)}`;
  const cloudConfig = `${JSON.stringify({ resourceGroup: `${CLUSTER_ID}-rg`, vnetName: `${marker} + vnet` }, null, '\t')}\n`;
  const files = [
    file('/etc/motd', 'data:,Red%20Hat%20Enterprise%20Linux%20CoreOS%0A'),
    // Present on every platform, but only for a node whose kubelet is told to read it.
    file(CLOUD_CONFIG, `data:,${encodeURIComponent(cloudConfig).replaceAll('%2B', '+')}`),
  ];
  const { spec } = await cluster.api.read(paths.controllerConfigs('machine-config-controller'));
  if (!cluster.settings.release.features.wicdKubeconfig && marker === 'current')
    files.push(file(KUBELET_CA, `data:text/plain;charset=utf-8;base64,${spec.kubeAPIServerServingCAData}`));
  if (platform === 'AWS') {
    files.push(file(CREDENTIAL_PROVIDERS, `data:text/plain;charset=utf-8;base64,${toBase64(ecrProviders(marker))}`));
  }
  const units = [{ name: 'kubelet.service', enabled: true, contents: kubeletUnit(platforms[platform].cloudConfig) }];
  await cluster.api.create(paths.machineConfigs(), {
    apiVersion: API,
    kind: 'MachineConfig',
    metadata: { name },
    spec: { config: { ignition: { version: '3.4.0' }, storage: { files }, systemd: { units } } },
  });
  await cluster.controlPlane.etcd.backdate(`machineconfiguration.openshift.io/machineconfigs/${name}`, ageMs);
}

function file(path: string, source: string): object {
  return { path, mode: 0o644, overwrite: true, contents: { source } };
}

function ecrProviders(marker: string): string {
  const provider = {
    name: 'ecr-credential-provider',
    apiVersion: 'credentialprovider.kubelet.k8s.io/v1',
    defaultCacheDuration: '12h',
    matchImages: ['*.dkr.ecr.*.amazonaws.com', `${marker}.ecr.${DOMAIN}`],
  };
  return stringify({ apiVersion: 'kubelet.config.k8s.io/v1', kind: 'CredentialProviderConfig', providers: [provider] });
}

function kubeletUnit(cloudConfig: boolean): string {
  const command = [
    '/usr/local/bin/kubenswrapper',
    '/usr/bin/kubelet',
    '--config=/etc/kubernetes/kubelet.conf',
    '--bootstrap-kubeconfig=/etc/kubernetes/kubeconfig',
    '--cloud-provider=external',
    ...(cloudConfig ? [`--cloud-config=${CLOUD_CONFIG}`] : []),
    '--v=${KUBELET_LOG_LEVEL}',
  ].join(' \\\n      ');
  return `[Unit]\nDescription=Kubernetes Kubelet\n\n[Service]\nType=notify\nExecStart=${command}\n\nRestart=always\n`;
}
