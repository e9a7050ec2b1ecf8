import { KeyObject, webcrypto } from 'node:crypto';
import { isIP } from 'node:net';
import * as x509 from '@peculiar/x509';

x509.cryptoProvider.set(webcrypto as Crypto);

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const YEAR_SECONDS = 365 * 24 * 3600;
const CLOCK_SLACK_MS = 5 * 60_000;

export interface KeyPair {
  cert: string;
  key: string;
}

export interface Grant {
  subject: string | x509.Name;
  publicKey: CryptoKey | x509.PublicKey;
  purpose: 'client' | 'server';
  names: string[];
  seconds?: number;
}

export interface Authority {
  cert: string;
  sign(grant: Grant): Promise<string>;
  issueServing(names: string[]): Promise<KeyPair>;
}

export async function createAuthority(name: string): Promise<Authority> {
  const keys = await generateKeys();
  const root = await x509.X509CertificateGenerator.createSelfSigned({
    name: `OU=openshift, CN=${name}`,
    keys,
    signingAlgorithm: ALGORITHM,
    ...validity(YEAR_SECONDS),
    extensions: [
      new x509.BasicConstraintsExtension(true, undefined, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign | x509.KeyUsageFlags.digitalSignature, true),
    ],
  });

  async function sign({ subject, publicKey, purpose, names, seconds = YEAR_SECONDS }: Grant): Promise<string> {
    const usage = purpose === 'client' ? x509.ExtendedKeyUsage.clientAuth : x509.ExtendedKeyUsage.serverAuth;
    const alternatives = names.map((value) => ({ type: isIP(value) ? ('ip' as const) : ('dns' as const), value }));
    const certificate = await x509.X509CertificateGenerator.create({
      subject,
      issuer: root.subjectName,
      publicKey,
      signingKey: keys.privateKey,
      signingAlgorithm: ALGORITHM,
      ...validity(seconds),
      extensions: [
        new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
        new x509.ExtendedKeyUsageExtension([usage]),
        ...(names.length > 0 ? [new x509.SubjectAlternativeNameExtension(alternatives)] : []),
      ],
    });
    return `${certificate.toString('pem')}\n`;
  }

  async function issueServing(names: string[]): Promise<KeyPair> {
    const { publicKey, privateKey } = await generateKeys();
    return {
      cert: await sign({ subject: 'CN=server', publicKey, purpose: 'server', names }),
      key: KeyObject.from(privateKey).export({ type: 'sec1', format: 'pem' }).toString(),
    };
  }

  return { cert: `${root.toString('pem')}\n`, sign, issueServing };
}

async function generateKeys(): Promise<CryptoKeyPair> {
  return (await webcrypto.subtle.generateKey(ALGORITHM, true, ['sign', 'verify'])) as CryptoKeyPair;
}

function validity(seconds: number): { notBefore: Date; notAfter: Date } {
  return { notBefore: new Date(Date.now() - CLOCK_SLACK_MS), notAfter: new Date(Date.now() + seconds * 1000) };
}
