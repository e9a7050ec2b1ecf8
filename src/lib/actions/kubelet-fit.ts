import { PluginError } from '../errors.ts';
import { kubeletSkew } from '../fleet/kubelet-skew.ts';
import type { Snapshot } from '../fleet/snapshot.ts';

/** Another minor version is a warning, and one outside Kubernetes' skew policy a refusal. */
export function judgeKubelet(version: string, { parts }: Snapshot): { warning?: string; refusal?: PluginError } {
  const skew = kubeletSkew(version, parts.apiVersion?.value ?? '');
  if (!skew) return {};
  const message = `the payload does not fit this cluster: ${skew.description} [payload/kubelet-skew]`;
  const hints = ['Nothing was stopped. Use the payload of the operator release that goes with this cluster.'];
  return skew.unsupported ? { refusal: new PluginError(message, { hints }) } : { warning: message };
}
