import { readFile, stat } from 'node:fs/promises';
import { systemReason, UsageError } from '../../errors.ts';
import { parsePrivateKey, type PrivateKey } from '../../fleet/keys/private-key.ts';
import { fromHome } from '../ssh-config/tokens.ts';

const largestFile = 1024 * 1024;

/** The key that `-i`, or another part of the command line, names. */
export async function readIdentity(typed: string, namedBy = '-i'): Promise<PrivateKey> {
  const path = fromHome(typed);
  let bytes: Buffer;
  try {
    if ((await stat(path)).size > largestFile) throw new Error('it is too large for a private key');
    bytes = await readFile(path);
  } catch (error) {
    throw new UsageError(`cannot read the key ${typed}: ${systemReason(error)}`, {
      hints: [`${namedBy} takes the path of a private key file.`],
    });
  }
  return parsePrivateKey(bytes, typed);
}
