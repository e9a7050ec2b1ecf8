import * as v from 'valibot';
import { PluginError } from '../errors.ts';
import { annotations } from '../fleet/names.ts';
import { parseMetadata } from '../fleet/parse/metadata.ts';
import { operatorRefusal, type PrivateKey } from '../fleet/private-key.ts';
import type { KeyFacts, RawParts } from '../fleet/snapshot.ts';
import { decryptUsername } from '../fleet/username.ts';
import { KeyMissing, parseClusterKey } from './cluster-key.ts';

export async function keyFactsOf(secret: unknown, namespace: string, nodes: readonly unknown[]): Promise<KeyFacts> {
  let key: PrivateKey;
  try {
    key = parseClusterKey(secret, namespace);
  } catch (error) {
    if (!(error instanceof PluginError)) throw error;
    const kind = error instanceof KeyMissing ? 'missing' : 'invalid';
    return { problem: { kind, message: error.message, hints: [...error.hints] }, unreadableUsernames: [] };
  }
  const unreadableUsernames: string[] = [];
  for (const node of nodes.map(parseMetadata)) {
    const username = node.annotations[annotations.username];
    if (username !== undefined && !(await decryptUsername(username, key.bytes))) unreadableUsernames.push(node.name);
  }
  const refusal = operatorRefusal(key.bytes);
  const hints = ['Store the same key again as plain PEM or OpenSSH text.'];
  const problem = refusal
    ? { kind: 'invalid' as const, message: `the operator cannot read the key in ${key.origin}: ${refusal}`, hints }
    : undefined;
  return { problem, keyHash: key.keyHash, unreadableUsernames };
}

export function userDataState(userData: unknown, keySecret: unknown, namespace: string): RawParts['userData'] {
  const { publicKeyLine } = parseClusterKey(keySecret, namespace);
  const parsed = v.safeParse(v.object({ data: v.object({ userData: v.string() }) }), userData);
  if (!parsed.success) return 'missing';
  return Buffer.from(parsed.output.data.userData, 'base64').includes(publicKeyLine) ? 'fresh' : 'stale';
}
