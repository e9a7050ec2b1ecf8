import { wicdName } from './names.ts';

/** Where files wait to be put in place. `payload/lib/work-folder.ps1` has the same path. */
export const stagedFolder = 'C:\\k\\oc-windows\\staged';
export const caBundlePath = 'C:\\k\\ca-bundle.crt';
export const cniStateFolder = 'C:\\var\\lib\\cni';
export const overlayNetworks = ['BaseOVNKubernetesHybridOverlayNetwork', 'OVNKubernetesHybridOverlayNetwork'];

const logFolders: Readonly<Record<string, string>> = { [wicdName]: 'wicd', 'hybrid-overlay-node': 'hybrid-overlay' };

export function logFolder(service: string): string {
  return `C:\\var\\log\\${logFolders[service] ?? service}`;
}

export function fileName(path: string): string {
  return path.slice(path.lastIndexOf('\\') + 1);
}
