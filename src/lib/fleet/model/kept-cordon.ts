import * as v from 'valibot';
import { tryParseJson } from '../parse/schema.ts';
import type { Node } from './objects.ts';

export const keptCordonAnnotation = 'oc-windows/maintenance';

const schema = v.object({ version: v.literal(1), reason: v.string() });

export function keptCordonRecord(reason: string): string {
  return JSON.stringify({ version: 1, reason });
}

/** Why `maintain` has left the Node cordoned. Undefined once someone has lifted that cordon, even if they have set another. */
export function whyKeptCordoned({ unschedulable, cordonedBy, annotations }: Node): string | undefined {
  const isOurs = unschedulable && (cordonedBy ?? 'oc-windows') === 'oc-windows';
  return isOurs ? tryParseJson(schema, annotations[keptCordonAnnotation])?.reason : undefined;
}
