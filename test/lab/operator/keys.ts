import { createHash, generateKeyPairSync } from 'node:crypto';
import * as openpgp from 'openpgp';
import sshpk from 'sshpk';

const MARKER = '<wmcoMarker>';

export function newPrivateKey(): string {
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  return privateKey.export({ type: 'sec1', format: 'pem' }).toString();
}

export function publicKeyLine(privateKey: Buffer): string {
  const key = sshpk.parsePrivateKey(privateKey.toString().replaceAll('\r', ''), 'auto').toPublic();
  return key.toString('ssh').split(' ').slice(0, 2).join(' ');
}

export function keyHash(privateKey: Buffer): string {
  return createHash('sha256').update(publicKeyLine(privateKey)).digest('hex');
}

export async function encryptUsername(user: string, privateKey: Buffer): Promise<string> {
  const armored = await openpgp.encrypt({
    message: await openpgp.createMessage({ binary: Buffer.from(user) }),
    passwords: [privateKey.toString()],
    config: { s2kIterationCountByte: 96, preferredSymmetricAlgorithm: openpgp.enums.symmetric.aes128 },
  });
  return String(armored)
    .split('\n')
    .filter((line) => line !== '' && !line.startsWith('-----'))
    .join(MARKER);
}

export function armor(annotation: string): string {
  return `-----BEGIN PGP MESSAGE-----\n\n${annotation.replaceAll(MARKER, '\n')}\n-----END PGP MESSAGE-----\n`;
}

export async function decryptUsername(annotation: string, privateKey: Buffer): Promise<string> {
  const message = await openpgp.readMessage({ armoredMessage: armor(annotation) });
  return String((await openpgp.decrypt({ message, passwords: [privateKey.toString()] })).data);
}
