import { X509Certificate } from 'node:crypto';
import { isIP } from 'node:net';
import { parse } from 'yaml';
import type { Disk } from '../../windows/disk.ts';
import type { FlagRules, Flags } from '../flags.ts';
import type { Context } from '../program.ts';

export const CLOUD_TAINT = 'node.cloudprovider.kubernetes.io/uninitialized';

export const KUBELET_FLAGS: FlagRules = {
  required: ['config', 'bootstrap-kubeconfig', 'kubeconfig', 'cert-dir'],
  optional: [
    'cloud-config',
    'cloud-provider',
    'container-runtime-endpoint',
    'hostname-override',
    'image-credential-provider-bin-dir',
    'image-credential-provider-config',
    'log-file',
    'logtostderr',
    'network-plugin',
    'register-with-taints',
    'node-ip',
    'node-labels',
    'v',
    'windows-priorityclass',
  ],
  switches: ['windows-service'],
};

export interface Settings {
  nodeName: string;
  address: string;
  labels: Record<string, string>;
  taints: object[];
  maxPods: number;
  wantsServingCertificate: boolean;
}

interface KubeletConf {
  kind?: string;
  apiVersion?: string;
  authentication?: { x509?: { clientCAFile?: string } };
  cgroupsPerQOS?: boolean;
  containerRuntimeEndpoint?: string;
  maxPods?: number;
  registerWithTaints?: object[];
  serverTLSBootstrap?: boolean;
}

export function readSettings({ computer, release }: Context, flags: Flags): Settings {
  const { disk, hostname, options } = computer;
  const conf = readConf(disk, flags.get('config'));
  const runtime = conf.containerRuntimeEndpoint ?? flags.get('container-runtime-endpoint');
  if (release.generation === 'wicd' && !runtime.startsWith('npipe://'))
    throw new Error('containerRuntimeEndpoint is no pipe');
  const [, key, value, effect] = /^(.+)=(.+):(.+)$/.exec(flags.get('register-with-taints')) ?? [];
  if (flags.has('cloud-config')) disk.require(flags.get('cloud-config'));
  if (flags.has('image-credential-provider-config')) requireCredentialProviders(disk, flags);
  const address = flags.get('node-ip') || options.address;
  if (!isIP(address)) throw new Error(`bad --node-ip "${address}": could not parse it`);

  const labels = flags.get('node-labels').split(',').filter(Boolean);
  return {
    nodeName: (
      flags.get('hostname-override') ||
      (flags.get('cloud-provider') === 'aws' ? `ip-${address.replaceAll('.', '-')}.ec2.internal` : hostname)
    ).toLowerCase(),
    address,
    labels: Object.fromEntries(labels.map((label) => label.split('=') as [string, string])),
    taints: [
      ...(conf.registerWithTaints ?? (key ? [{ key, value, effect }] : [])),
      ...(flags.get('cloud-provider') === 'external'
        ? [{ key: CLOUD_TAINT, value: 'true', effect: 'NoSchedule' }]
        : []),
    ],
    maxPods: conf.maxPods ?? 110,
    wantsServingCertificate: conf.serverTLSBootstrap === true,
  };
}

function readConf(disk: Disk, path: string): KubeletConf {
  try {
    const conf = (parse(disk.read(path)) as KubeletConf | null) ?? {};
    if (conf.kind !== 'KubeletConfiguration' || conf.apiVersion !== 'kubelet.config.k8s.io/v1beta1') {
      throw new Error('it is not a KubeletConfiguration of kubelet.config.k8s.io/v1beta1');
    }
    if (conf.cgroupsPerQOS !== false) throw new Error('cgroupsPerQOS is not supported on Windows');
    requireClientCa(disk, conf.authentication?.x509?.clientCAFile ?? '');
    return conf;
  } catch (error) {
    throw new Error(`failed to load kubelet config file ${path}: ${(error as Error).message}`, { cause: error });
  }
}

function requireClientCa(disk: Disk, path: string): void {
  try {
    new X509Certificate(disk.read(path));
  } catch (error) {
    throw new Error(`unable to load client CA file ${path}: ${(error as Error).message}`, { cause: error });
  }
}

function requireCredentialProviders(disk: Disk, flags: Flags): void {
  const config = parse(disk.read(flags.get('image-credential-provider-config'))) as { providers?: { name: string }[] };
  for (const { name } of config.providers ?? []) {
    const plugin = `${flags.get('image-credential-provider-bin-dir')}\\${name}`;
    if (!disk.exists(plugin)) throw new Error(`plugin binary executable ${plugin} did not exist`);
  }
}
