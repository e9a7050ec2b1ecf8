import * as v from 'valibot';
import { keySecretName } from '../model/names.ts';
import type { Host } from '../model/objects.ts';
import { tryParseJson } from '../parse/schema.ts';
import type { PrivateKey } from './private-key.ts';

/** On the key's Secret, from before the first host is changed until the last has lost the old key. */
export const rotationAnnotation = 'oc-windows/key-rotation';

/** The Secret takes a host's place in a run, so that it has a Lease, and only one run at a time changes the key. */
export const keyHolder: Host = { name: keySecretName, source: 'unmanaged' };

const publicKeyLine = v.pipe(v.string(), v.regex(/^[\w.@-]+ [A-Za-z\d+/]+=*$/));

const rotationSchema = v.object({
  version: v.literal(1),
  newKey: publicKeyLine,
  /** They have been in the Secret, and hosts may still take them. */
  oldKeys: v.array(publicKeyLine),
});

/** Public keys only. */
export type Rotation = v.InferOutput<typeof rotationSchema>;

export interface KeySecret {
  key: PrivateKey;
  rotation?: Rotation;
  immutable: boolean;
  /** What writes it from another source, such as `ExternalSecret keys`. */
  controller?: string;
}

export function parseRotation(text: string): Rotation | undefined {
  return tryParseJson(rotationSchema, text);
}

/** The record of a move to `newKey`. It takes over the old keys of a rotation that was not finished. */
export function rotationTo(newKey: PrivateKey, { key, rotation }: KeySecret): Rotation {
  const known = new Set([...(rotation?.oldKeys ?? []), key.publicKeyLine]);
  known.delete(newKey.publicKeyLine);
  return { version: 1, newKey: newKey.publicKeyLine, oldKeys: [...known] };
}
