import * as v from 'valibot';
import { tryParse } from '../fleet/parse/schema.ts';
import { redact } from '../fleet/rules/redact.ts';

const objectSchema = v.looseObject({
  kind: v.string(),
  apiVersion: v.nullish(v.string(), ''),
  metadata: v.looseObject({ name: v.string(), namespace: v.nullish(v.string()) }),
});

export type SavedObject = v.InferOutput<typeof objectSchema>;

/** Undefined for what is no Kubernetes object. */
export function toObject(raw: unknown): SavedObject | undefined {
  const object = tryParse(objectSchema, raw);
  if (!object?.kind) return undefined;
  return object.apiVersion.startsWith('events.k8s.io/') ? asCoreEvent(object) : object;
}

/** The API serves each Event in two groups, with other names for its fields. */
function asCoreEvent(event: SavedObject): SavedObject {
  return {
    ...event,
    apiVersion: 'v1',
    involvedObject: event.regarding,
    message: event.note,
    source: event.deprecatedSource,
    count: event.deprecatedCount,
    firstTimestamp: event.deprecatedFirstTimestamp,
    lastTimestamp: event.deprecatedLastTimestamp,
  };
}

export function labelOf({ metadata }: SavedObject, key: string): unknown {
  return (metadata.labels as Record<string, unknown> | null | undefined)?.[key];
}

export function nodeOfPod({ spec }: SavedObject): string | undefined {
  return (spec as { nodeName?: string } | null | undefined)?.nodeName;
}

/** Visits each text field at any depth, once even where YAML's aliases repeat it. */
export function eachText(
  value: unknown,
  visit: (key: string, text: string, owner: Record<string, unknown>) => void,
  seen: Set<unknown> = new Set(),
): void {
  if (typeof value !== 'object' || value === null || seen.has(value)) return;
  seen.add(value);
  for (const [key, field] of Object.entries(value))
    if (typeof field === 'string') visit(key, field, value as Record<string, unknown>);
    else eachText(field, visit, seen);
}

/** Findings quote these, and programs put passwords in them. */
export function redactMessages(object: SavedObject): void {
  eachText(object, (key, text, owner) => {
    if (/message$/i.test(key)) owner[key] = redact(text);
  });
}
