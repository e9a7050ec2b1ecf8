import parseDuration from 'parse-duration';
import * as v from 'valibot';
import type { HealthCheck } from '../model.ts';
import { annotations } from '../names.ts';
import { parseMetadata } from './metadata.ts';
import { labelSelector, listOf, parseAs, section, text } from './schema.ts';

const schema = v.object({
  spec: section({
    selector: labelSelector,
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
    selector: spec.selector,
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
