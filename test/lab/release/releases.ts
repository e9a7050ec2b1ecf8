export type ReleaseName = '1.0' | '2.0' | '3.1' | '4.0' | '5.1' | '6.0' | '7.0' | '8.0' | '10.17' | 'newest';

export type Platform = 'VSphere' | 'AWS' | 'Azure' | 'GCP' | 'Nutanix' | 'None';

export interface Features {
  keyHash: boolean;
  exporter: boolean;
  docker: boolean;
  flannel: boolean;
  /** Every host gets Azure's node manager, whatever the platform. */
  nodeManagerEverywhere: boolean;
  /** On Azure the operator lifts the cloud taint, because the node manager may not. */
  liftsAzureTaint: boolean;
  /** WICD runs containerd, cleans up and writes `version`. In 7.0 the operator does. */
  wicdOwnsNode: boolean;
  logRunner: boolean;
  /**
   * Stands for all that came between 8.0.0 and 10.17: WICD's kubeconfig and CA bundle, csi-proxy, the ECR provider, the
   * overlay's certificates, and kubelet flags that moved into `kubelet.conf`.
   */
  wicdKubeconfig: boolean;
  /** The Nodes of Machines get the `username` annotation too. */
  machineUsername: boolean;
  /** Without it, the operator deletes a Machine whose Node has another version. */
  upgradesInPlace: boolean;
  /** The operator keeps the `windows-exporter` Endpoints. */
  endpoints: boolean;
  mirrors: boolean;
  exporterTls: boolean;
  /** The exporter logs to `C:\var\log\windows_exporter` and not to the event log. */
  exporterLog: boolean;
  kubeProxyConf: boolean;
  /** The overlay checks the API server against `bootstrap-ca.crt`. */
  bootstrapCa: boolean;
  evictionLimits: boolean;
  tarGzPayload: boolean;
  wicdCertificates: boolean;
  /** WICD's `cleanup` may remove every service described as `OpenShift managed`, its own too. */
  taggedCleanup: boolean;
  pinnedHostKeys: boolean;
}

export interface Release {
  name: ReleaseName;
  /** Which program brings up the kubelet. */
  generation: 'wicd' | 'wmcb';
  overlay: { program: string; network: string };
  /** The flags of `wmcb initialize-kubelet` besides the two that it always had. */
  wmcbFlags?: string[];
  /** Its kubelet exits on the flags that it is given, before it answers the service manager. */
  refusesFlags?: boolean;
  /** The full version, with its commit. */
  version: string;
  openshift: string;
  kubernetes: string;
  features: Features;
}

const OVERLAY = { program: 'hybrid-overlay-node', network: 'OVNKubernetesHybridOverlayNetwork' };
export const OLD_OVERLAY = { program: 'hybrid-overlay', network: 'OpenShiftNetwork' };

const NO_FEATURES: Features = {
  keyHash: false,
  exporter: false,
  docker: false,
  flannel: false,
  nodeManagerEverywhere: false,
  liftsAzureTaint: false,
  wicdOwnsNode: false,
  logRunner: false,
  wicdKubeconfig: false,
  machineUsername: false,
  upgradesInPlace: false,
  endpoints: false,
  mirrors: false,
  exporterTls: false,
  exporterLog: false,
  kubeProxyConf: false,
  bootstrapCa: false,
  evictionLimits: false,
  tarGzPayload: false,
  wicdCertificates: false,
  taggedCleanup: false,
  pinnedHostKeys: false,
};
const WMCB = { generation: 'wmcb', overlay: OVERLAY } as const;
const FROM_2 = { ...NO_FEATURES, keyHash: true, exporter: true, endpoints: true };
const FROM_5 = { ...FROM_2, machineUsername: true, nodeManagerEverywhere: true, liftsAzureTaint: true };
const FROM_8 = { ...FROM_5, upgradesInPlace: true, nodeManagerEverywhere: false, wicdOwnsNode: true, logRunner: true };
const FROM_10_17 = { ...FROM_8, wicdKubeconfig: true, mirrors: true, exporterTls: true };
const WICD = { generation: 'wicd', overlay: OVERLAY } as const;

export const releases: Record<ReleaseName, Release> = {
  '1.0': {
    ...WMCB,
    name: '1.0',
    version: '1.0.2+5d1c3b8',
    openshift: '4.6',
    kubernetes: 'v1.19.3',
    features: { ...NO_FEATURES, docker: true, flannel: true },
  },
  '2.0': {
    ...WMCB,
    name: '2.0',
    version: '2.0.4+a3f09c1',
    openshift: '4.7',
    kubernetes: 'v1.20.0',
    features: { ...FROM_2, docker: true, flannel: true },
  },
  '3.1': {
    ...WMCB,
    name: '3.1',
    version: '3.1.2+c41be07',
    openshift: '4.8',
    kubernetes: 'v1.21.1',
    wmcbFlags: ['cluster-dns', 'node-ip'],
    features: { ...FROM_2, docker: true, flannel: true },
  },
  '4.0': {
    ...WMCB,
    name: '4.0',
    version: '4.0.0+7991f6f0',
    openshift: '4.9',
    kubernetes: 'v1.22.1',
    wmcbFlags: ['cluster-dns', 'node-ip'],
    features: { ...FROM_2, docker: true, flannel: true },
  },
  '5.1': {
    ...WMCB,
    name: '5.1',
    version: '5.1.1-8d27e5a',
    openshift: '4.10',
    kubernetes: 'v1.23.5',
    wmcbFlags: ['cluster-dns', 'node-ip', 'platform-type'],
    features: { ...FROM_5, docker: true },
  },
  '6.0': {
    ...WMCB,
    name: '6.0',
    version: '6.0.0-2e8a4f1',
    openshift: '4.11',
    kubernetes: 'v1.24.0',
    wmcbFlags: ['cluster-dns', 'node-ip', 'platform-type'],
    features: FROM_5,
  },
  '7.0': {
    ...WICD,
    name: '7.0',
    version: '7.0.1-bc9473b',
    openshift: '4.12',
    kubernetes: 'v1.25.4',
    features: { ...FROM_5, upgradesInPlace: true },
  },
  '8.0': { ...WICD, name: '8.0', version: '8.0.0-e6b1a70', openshift: '4.13', kubernetes: 'v1.26.3', features: FROM_8 },
  '10.17': {
    ...WICD,
    name: '10.17',
    version: '10.17.1-4f3a9c2',
    openshift: '4.17',
    kubernetes: 'v1.30.4',
    features: FROM_10_17,
  },
  newest: {
    ...WICD,
    name: 'newest',
    version: '11.0.0-9b1e7d5',
    openshift: '5.0',
    kubernetes: 'v1.36.2',
    features: {
      ...FROM_10_17,
      liftsAzureTaint: false,
      endpoints: false,
      exporterLog: true,
      kubeProxyConf: true,
      bootstrapCa: true,
      evictionLimits: true,
      tarGzPayload: true,
      wicdCertificates: true,
      taggedCleanup: true,
      pinnedHostKeys: true,
    },
  },
};

/** The same release at another version. Every program of its payload differs in content. */
export function withVersion(release: Release, version: string): Release {
  return { ...release, version };
}
