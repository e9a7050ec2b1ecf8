import * as v from 'valibot';
import type { Metadata } from '../model/objects.ts';
import { parseMetadata } from './metadata.ts';
import { listOf, parseAs, section, text, time } from './schema.ts';

/** How the operator, or an administrator in its place, tells OLM whether it may be replaced now. */
export interface OperatorCondition extends Metadata {
  /** The operator's own word: false while any of its controllers is at work or failing. */
  upgradeable?: { value: boolean; since: number };
  /** As stored, so that they can be written back. They win over the operator's own. */
  overrides: readonly { type?: string; status?: string; reason?: string }[];
}

const schema = v.object({
  spec: section({
    conditions: listOf(v.object({ type: text, status: text, lastTransitionTime: time })),
    overrides: listOf(v.looseObject({ type: text, status: text, reason: text })),
  }),
});

export function parseOperatorCondition(raw: unknown): OperatorCondition {
  const { conditions, overrides } = parseAs('OperatorCondition', schema, raw).spec;
  const own = conditions.find(({ type }) => type === 'Upgradeable');
  return {
    ...parseMetadata(raw),
    upgradeable: own && { value: own.status === 'True', since: own.lastTransitionTime ?? 0 },
    overrides,
  };
}

export const upgradeHoldReason = 'OcWindowsAtWork';

/** Whether an override is this plugin's own. */
export function isUpgradeHold({ reason }: OperatorCondition['overrides'][number]): boolean {
  return reason === upgradeHoldReason;
}
