export type ReleaseName = '1.0' | '4.0' | '6.0' | '10.17' | 'newest';

export type Platform = 'VSphere' | 'AWS' | 'Azure' | 'GCP' | 'Nutanix' | 'None';

export interface Features {
  keyHash: boolean;
  exporter: boolean;
  docker: boolean;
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

export const releases: Record<ReleaseName, Release> = {
  '1.0': {
    ...WMCB,
    name: '1.0',
    version: '1.0.2+5d1c3b8',
    openshift: '4.6',
    kubernetes: 'v1.19.3',
    features: { ...NO_FEATURES, docker: true },
  },
  '4.0': {
    ...WMCB,
    name: '4.0',
    version: '4.0.0+7991f6f0',
    openshift: '4.9',
    kubernetes: 'v1.22.1',
    wmcbFlags: ['cluster-dns', 'node-ip'],
    features: { ...FROM_2, docker: true },
  },
  '6.0': {
    ...WMCB,
    name: '6.0',
    version: '6.0.0-2e8a4f1',
    openshift: '4.11',
    kubernetes: 'v1.24.0',
    wmcbFlags: ['cluster-dns', 'node-ip', 'platform-type'],
    features: { ...FROM_2, machineUsername: true },
  },
  '10.17': {
    name: '10.17',
    generation: 'wicd',
    overlay: OVERLAY,
    version: '10.17.1-4f3a9c2',
    openshift: '4.17',
    kubernetes: 'v1.30.4',
    features: {
      keyHash: true,
      exporter: true,
      docker: false,
      machineUsername: true,
      upgradesInPlace: true,
      endpoints: true,
      mirrors: true,
      exporterTls: true,
      exporterLog: false,
      kubeProxyConf: false,
      bootstrapCa: false,
      evictionLimits: false,
      tarGzPayload: false,
      wicdCertificates: false,
      taggedCleanup: false,
      pinnedHostKeys: false,
    },
  },
  newest: {
    name: 'newest',
    generation: 'wicd',
    overlay: OVERLAY,
    version: '11.0.0-9b1e7d5',
    openshift: '5.0',
    kubernetes: 'v1.36.2',
    features: {
      keyHash: true,
      exporter: true,
      docker: false,
      machineUsername: true,
      upgradesInPlace: true,
      endpoints: false,
      mirrors: true,
      exporterTls: true,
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
