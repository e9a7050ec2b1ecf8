import { KeyObject, webcrypto, X509Certificate } from 'node:crypto';
import {
  type JsonGeneralName,
  Pkcs10CertificateRequestGenerator,
  SubjectAlternativeNameExtension,
} from '@peculiar/x509';
import type { Context } from '../program.ts';
import { poll } from '../waiting.ts';
import type { Api, Condition, Metadata } from './client.ts';

export interface CertificateWish {
  /** Gets the certificate and its key. */
  file: string;
  organization: string;
  commonName: string;
  signerName: string;
  usages: string[];
  names?: JsonGeneralName[];
  expirationSeconds?: number;
}

interface Csr {
  metadata: Metadata;
  status?: { certificate?: string; conditions?: Condition[] };
}

const CSRS = '/apis/certificates.k8s.io/v1/certificatesigningrequests';
const ECDSA = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };

/** The certificate and key in a file, unless they are missing, damaged or expired. */
export function storedCertificate({ computer }: Context, file: string): string | undefined {
  try {
    const pem = computer.disk.read(file);
    return Date.parse(new X509Certificate(pem).validTo) > Date.now() ? pem : undefined;
  } catch {
    return undefined;
  }
}

/** Files a CSR, and waits for as long as it takes. One that is denied or deleted is filed again. */
export async function obtainCertificate(context: Context, api: Api, wish: CertificateWish): Promise<string> {
  const { computer, log } = context;
  const keys = await webcrypto.subtle.generateKey(ECDSA, true, ['sign', 'verify']);
  const spec = await csrSpec(wish, keys);
  let name: string | undefined;
  let notBefore = 0;

  const certificate = await poll(context, async () => {
    if (Date.now() < notBefore) return undefined;
    name ??= (await api.create<Csr>(CSRS, { metadata: { generateName: 'csr-' }, spec })).metadata.name;
    log.info(`Waiting for certificate signing request ${name} (${wish.signerName}) to be issued`);
    const csr = await api.find<Csr>(`${CSRS}/${name}`);
    if (csr && !csr.status?.conditions?.some(({ type }) => type === 'Denied' || type === 'Failed')) {
      return csr.status?.certificate;
    }
    log.error(`certificate signing request ${name} was denied or deleted`);
    name = undefined;
    notBefore = Date.now() + computer.timings.reconcile;
    return undefined;
  });

  const key = KeyObject.from(keys.privateKey).export({ type: 'sec1', format: 'pem' });
  const pem = `${Buffer.from(certificate, 'base64').toString().trim()}\n${key.toString()}`;
  computer.disk.write(wish.file, pem);
  return pem;
}

async function csrSpec(wish: CertificateWish, keys: webcrypto.CryptoKeyPair): Promise<object> {
  const { organization, commonName, names, signerName, usages, expirationSeconds } = wish;
  const csr = await Pkcs10CertificateRequestGenerator.create(
    {
      name: [{ O: [organization] }, { CN: [commonName] }],
      keys: keys as CryptoKeyPair,
      signingAlgorithm: ECDSA,
      extensions: names ? [new SubjectAlternativeNameExtension(names)] : [],
    },
    webcrypto as Crypto,
  );
  return { request: Buffer.from(`${csr.toString('pem')}\n`).toString('base64'), signerName, usages, expirationSeconds };
}
