import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import * as v from 'valibot';
import { writeAtomically } from '../../atomic-write.ts';
import { PluginError } from '../../errors.ts';
import type { HostKey } from '../../fleet/keys/public-key.ts';
import type { Host } from '../../fleet/model/objects.ts';

const recordSchema = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ version: v.literal(1), type: v.string(), base64: v.string() }),
);

interface KeyOwner {
  machineUid?: string;
  address: string;
}

export function ownerOf({ machine, entry }: Host, address: string): KeyOwner {
  return { machineUid: machine?.uid, address: entry?.address ?? address };
}

/** What a host's key is remembered for. `server` is the API server's address. */
export function identityOf(server: string, { machineUid, address }: KeyOwner): string {
  return machineUid === undefined ? `cluster ${server} ${address}` : `machine ${machineUid}`;
}

/** The host keys that the user has accepted: a file each, so that runs side by side cannot lose one. */
export class RememberedKeys {
  readonly #folder: string;

  constructor(dataDir: string) {
    this.#folder = join(dataDir, 'known-hosts', 'v1');
  }

  async read(identity: string): Promise<HostKey | undefined> {
    const text = await readFile(this.#pathOf(identity), 'utf8').catch(() => undefined);
    if (text === undefined) return undefined;
    const record = v.safeParse(recordSchema, text);
    if (record.success) return { type: record.output.type, base64: record.output.base64 };
    throw new PluginError(`the remembered host key in ${this.#pathOf(identity)} is damaged`, {
      hints: ['To treat the host as new, add --forget-host-key.'],
    });
  }

  write(identity: string, { type, base64 }: HostKey): Promise<void> {
    const text = `${JSON.stringify({ version: 1, identity, type, base64 }, undefined, 2)}\n`;
    return writeAtomically(this.#pathOf(identity), Buffer.from(text));
  }

  #pathOf(identity: string): string {
    return join(this.#folder, `${createHash('sha256').update(identity).digest('hex').slice(0, 32)}.json`);
  }
}
