import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import type { Secret } from '../lab/api/objects.ts';
import { paths } from '../lab/api/paths.ts';
import type { Lab } from '../lab/index.ts';
import { decryptUsername, keyHash, publicKeyLine } from '../lab/operator/keys.ts';
import { KEY_FIELD, KEY_HASH, KEY_SECRET, USERNAME } from '../lab/operator/names.ts';

export const ROTATE = 'rotate-key new-key --replace-machines --template-has-key';

export const newKeyOf = (lab: Lab) => readFileSync(join(lab.laptop.home, 'new-key'));
export const secretPath = (lab: Lab) => paths.secrets(lab.settings.namespace, KEY_SECRET);

export async function storedKey(lab: Lab) {
  return Buffer.from((await lab.api.read<Secret>(secretPath(lab))).data![KEY_FIELD], 'base64');
}

export async function hasRotationNote(lab: Lab) {
  return 'oc-windows/key-rotation' in ((await lab.api.read(secretPath(lab))).metadata.annotations ?? {});
}

export const takes = (lab: Lab, name: string, key: Buffer) =>
  lab.host(name).accepts(lab.host(name).user, publicKeyLine(key));

/** What holds wherever a rotation is cut off. In the scenario new-key, the plan names only win-b. */
export async function expectNobodyLockedOut(lab: Lab, hosts = ['win-a']) {
  const key = await storedKey(lab);
  expect(hosts.filter((name) => !takes(lab, name, key))).toEqual([]);
  expect(lab.losses.toSorted()).toEqual(key.equals(lab.settings.privateKey) ? [] : ['machine/win-b', 'node/win-b']);
}

export async function expectRotated(lab: Lab, hosts = ['win-a'], key = newKeyOf(lab)) {
  await lab.settle();
  const stored = await storedKey(lab);
  expect(keyHash(stored)).toBe(keyHash(key));
  await expectNobodyLockedOut(lab, hosts);
  for (const name of hosts) {
    const { annotations = {} } = (await lab.node(name))!.metadata;
    expect(takes(lab, name, lab.settings.privateKey)).toBe(false);
    expect(annotations[KEY_HASH]).toBe(keyHash(key));
    expect(await decryptUsername(annotations[USERNAME], stored)).toBe(lab.host(name).user);
  }
  expect((await lab.api.read(secretPath(lab))).metadata.annotations).toBeUndefined();
  expect(await lab.api.list(paths.leases(lab.settings.namespace))).toEqual([]);
  expect(await lab.operator.visitAll()).toEqual([]);
}
