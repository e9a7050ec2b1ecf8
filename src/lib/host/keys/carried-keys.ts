import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as v from 'valibot';
import type { Context } from '../../cluster/context.ts';
import { readPinnedHostKey } from '../../cluster/resources/cluster-key.ts';
import { PluginError } from '../../errors.ts';
import type { Host } from '../../fleet/model/objects.ts';
import { tryParseJson } from '../../fleet/parse/schema.ts';
import { SshConfig } from '../ssh-config/index.ts';
import { identityOf, ownerOf, RememberedKeys } from './remembered-keys.ts';
import { userKnownKeys } from './user-known-hosts.ts';

const acceptedPath = '.ssh/accepted.json';

/** The API server has another address inside the cluster, so a key goes by its owner, and not by its identity. */
const acceptedSchema = v.object({
  version: v.literal(1),
  keys: v.array(
    v.object({ machineUid: v.optional(v.string()), address: v.string(), type: v.string(), base64: v.string() }),
  ),
});

export interface CarriedKeys {
  /** By their paths in a home folder. */
  files: Record<string, string>;
  /** The chosen hosts for which there is no key, here or in the cluster. */
  unknown: Host[];
}

/** The host keys that this computer trusts, for another to trust in the same way. `others` may be asked for a file. */
export async function packHostKeys(
  { api, dataDir, terminal }: Context,
  namespace: string,
  { chosen, others }: { chosen: readonly Host[]; others: readonly Host[] },
  flags: { address?: string; forgetHostKey?: boolean },
): Promise<CarriedKeys> {
  const remembered = new RememberedKeys(dataDir);
  const sshConfig = new SshConfig(undefined, (text) => terminal.warn(text));
  const keys: v.InferOutput<typeof acceptedSchema>['keys'] = [];
  const lines = new Set<string>();
  const unknown: Host[] = [];
  for (const host of [...chosen, ...others]) {
    const isChosen = chosen.includes(host);
    const { address = host.address, forgetHostKey } = isChosen ? flags : {};
    if (address === undefined) continue;
    const owner = ownerOf(host, address);
    const accepted = forgetHostKey ? undefined : await remembered.read(identityOf(api.server, owner));
    const { knownHostsFiles, knownAs } = await sshConfig.settingsFor(address);
    const listed = await userKnownKeys(knownHostsFiles, [knownAs, address]);
    if (accepted) keys.push({ ...owner, ...accepted });
    for (const { revoked, type, base64 } of listed)
      lines.add(`${revoked ? '@revoked ' : ''}${address} ${type} ${base64}\n`);
    const isKnown = accepted !== undefined || listed.some(({ revoked }) => !revoked);
    if (isChosen && !isKnown && !(await readPinnedHostKey(api, namespace, host, address))) unknown.push(host);
  }
  const accepted = `${JSON.stringify({ version: 1, keys }, undefined, 2)}\n`;
  return { files: { [acceptedPath]: accepted, '.ssh/known_hosts': [...lines].join('') }, unknown };
}

/** Remembers the accepted keys that were carried to `home`. Its known_hosts is read where it is. */
export async function unpackHostKeys({ api, dataDir }: Context, home: string): Promise<void> {
  const path = join(home, acceptedPath);
  const carried = tryParseJson(acceptedSchema, await readFile(path, 'utf8').catch(() => undefined));
  if (!carried)
    throw new PluginError(`cannot read the host keys in ${path}`, {
      hints: ['Print the Job again, with the release of the plugin that its image has.'],
    });
  const remembered = new RememberedKeys(dataDir);
  for (const key of carried.keys) await remembered.write(identityOf(api.server, key), key);
}
