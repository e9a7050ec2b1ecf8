import { createHash } from 'node:crypto';
import { ByteReader } from './byte-reader.ts';

export interface HostKey {
  type: string;
  /** Of the key's wire form, as in known_hosts and the operator's annotation. */
  base64: string;
}

/** Gives undefined unless `wire` is a key's type followed by its fields. */
export function parsePublicKey(wire: Buffer): HostKey | undefined {
  try {
    const reader = new ByteReader(wire);
    const type = reader.field().toString('latin1');
    return /^[\w.@-]+$/.test(type) && reader.field().length > 0 ? { type, base64: wire.toString('base64') } : undefined;
  } catch {
    return undefined;
  }
}

/** As `ssh-keygen -l` prints it. */
export function fingerprint({ base64 }: HostKey): string {
  return `SHA256:${createHash('sha256').update(base64, 'base64').digest('base64').replace(/=+$/, '')}`;
}

/** Of `<type> <base64>`. */
export function splitKeyLine(line: string): HostKey {
  const [type = '', base64 = ''] = line.split(' ');
  return { type, base64 };
}

export function fingerprintOfLine(line: string): string {
  return fingerprint(splitKeyLine(line));
}
