import { PluginError } from '../../errors.ts';

export interface Skew {
  /** Outside Kubernetes' policy. */
  unsupported: boolean;
  description: string;
}

/** Undefined when the two have the same minor version, or one cannot be read. */
export function kubeletSkew(kubelet: string, apiServer: string): Skew | undefined {
  const [own, cluster] = [minorOf(kubelet), minorOf(apiServer)];
  if (own === undefined || cluster === undefined || own === cluster) return undefined;
  // The third minor version came with 1.28, and only for kubelets from 1.25 on.
  const allowed = own >= 25 ? 3 : 2;
  const unsupported = own > cluster || cluster - own > allowed;
  const policy = unsupported ? `, and Kubernetes allows only the same minor version or up to ${allowed} older` : '';
  return { unsupported, description: `the kubelet is 1.${own} and the API server is 1.${cluster}${policy}` };
}

export function minorOf(version: string): number | undefined {
  const minor = /(?:^|\s)v?1\.(\d+)/.exec(version)?.[1];
  return minor === undefined ? undefined : Number(minor);
}

/** Another minor version is a warning, and one outside Kubernetes' skew policy a refusal. */
export function judgeKubelet(
  version: string,
  apiVersion: string | undefined,
): { warning?: string; refusal?: PluginError } {
  const skew = kubeletSkew(version, apiVersion ?? '');
  if (!skew) return {};
  const message = `the payload does not fit this cluster: ${skew.description} [payload/kubelet-skew]`;
  const hints = ['Nothing was stopped. Use the payload of the operator release that goes with this cluster.'];
  return skew.unsupported ? { refusal: new PluginError(message, { hints }) } : { warning: message };
}
