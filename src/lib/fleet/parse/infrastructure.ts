import * as v from 'valibot';
import type { Infrastructure } from '../model.ts';
import { parseAs, section, text } from './schema.ts';

const schema = v.object({
  status: section({ platformStatus: section({ type: text }), platform: text, apiServerInternalURI: text }),
});

export function parseInfrastructure(raw: unknown): Infrastructure {
  const { status } = parseAs('Infrastructure', schema, raw);
  return {
    platform: status.platformStatus.type ?? status.platform ?? 'None',
    internalApiUrl: status.apiServerInternalURI ?? '',
  };
}
