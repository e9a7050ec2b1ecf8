import { type Node, type Secret, toBase64 } from '../api/objects.ts';
import { MACHINE_NAMESPACE, paths } from '../api/paths.ts';
import { encryptUsername, keyHash, publicKeyLine } from './keys.ts';
import { BYOH, INSTANCES, KEY_HASH, OS_ID, USER_DATA, USERNAME } from './names.ts';
import { mark, privateKey, type Run } from './run.ts';

/** A changed key or an edited secret empties the hash of every Machine's Node, so that all are replaced. */
export async function reconcileUserData(run: Run): Promise<void> {
  const key = await privateKey(run);
  const data = {
    userData: toBase64(`<powershell>\nAdd-Content $authorizedKeys '${publicKeyLine(key)}'\n</powershell>\n`),
  };
  const secret = await run.api.get<Secret>(paths.secrets(MACHINE_NAMESPACE, USER_DATA));
  if (!secret)
    return void (await run.api.create(paths.secrets(MACHINE_NAMESPACE), { metadata: { name: USER_DATA }, data }));
  if (secret.data?.userData === data.userData) return;
  const entries = run.cluster.seen.configMaps.get(INSTANCES)?.data ?? {};
  for (const { metadata, status } of await run.api.list<Node>(`${paths.nodes()}?labelSelector=${OS_ID}%3DWindows`)) {
    const user = status.addresses?.map(({ address }) => entries[address]?.replace('username=', '')).find(Boolean);
    const renewed = metadata.labels?.[BYOH] &&
      user && { [KEY_HASH]: keyHash(key), [USERNAME]: await encryptUsername(user, key) };
    await mark(run, metadata.name, { annotations: renewed || { [KEY_HASH]: '' } });
  }
  await run.api.patch(paths.secrets(MACHINE_NAMESPACE, USER_DATA), { data });
}
