import parseDuration from 'parse-duration';
import * as v from 'valibot';
import type { HealthCheck } from '../model.ts';
import { annotations } from '../names.ts';
import { parseMetadata } from './metadata.ts';
import { listOf, parseAs, section, text, textMap } from './schema.ts';

const schema = v.object({
  spec: section({
    selector: section({
      matchLabels: textMap,
      matchExpressions: listOf(
        v.object({
          key: v.string(),
          operator: v.picklist(['In', 'NotIn', 'Exists', 'DoesNotExist']),
          values: listOf(v.string()),
        }),
      ),
    }),
    unhealthyConditions: listOf(v.object({ type: text, status: text, timeout: text })),
    nodeStartupTimeout: v.nullish(v.string(), '10m'),
    maxUnhealthy: v.nullish(v.union([v.string(), v.number()]), '100%'),
  }),
});

export function parseHealthCheck(raw: unknown): HealthCheck {
  const metadata = parseMetadata(raw);
  const { spec } = parseAs('MachineHealthCheck', schema, raw);
  return {
    ...metadata,
    selector: [
      ...Object.entries(spec.selector.matchLabels).map(([key, value]) => ({
        key,
        operator: 'In' as const,
        values: [value],
      })),
      ...spec.selector.matchExpressions,
    ],
    unhealthyConditions: spec.unhealthyConditions.map(({ type = '', status = '', timeout }) => ({
      type,
      status,
      timeout: parseDuration(timeout) ?? 0,
    })),
    nodeStartupTimeout: parseDuration(spec.nodeStartupTimeout) ?? 0,
    maxUnhealthy: String(spec.maxUnhealthy),
    paused: annotations.healthCheckPaused in metadata.annotations,
  };
}
