import { basename } from 'node:path';
import { UsageError } from '../../errors.ts';
import type { Host } from '../../fleet/model/objects.ts';

/** A file for the pod's working folder, and the flag that names it there. */
export interface Carried {
  flag: string;
  path: string;
  text: string;
}

export function carriedScript(typed: string, text: string): Carried {
  if (/-----BEGIN [A-Z ]*PRIVATE KEY/.test(text))
    throw new UsageError('the script has a private key in it, and none goes into a Job', {
      hints: ['Have the script fetch the key on the host, or run it from this computer.'],
    });
  const name = basename(typed);
  return { flag: 'script', path: /^\w[\w.-]{0,99}$/.test(name) ? name : 'script.ps1', text };
}

/** Only the addresses and the users: an inventory often has passwords too. */
export function carriedInventory(hosts: readonly Host[]): Carried {
  const rows = hosts.map(
    ({ entry, address, name }) => `${entry?.address ?? address ?? name},${entry?.username ?? ''}\n`,
  );
  return { flag: 'filename', path: 'servers.csv', text: `address,username\n${rows.join('')}` };
}
