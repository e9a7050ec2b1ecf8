import * as v from 'valibot';
import { changing, type Remote, runScript } from './script.ts';

/** A file in which sshd may look for the user's keys, and those of the keys asked about that it has. */
export interface KeyFile {
  path: string;
  keys: readonly string[];
}

const reply = v.object({ files: v.array(v.object({ path: v.string(), keys: v.array(v.string()) })) });

/** Here, a key is a public one, as `<type> <base64>`. */
export async function findKeys(remote: Remote, keys: readonly string[]): Promise<KeyFile[]> {
  const script = { name: 'read-keys', reply, timeoutMs: 120_000, changesHost: false };
  return (await runScript(remote, script, { keys })).files;
}

/** Adds `key` to each file that has `beside`. */
export async function addKey(remote: Remote, key: string, beside: string): Promise<void> {
  await runScript(remote, { ...changing, name: 'change-keys' }, { key, beside });
}

/** The host refuses unless it has `staying`. */
export async function removeKeys(remote: Remote, keys: readonly string[], staying: string): Promise<void> {
  await runScript(remote, { ...changing, name: 'change-keys' }, { key: staying, remove: keys });
}
