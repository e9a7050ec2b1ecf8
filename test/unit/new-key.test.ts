import { generateKeyPairSync } from 'node:crypto';
import { expect, test } from 'vitest';
import { asClusterKey } from '../../src/lib/fleet/keys/new-key.ts';
import { operatorRefusal, parsePrivateKey } from '../../src/lib/fleet/keys/private-key.ts';
import { rotationTo } from '../../src/lib/fleet/keys/rotation.ts';
import { newPrivateKey, publicKeyLine } from '../lab/operator/keys.ts';

const read = (content: string | Buffer) => parsePrivateKey(Buffer.from(content), 'new-key');
const pem = newPrivateKey();

test.each([pem, pem.replaceAll('\n', '\r\n')])('a file that the operator reads is stored as it is: %#', (text) => {
  expect(asClusterKey(read(text)).bytes.toString()).toBe(text);
});

test.each([
  ['with a byte order mark', `\uFEFF${pem}`],
  ['as UTF-16', Buffer.from(`\uFEFF${pem}`, 'utf16le')],
  ['indented', pem.replace(/^/gm, '  ')],
  ['on one line', pem.replaceAll('\n', ' ')],
])('a key that is saved %s is stored in a form that the operator reads', (_, content) => {
  const { bytes } = asClusterKey(read(content));
  expect(operatorRefusal(bytes)).toBeUndefined();
  expect(publicKeyLine(bytes)).toBe(publicKeyLine(Buffer.from(pem)));
});

test('an RSA key needs 2048 bits', () => {
  const rsa = (modulusLength: number) =>
    read(generateKeyPairSync('rsa', { modulusLength }).privateKey.export({ type: 'pkcs1', format: 'pem' }));
  expect(() => asClusterKey(rsa(1024))).toThrow('it is an RSA key of 1024 bits');
  expect(asClusterKey(rsa(2048)).publicKeyLine).toMatch(/^ssh-rsa /);
});

test('a DSA key is refused', () => {
  expect(() => asClusterKey({ ...read(pem), publicKeyLine: 'ssh-dss AAAA' })).toThrow('it is a DSA key');
});

test("a rotation takes over an unfinished one's old keys, but never the key that it moves to", () => {
  const [a, b, c] = [pem, newPrivateKey(), newPrivateKey()].map(read);
  const halfWay = { key: b, immutable: false, rotation: rotationTo(b, { key: a, immutable: false }) };
  expect([a, b, c].map((key) => rotationTo(key, halfWay).oldKeys)).toEqual(
    [[b], [a], [a, b]].map((keys) => keys.map((key) => key.publicKeyLine)),
  );
});
