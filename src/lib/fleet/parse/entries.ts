import * as v from 'valibot';
import type { Entry } from '../model.ts';
import { parseMetadata, writerOf } from './metadata.ts';
import { parseAs, textMap } from './schema.ts';

export const instancesName = 'windows-instances';

const schema = v.object({ data: textMap });

/** Reads the `windows-instances` ConfigMap. An absent one has no entries. */
export function parseEntries(raw: unknown): Entry[] {
  if (raw === undefined) return [];
  const changedAt = writerOf(raw, 'data')?.time ?? parseMetadata(raw).createdAt;
  return Object.entries(parseAs('ConfigMap', schema, raw).data).map(([address, value]) => ({
    address,
    value,
    username: /^username=(.*)$/s.exec(value)?.[1],
    changedAt,
  }));
}
