import * as v from 'valibot';
import { annotations, cloudTaint, labels } from '../model/names.ts';
import type { Node } from '../model/objects.ts';
import { redact } from '../rules/redact.ts';
import { parseMetadata, writerOf } from './metadata.ts';
import { quantities } from './quantity.ts';
import { addresses, listOf, parseAs, section, text, time } from './schema.ts';

const schema = v.object({
  spec: section({
    unschedulable: v.nullish(v.boolean(), false),
    providerID: text,
    taints: listOf(v.object({ key: text, value: text, effect: text, timeAdded: time })),
  }),
  status: section({
    addresses,
    allocatable: quantities,
    volumesAttached: listOf(v.unknown()),
    conditions: listOf(
      v.object({ type: v.string(), status: v.string(), reason: text, message: text, lastTransitionTime: time }),
    ),
    nodeInfo: section({ kubeletVersion: text, kernelVersion: text, osImage: text }),
  }),
});

function isHealthy(type: string, status: string): boolean {
  return status === (type === 'Ready' ? 'True' : 'False');
}

export function parseNode(raw: unknown): Node {
  const metadata = parseMetadata(raw);
  const { spec, status } = parseAs('Node', schema, raw);
  const cordon = spec.unschedulable ? writerOf(raw, 'spec', 'unschedulable') : undefined;
  const cordonedAt =
    spec.taints.find(({ key }) => key === 'node.kubernetes.io/unschedulable')?.timeAdded ?? cordon?.time;
  const since = (map: 'labels' | 'annotations', key: string): number | undefined =>
    key in metadata[map] ? (writerOf(raw, 'metadata', map, key)?.time ?? cordonedAt) : undefined;
  return {
    ...metadata,
    addresses: status.addresses,
    unschedulable: spec.unschedulable,
    cordonedBy: cordon?.manager,
    cordonedAt,
    upgradingSince: since('labels', labels.upgrading),
    rebootRequiredSince: since('annotations', annotations.rebootRequired),
    cloudTainted: spec.taints.some(({ key }) => key === cloudTaint),
    taints: spec.taints,
    allocatable: status.allocatable,
    hasAttachedVolumes: status.volumesAttached.length > 0,
    providerId: spec.providerID,
    conditions: status.conditions.map(({ type, status, reason, message, lastTransitionTime }) => ({
      type,
      status,
      reason,
      // No finding quotes a healthy condition, and searching them all for secrets would slow a large cluster down.
      message: message === undefined || isHealthy(type, status) ? undefined : redact(message),
      since: lastTransitionTime,
    })),
    ...status.nodeInfo,
  };
}
