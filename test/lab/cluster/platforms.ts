import { randomBytes, randomUUID } from 'node:crypto';
import type { Address } from '../api/objects.ts';
import { DOMAIN } from '../control-plane/index.ts';

export const CLUSTER_ID = 'lab-x7k2p';

export type LabPlatform = 'VSphere' | 'AWS' | 'Azure';

export interface PlatformFacts {
  user: string;
  vxlanPort?: number;
  /** Whether the workers' kubelet unit has `--cloud-config`. */
  cloudConfig: boolean;
  /** Whether the operator gives a host its Machine's name. */
  renamesHosts: boolean;
  /** Infrastructure's `status.platformStatus`, without its `type`. */
  status: object;
  firstHostname(machine: string): string;
  nodeName(machine: string, address: string): string;
  providerId(machine: string): string;
  providerSpec(image: string): object;
}

const machineApi = 'machine.openshift.io/v1beta1';

export const platforms: Record<LabPlatform, PlatformFacts> = {
  VSphere: {
    user: 'Administrator',
    vxlanPort: 9898,
    cloudConfig: false,
    renamesHosts: true,
    status: { vsphere: {} },
    firstHostname: () => 'WIN-TEMPLATE',
    nodeName: (machine) => machine,
    providerId: () => `vsphere://${randomUUID()}`,
    providerSpec: (image) => ({
      apiVersion: machineApi,
      kind: 'VSphereMachineProviderSpec',
      template: image,
      numCPUs: 4,
      memoryMiB: 16384,
      diskGiB: 128,
      network: { devices: [{ networkName: 'VM Network' }] },
      workspace: { server: `vcenter.${DOMAIN}`, datacenter: 'dc1', datastore: 'ds1', folder: `/dc1/vm/${CLUSTER_ID}` },
      credentialsSecret: { name: 'vsphere-cloud-credentials' },
    }),
  },
  AWS: {
    user: 'Administrator',
    cloudConfig: false,
    renamesHosts: false,
    status: { aws: { region: 'us-east-1' } },
    firstHostname: () => `EC2AMAZ-${randomBytes(3).toString('hex').toUpperCase()}`,
    nodeName: (_, address) => `ip-${address.replaceAll('.', '-')}.ec2.internal`,
    providerId: () => `aws:///us-east-1a/i-0${randomBytes(8).toString('hex')}`,
    providerSpec: (image) => ({
      apiVersion: machineApi,
      kind: 'AWSMachineProviderConfig',
      ami: { filters: [{ name: 'name', values: [image] }] },
      instanceType: 'm5a.large',
      placement: { region: 'us-east-1', availabilityZone: 'us-east-1a' },
      iamInstanceProfile: { id: `${CLUSTER_ID}-worker-profile` },
      subnet: { filters: [{ name: 'tag:Name', values: [`${CLUSTER_ID}-private-us-east-1a`] }] },
      credentialsSecret: { name: 'aws-cloud-credentials' },
    }),
  },
  Azure: {
    user: 'capi',
    cloudConfig: true,
    renamesHosts: false,
    status: { azure: { cloudName: 'AzurePublicCloud', resourceGroupName: `${CLUSTER_ID}-rg` } },
    firstHostname: (machine) => machine,
    nodeName: (machine) => machine,
    providerId: (machine) =>
      `azure:///subscriptions/lab/resourceGroups/${CLUSTER_ID}-rg/providers/Microsoft.Compute/virtualMachines/${machine}`,
    providerSpec: (image) => ({
      apiVersion: machineApi,
      kind: 'AzureMachineProviderSpec',
      image: { resourceID: `/resourceGroups/${CLUSTER_ID}-rg/providers/Microsoft.Compute/images/${image}` },
      location: 'centralus',
      vmSize: 'Standard_D2s_v3',
      resourceGroup: `${CLUSTER_ID}-rg`,
      vnet: `${CLUSTER_ID}-vnet`,
      subnet: `${CLUSTER_ID}-worker-subnet`,
      credentialsSecret: { name: 'azure-cloud-credentials', namespace: 'openshift-machine-api' },
    }),
  },
};

export function machineAddresses(platform: LabPlatform, machine: string, address: string): Address[] {
  const name = platforms[platform].nodeName(machine, address);
  return [
    { type: 'InternalIP', address },
    { type: 'InternalDNS', address: name },
    ...(platform === 'VSphere' ? [] : [{ type: 'Hostname', address: name }]),
  ];
}
