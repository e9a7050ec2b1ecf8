import * as v from 'valibot';
import { redact } from '../rules/redact.ts';
import { listOf, parseAs, section, text } from './schema.ts';

const schema = v.object({
  status: section({ conditions: listOf(v.object({ type: text, status: text, reason: text, message: text })) }),
});

/** Why a ClusterVersion refuses to move to another minor version, or `null` if it does not. */
export function parseClusterUpgradeBar(raw: unknown): string | null {
  const { conditions } = parseAs('ClusterVersion', schema, raw).status;
  const bar = conditions.find(({ type, status }) => type === 'Upgradeable' && status === 'False');
  return bar ? redact([bar.reason, bar.message].filter(Boolean).join(': ') || 'It gives no reason') : null;
}
