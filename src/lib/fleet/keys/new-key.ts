import { UsageError } from '../../errors.ts';
import { ByteReader } from './byte-reader.ts';
import { operatorRefusal, type PrivateKey } from './private-key.ts';
import { splitKeyLine } from './public-key.ts';

const leastRsaBits = 2048;

/** A key as it is to be stored in the Secret. The file's bytes are kept, unless the operator could not read them. */
export function asClusterKey(key: PrivateKey): PrivateKey {
  const weakness = weaknessOf(key);
  if (weakness) {
    throw new UsageError(`cannot use the key in ${key.origin}: ${weakness}`, {
      hints: ['To make another, with no passphrase: ssh-keygen -t ecdsa -f KEY'],
    });
  }
  return operatorRefusal(key.bytes) === undefined ? key : { ...key, bytes: Buffer.from(key.openSsh) };
}

function weaknessOf({ publicKeyLine }: PrivateKey): string | undefined {
  const { type, base64 } = splitKeyLine(publicKeyLine);
  if (type === 'ssh-dss') return 'it is a DSA key, which OpenSSH no longer accepts';
  if (type !== 'ssh-rsa') return undefined;
  const wire = new ByteReader(Buffer.from(base64, 'base64'));
  const [, , modulus] = [wire.field(), wire.field(), wire.field()];
  const bits = BigInt(`0x${modulus.toString('hex')}`).toString(2).length;
  return bits < leastRsaBits ? `it is an RSA key of ${bits} bits, and ${leastRsaBits} is the least` : undefined;
}
