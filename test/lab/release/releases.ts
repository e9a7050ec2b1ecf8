export type ReleaseName = '10.17' | 'newest';

export type Platform = 'VSphere' | 'AWS' | 'Azure' | 'GCP' | 'Nutanix' | 'None';

export interface Features {
  keyHash: boolean;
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
  generation: 'wicd';
  /** The full version, with its commit. */
  version: string;
  openshift: string;
  kubernetes: string;
  features: Features;
}

export const releases: Record<ReleaseName, Release> = {
  '10.17': {
    name: '10.17',
    generation: 'wicd',
    version: '10.17.1-4f3a9c2',
    openshift: '4.17',
    kubernetes: 'v1.30.4',
    features: {
keyHash: true, machineUsername: true, upgradesInPlace: true, endpoints: true,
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
    version: '11.0.0-9b1e7d5',
    openshift: '5.0',
    kubernetes: 'v1.36.2',
    features: {
keyHash: true, machineUsername: true, upgradesInPlace: true, endpoints: false,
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
