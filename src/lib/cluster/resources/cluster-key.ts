import * as v from 'valibot';
import { PluginError, UsageError } from '../../errors.ts';
import { operatorRefusal, parsePrivateKey, type PrivateKey } from '../../fleet/keys/private-key.ts';
import { fingerprintOfLine, type HostKey, parsePublicKey } from '../../fleet/keys/public-key.ts';
import { parseRotation, rotationAnnotation } from '../../fleet/keys/rotation.ts';
import { decryptUsername } from '../../fleet/keys/username.ts';
import { hostKeysName, unpinCommand } from '../../fleet/model/host-key-pins.ts';
import { annotations, keySecretName } from '../../fleet/model/names.ts';
import type { Host, Node, Operator } from '../../fleet/model/objects.ts';
import type { KeyFacts, RawParts } from '../../fleet/model/snapshot.ts';
import { parseMetadata } from '../../fleet/parse/metadata.ts';
import { clientCommand, shellCommand } from '../../invocation.ts';
import type { Api } from '../client/api.ts';
import { paths } from '../client/paths.ts';
import { updateObject } from '../client/update.ts';

export const keyField = 'private-key.pem';

const withData = v.object({ data: v.nullish(v.record(v.string(), v.string()), {}) });

/** The key with which the operator logs in to every host. */
export async function readClusterKey(api: Api, namespace: string): Promise<PrivateKey> {
  return parseClusterKey(await api.get(paths.secrets(namespace, keySecretName)), namespace);
}

class KeyMissing extends PluginError {}

export function parseClusterKey(secret: unknown, namespace: string): PrivateKey {
  if (secret === undefined) {
    const create = ['create', 'secret', 'generic', keySecretName, '-n', namespace, `--from-file=${keyField}`];
    throw new KeyMissing(`there is no secret ${keySecretName} in namespace ${namespace}`, {
      hints: [
        'It holds the key that logs in to Windows hosts. A key that the nodes were not made with gets them replaced.',
        `Save the private key as ${keyField}, and run this in that folder: ${clientCommand(...create)}`,
      ],
    });
  }
  const { data } = v.parse(withData, secret);
  const store = `Save the private key as ${keyField}, and run this in that folder: ${shellCommand('oc', 'set', 'data', `secret/${keySecretName}`, '-n', namespace, `--from-file=${keyField}`)}`;
  const encoded = data[keyField];
  if (encoded === undefined) {
    const found = Object.keys(data).join(', ') || 'nothing';
    throw new KeyMissing(`secret ${keySecretName} has no ${keyField}: it holds ${found}`, { hints: [store] });
  }
  try {
    return parsePrivateKey(Buffer.from(encoded, 'base64'), `secret ${keySecretName}`);
  } catch (error) {
    // The cluster is at fault here, not the command line.
    throw error instanceof UsageError ? new PluginError(error.message, { hints: [...error.hints, store] }) : error;
  }
}

export interface PinnedHostKey extends HostKey {
  /** Where the operator keeps it, in words. */
  origin: string;
  /** The command that removes it. */
  forget: string;
  /** Why the pinned key may belong to an earlier host. */
  doubt?: string;
}

/** The host key that the operator insists on for this host, if it has pinned one. */
export async function readPinnedHostKey(
  api: Api,
  namespace: string,
  host: Host,
  address: string,
): Promise<PinnedHostKey | undefined> {
  const annotated = host.node?.annotations[annotations.hostKey];
  if (host.node !== undefined && annotated !== undefined) {
    const removals = [`${annotations.hostKey}-`, `${annotations.hostKeyType}-`];
    return pinned(annotated, `Node ${host.node.name}`, clientCommand('annotate', 'node', host.node.name, ...removals));
  }
  const { data } = v.parse(withData, (await api.get(paths.configMaps(namespace, hostKeysName))) ?? {});
  // The operator files a key under the address that it dials, which --address does not change.
  for (const filedUnder of [host.entry?.address, host.address, address]) {
    const [name, base64] = Object.entries(data).find(([key]) => key === filedUnder) ?? [];
    if (name === undefined || base64 === undefined) continue;
    const doubt = `The operator pins a key to the address ${name}, and the entry can outlive its host. It then keeps the operator out of a new host at that address too.`;
    return { ...pinned(base64, `ConfigMap ${hostKeysName}`, unpinCommand(namespace, name)), doubt };
  }
  return undefined;
}

/** Removes the keys that the operator has pinned to this host's addresses. */
export async function unpinAddresses(api: Api, namespace: string, host: Host): Promise<void> {
  const addresses = [host, host.entry, ...(host.duplicateEntries ?? [])].map((each) => each?.address);
  await updateObject(api, paths.configMaps(namespace, hostKeysName), (raw) => {
    const own = Object.keys(v.parse(withData, raw).data).filter((address) => addresses.includes(address));
    return own.length > 0 ? { data: Object.fromEntries(own.map((address) => [address, null])) } : undefined;
  });
}

function pinned(base64: string, origin: string, forget: string): PinnedHostKey {
  const key = parsePublicKey(Buffer.from(base64, 'base64'));
  if (key === undefined) {
    throw new PluginError(`the host key that is pinned in ${origin} is not an SSH key`, {
      hints: [`The operator cannot log in either. To remove it: ${forget}`],
    });
  }
  return { ...key, origin, forget };
}

/** The operator deletes a Machine whose Node has `version` beside another hash. The key is read afresh: it may have changed. */
export async function requireRightHash(api: Api, { contract, namespace }: Operator, node: Node): Promise<undefined> {
  const hash = node.annotations[annotations.keyHash];
  if (!contract.keyHash || hash === (await readClusterKey(api, namespace)).keyHash) return undefined;
  throw new PluginError(
    `the pub-key-hash of Node ${node.name} is no longer that of the cluster's key, so it must not get a version`,
    { hints: ['The key may have been changed while this command ran.'] },
  );
}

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
  return { problem, keyHash: key.keyHash, unreadableUsernames, rotation: rotationFactsOf(secret, key) };
}

function rotationFactsOf(secret: unknown, { publicKeyLine }: PrivateKey): KeyFacts['rotation'] {
  const note = parseMetadata(secret).annotations[rotationAnnotation];
  if (note === undefined) return undefined;
  const newKey = parseRotation(note)?.newKey;
  return { fingerprint: newKey && fingerprintOfLine(newKey), inSecret: newKey === publicKeyLine };
}

export function userDataState(userData: unknown, keySecret: unknown, namespace: string): RawParts['userData'] {
  const { publicKeyLine } = parseClusterKey(keySecret, namespace);
  const parsed = v.safeParse(v.object({ data: v.object({ userData: v.string() }) }), userData);
  if (!parsed.success) return 'missing';
  return Buffer.from(parsed.output.data.userData, 'base64').includes(publicKeyLine) ? 'fresh' : 'stale';
}
