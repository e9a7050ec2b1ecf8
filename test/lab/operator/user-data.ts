import { addressesOf, type Node, type Secret, type Strings, toBase64 } from '../api/objects.ts';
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
  for (const node of await run.api.list<Node>(`${paths.nodes()}?labelSelector=${OS_ID}%3DWindows`)) {
    const { name, labels = {}, annotations = {} } = node.metadata;
    if (!(BYOH in labels)) await mark(run, name, { annotations: { [KEY_HASH]: '' } });
    else if (annotations[KEY_HASH] !== keyHash(key)) {
      const username = await encryptUsername(userIn(entries, node), key);
      await mark(run, name, { annotations: { [KEY_HASH]: keyHash(key), [USERNAME]: username } });
    }
  }
  await run.api.patch(paths.secrets(MACHINE_NAMESPACE, USER_DATA), { data });
}

/** No name is resolved here. The error leaves the later Nodes, and the user data, as they were. */
function userIn(entries: Strings, node: Node): string {
  const value = addressesOf(node)
    .map((address) => entries[address])
    .find(Boolean);
  if (value !== undefined) return value.replace('username=', '');
  throw new Error(
    `unable to retrieve expected username annotation: unable to find instance associated with node ${node.metadata.name}`,
  );
}
