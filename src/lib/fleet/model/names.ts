const operatorPrefix = 'windowsmachineconfig.openshift.io/';

export const operatorName = 'windows-machine-config-operator';
export const machineApiNamespace = 'openshift-machine-api';
export const clusterApiNamespace = 'openshift-cluster-api';
/** The name of WICD's Windows service, and of its service account and token Secret. */
export const wicdName = 'windows-instance-config-daemon';
export const keySecretName = 'cloud-private-key';

export const labels = {
  os: 'kubernetes.io/os',
  osId: 'node.openshift.io/os_id',
  worker: 'node-role.kubernetes.io/worker',
  machineOsId: 'machine.openshift.io/os-id',
  byoh: `${operatorPrefix}byoh`,
  upgrading: `${operatorPrefix}upgrading`,
  ignore: `${operatorPrefix}ignore`,
  allowUpgrade: `${operatorPrefix}allow-upgrade`,
  csiConfigured: `${operatorPrefix}configured-with-csi`,
} as const;

export const annotations = {
  version: `${operatorPrefix}version`,
  desiredVersion: `${operatorPrefix}desired-version`,
  keyHash: `${operatorPrefix}pub-key-hash`,
  username: `${operatorPrefix}username`,
  rebootRequired: `${operatorPrefix}reboot-required`,
  hostKey: `${operatorPrefix}ssh-host-key`,
  hostKeyType: `${operatorPrefix}ssh-host-key-type`,
  machine: 'machine.openshift.io/machine',
  clusterApiMachine: 'cluster.x-k8s.io/machine',
  clusterApiNamespace: 'cluster.x-k8s.io/cluster-namespace',
  subnet: 'k8s.ovn.org/hybrid-overlay-node-subnet',
  oldSubnet: 'k8s.ovn.org/hybrid-overlay-hostsubnet',
  gatewayMac: 'k8s.ovn.org/hybrid-overlay-distributed-router-gateway-mac',
  healthCheckPaused: 'cluster.x-k8s.io/paused',
} as const;

/** A kubelet registers with this where the cloud provider is not built into it. */
export const cloudTaint = 'node.cloudprovider.kubernetes.io/uninitialized';

/** Who wrote a saved log that does not say: one of a Windows host, and one that may be of anything. */
export const someService = 'a Windows service';
export const someProgram = 'a program';

export const userDataName = 'windows-user-data';
