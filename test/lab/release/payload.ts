import { posix } from 'node:path';
import { buildExecutable } from '../programs/executable.ts';
import { containerdConf, exporterWebConfig, modelledScript, networkConfScript } from './payload-texts.ts';
import type { Platform, Release } from './releases.ts';
import { wmcbEntries } from './wmcb-payload.ts';

export interface PayloadFile {
  /** Under `/payload`, without `.tar.gz`. */
  path: string;
  /** The file's Windows path on a host. */
  target: string;
  content: Buffer;
}

export interface PayloadOptions {
  /** Goes into `generated/network-conf.ps1`. */
  serviceCidr?: string;
}

export interface Entry {
  path: string;
  folder: string;
  text?: string;
  platform?: Platform | 'no host';
}

function entries(release: Release, { serviceCidr = '172.30.0.0/16' }: PayloadOptions): Entry[] {
  if (release.generation === 'wmcb') return wmcbEntries(release);
  const { features } = release;
  const all: (Entry | false)[] = [
    { path: 'windows-instance-config-daemon.exe', folder: 'C:\\k' },
    { path: 'kube-node/kubelet.exe', folder: 'C:\\k' },
    { path: 'kube-node/kube-proxy.exe', folder: 'C:\\k' },
    features.logRunner && { path: 'kube-node/kube-log-runner.exe', folder: 'C:\\k' },
    { path: 'hybrid-overlay-node.exe', folder: 'C:\\k' },
    features.wicdKubeconfig && { path: 'csi-proxy/csi-proxy.exe', folder: 'C:\\k' },
    { path: `${features.exporterTls ? 'windows-exporter/' : ''}windows_exporter.exe`, folder: 'C:\\k' },
    features.exporterTls && {
      path: 'windows-exporter/windows-exporter-webconfig.yaml',
      folder: 'C:\\k\\tls',
      text: exporterWebConfig,
    },
    { path: 'containerd/containerd.exe', folder: 'C:\\k\\containerd' },
    { path: 'containerd/containerd-shim-runhcs-v1.exe', folder: 'C:\\k\\containerd' },
    { path: 'containerd/containerd_conf.toml', folder: 'C:\\k\\containerd', text: containerdConf },
    { path: 'cni/host-local.exe', folder: 'C:\\k\\cni' },
    { path: 'cni/win-bridge.exe', folder: 'C:\\k\\cni' },
    { path: 'cni/win-overlay.exe', folder: 'C:\\k\\cni' },
    { path: 'powershell/hns.psm1', folder: 'C:\\Temp', text: modelledScript('Talks to HNS.') },
    { path: 'powershell/gcp-get-hostname.ps1', folder: 'C:\\Temp', text: modelledScript('Prints the name on GCP.') },
    features.wicdOwnsNode && {
      path: 'powershell/windows-defender-exclusion.ps1',
      folder: 'C:\\Temp',
      text: modelledScript('Keeps Defender away from containerd.'),
    },
    { path: 'generated/network-conf.ps1', folder: 'C:\\Temp', text: networkConfScript(serviceCidr) },
    {
      path: 'azure-cloud-node-manager.exe',
      folder: 'C:\\k',
      platform: features.nodeManagerEverywhere ? undefined : 'Azure',
    },
    features.wicdKubeconfig && { path: 'ecr-credential-provider.exe', folder: 'C:\\k', platform: 'AWS' },
  ];
  return all.filter((entry) => entry !== false);
}

function toFile(release: Release, { path, folder, text }: Entry): PayloadFile {
  const content =
    text === undefined ? buildExecutable({ program: posix.basename(path, '.exe'), release }) : Buffer.from(text);
  return { path, target: `${folder}\\${posix.basename(path)}`, content };
}

/** What a host on this platform gets. */
export function payloadFiles(release: Release, platform: Platform, options: PayloadOptions = {}): PayloadFile[] {
  return entries(release, options)
    .filter((entry) => (entry.platform ?? platform) === platform)
    .map((entry) => toFile(release, entry));
}

/** What the operator's pod has: the files of every platform. */
export function imageFiles(release: Release, options: PayloadOptions): PayloadFile[] {
  return entries(release, options).map((entry) => toFile(release, entry));
}
