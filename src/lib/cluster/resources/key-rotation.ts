import { isDeepStrictEqual } from 'node:util';
import * as v from 'valibot';
import { PluginError } from '../../errors.ts';
import type { PrivateKey } from '../../fleet/keys/private-key.ts';
import { type KeySecret, parseRotation, rotationAnnotation, rotationTo } from '../../fleet/keys/rotation.ts';
import { keySecretName, machineApiNamespace, userDataName } from '../../fleet/model/names.ts';
import { parseMetadata } from '../../fleet/parse/metadata.ts';
import { listOf, parseAs, section, text } from '../../fleet/parse/schema.ts';
import type { Api } from '../client/api.ts';
import { paths } from '../client/paths.ts';
import { type Decide, type Patch, updateObject } from '../client/update.ts';
import { keyField, parseClusterKey, userDataState } from './cluster-key.ts';

const secretSchema = v.object({
  immutable: v.nullish(v.boolean(), false),
  metadata: section({
    ownerReferences: listOf(v.object({ kind: text, name: text, controller: v.nullish(v.boolean()) })),
  }),
});

export async function readKeySecret(api: Api, namespace: string): Promise<KeySecret> {
  return parseKeySecret(await api.get(paths.secrets(namespace, keySecretName)), namespace);
}

function parseKeySecret(raw: unknown, namespace: string): KeySecret {
  const key = parseClusterKey(raw, namespace);
  const { immutable, metadata } = parseAs('Secret', secretSchema, raw);
  const owner = metadata.ownerReferences.find(({ controller }) => controller);
  const stored = parseMetadata(raw).annotations[rotationAnnotation];
  const rotation = stored === undefined ? undefined : parseRotation(stored);
  if (stored !== undefined && !rotation) {
    throw new PluginError(`secret ${keySecretName} records a change of key in a form that this plugin cannot read`, {
      hints: [`Its annotation ${rotationAnnotation} may list keys that hosts still take. A newer plugin may read it.`],
    });
  }
  return { key, rotation, immutable, controller: owner && `${owner.kind} ${owner.name}` };
}

async function updateKeySecret(api: Api, namespace: string, decide: Decide<KeySecret>): Promise<void> {
  const path = paths.secrets(namespace, keySecretName);
  if (!(await updateObject(api, path, (raw) => decide(parseKeySecret(raw, namespace)))))
    throw new PluginError(`secret ${keySecretName} was deleted while this command ran`);
}

function recordOf(newKey: PrivateKey, secret: KeySecret): Patch {
  return { metadata: { annotations: { [rotationAnnotation]: JSON.stringify(rotationTo(newKey, secret)) } } };
}

export function isRecorded(newKey: PrivateKey, secret: KeySecret): boolean {
  return isDeepStrictEqual(secret.rotation, rotationTo(newKey, secret));
}

export function recordRotation(api: Api, namespace: string, newKey: PrivateKey): Promise<void> {
  return updateKeySecret(api, namespace, (secret) =>
    isRecorded(newKey, secret) ? undefined : recordOf(newKey, secret),
  );
}

/** `check` throws if the key must not change. It is called again before each try. */
export function storeKey(
  api: Api,
  namespace: string,
  newKey: PrivateKey,
  check: (secret: KeySecret) => Promise<void>,
): Promise<void> {
  return updateKeySecret(api, namespace, async (secret) => {
    // Our own write may have been stored, and its reply lost.
    if (secret.key.keyHash === newKey.keyHash) return undefined;
    await check(secret);
    return { ...recordOf(newKey, secret), data: { [keyField]: newKey.bytes.toString('base64') } };
  });
}

export function forgetRotation(api: Api, namespace: string, newKey: PrivateKey): Promise<void> {
  return updateKeySecret(api, namespace, ({ key, rotation }) => {
    requireSameKey(key, newKey);
    return rotation && { metadata: { annotations: { [rotationAnnotation]: null } } };
  });
}

export function requireSameKey(stored: PrivateKey, expected: PrivateKey): void {
  if (stored.keyHash === expected.keyHash) return;
  throw new PluginError(`something else changed the key in secret ${keySecretName} while this command ran`, {
    hints: ['If a tool such as Argo CD keeps the secret, stop it from doing so. Then run the command again.'],
  });
}

/** The operator rewrites the user data last, once it has annotated every Node. */
export async function operatorHasTakenUp(api: Api, namespace: string, newKey: PrivateKey): Promise<boolean> {
  const [userData, secret] = await Promise.all([
    api.get(paths.secrets(machineApiNamespace, userDataName)),
    api.get(paths.secrets(namespace, keySecretName)),
  ]);
  requireSameKey(parseClusterKey(secret, namespace), newKey);
  return userDataState(userData, secret, namespace) === 'fresh';
}
