import { PluginError } from '../../errors.ts';
import { clientCommand, pluginCommand } from '../../invocation.ts';
import type { PayloadFile } from '../../payload/payload.ts';
import type { Operator, Platform } from '../model.ts';
import { operatorName, wicdName } from '../names.ts';
import type { PlacedPayloadFile } from '../wanted-files.ts';
import { folders } from './places.ts';
import { isUsed } from './service-command.ts';

/** The operator writes this for its cluster when it starts, so it is in the running pod and not in the image. */
export const networkScriptPath = 'generated/network-conf.ps1';

interface Placement {
  /** Where a payload may have the file, the newest release's path first. */
  paths: readonly [string, ...string[]];
  folder: string;
  /** None for a file that is run or read afresh at each use. */
  services?: readonly string[];
  heldByPods?: boolean;
  /** Which hosts get it. All of them, by default. */
  goesTo?: (platform: Platform | undefined, operator: Operator) => boolean;
  /** Whether a payload without it is incomplete. It is, by default. */
  required?: (operator: Operator) => boolean;
}

export function usesExporterTls(operator: Operator): boolean {
  return isUsed(operator, 'windows-exporter-webconfig.yaml', 'exporterTls');
}

const placements: readonly Placement[] = [
  { paths: [`${wicdName}.exe`], folder: folders.k, services: [wicdName] },
  { paths: ['kube-node/kubelet.exe'], folder: folders.k, services: ['kubelet'] },
  { paths: ['kube-node/kube-proxy.exe'], folder: folders.k, services: ['kube-proxy'] },
  {
    paths: ['kube-node/kube-log-runner.exe'],
    folder: folders.k,
    services: ['kubelet', 'kube-proxy'],
    required: (operator) => isUsed(operator, 'kube-log-runner.exe', 'logRunner'),
  },
  { paths: ['hybrid-overlay-node.exe'], folder: folders.k, services: ['hybrid-overlay-node'] },
  {
    paths: ['csi-proxy/csi-proxy.exe'],
    folder: folders.k,
    services: ['csi-proxy'],
    required: (operator) => isUsed(operator, 'csi-proxy.exe', 'csiProxy'),
  },
  {
    paths: ['windows-exporter/windows_exporter.exe', 'windows_exporter.exe'],
    folder: folders.k,
    services: ['windows_exporter'],
  },
  { paths: ['windows-exporter/windows-exporter-webconfig.yaml'], folder: folders.tls, required: usesExporterTls },
  { paths: ['containerd/containerd.exe'], folder: folders.containerd, services: ['containerd'] },
  { paths: ['containerd/containerd_conf.toml'], folder: folders.containerd, services: ['containerd'] },
  {
    paths: ['containerd/containerd-shim-runhcs-v1.exe'],
    folder: folders.containerd,
    services: ['containerd'],
    heldByPods: true,
  },
  { paths: ['cni/host-local.exe'], folder: folders.cni },
  { paths: ['cni/win-bridge.exe'], folder: folders.cni },
  { paths: ['cni/win-overlay.exe'], folder: folders.cni },
  { paths: ['powershell/hns.psm1'], folder: folders.temp },
  { paths: ['powershell/gcp-get-hostname.ps1'], folder: folders.temp },
  { paths: ['powershell/windows-defender-exclusion.ps1'], folder: folders.temp },
  { paths: [networkScriptPath], folder: folders.temp },
  {
    paths: ['azure-cloud-node-manager.exe'],
    folder: folders.k,
    services: ['cloud-node-manager'],
    goesTo: (platform, { contract }) => platform === 'Azure' || contract.azureManagerEverywhere,
  },
  {
    paths: ['ecr-credential-provider.exe'],
    folder: folders.k,
    goesTo: (platform) => platform === 'AWS',
    required: (operator) => isUsed(operator, '--image-credential-provider-config', 'ecrProvider'),
  },
];

/** Every path at which some release's payload has a file for the host. */
export const knownPayloadPaths: readonly string[] = placements.flatMap(({ paths }) => paths);

/** The file's place on the hosts that get it. */
export function targetOf(path: string): string | undefined {
  const placement = placements.find(({ paths }) => paths.includes(path));
  return placement && targetIn(placement, path);
}

function targetIn({ folder }: Placement, path: string): string {
  return `${folder}\\${path.replace(/.*\//, '')}`;
}

export interface PayloadContents {
  origin: string;
  files: readonly PayloadFile[];
}

/** Gives each file of the payload its place, and refuses an incomplete one. With no platform, those that all hosts get. */
export function placePayload(operator: Operator, payload: PayloadContents, platform?: Platform): PlacedPayloadFile[] {
  const placed: PlacedPayloadFile[] = [];
  const missing: Placement[] = [];
  for (const placement of placements.filter(({ goesTo }) => goesTo?.(platform, operator) ?? true)) {
    const { paths, services = [], heldByPods = false } = placement;
    const [file] = paths.flatMap((path) => payload.files.filter((found) => found.path === path && found.size > 0));
    if (file) placed.push({ ...file, kind: 'payload', target: targetIn(placement, file.path), services, heldByPods });
    else if (placement.required?.(operator) ?? true) missing.push(placement);
  }
  if (missing.length > 0) throw incomplete(operator, payload.origin, missing);
  return placed;
}

function incomplete({ namespace }: Operator, origin: string, missing: readonly Placement[]): PluginError {
  const names = missing.map(({ paths }) => paths.join(' or '));
  const hints = [];
  if (names.some((name) => name !== networkScriptPath)) {
    hints.push(
      'Each was looked for as it is and with .tar.gz added. An empty file counts as missing.',
      `To get a whole copy from the operator: ${pluginCommand('payload', 'fetch', '--to', 'DIR')}`,
    );
  }
  if (names.includes(networkScriptPath)) {
    hints.push(
      `The operator writes ${networkScriptPath} for its own cluster when it starts, and no copy made for this cluster is here.`,
      `It can be read once the operator runs: ${clientCommand('get', 'deployment', operatorName, '-n', namespace)}`,
    );
  }
  return new PluginError(`the payload from ${origin} is incomplete: it lacks ${names.join(', ')}`, { hints });
}
