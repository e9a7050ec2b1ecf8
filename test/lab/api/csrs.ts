import { Pkcs10CertificateRequest, SubjectAlternativeNameExtension } from '@peculiar/x509';
import type { Api } from './client.ts';
import { type Csr, fromBase64, hasCondition } from './objects.ts';
import { paths } from './paths.ts';

export const SIGNERS = {
  kubeletClient: 'kubernetes.io/kube-apiserver-client-kubelet',
  kubeletServing: 'kubernetes.io/kubelet-serving',
  client: 'kubernetes.io/kube-apiserver-client',
};

export interface Asked {
  request: Pkcs10CertificateRequest;
  commonName: string;
  organizations: string[];
  /** The subject alternative names. */
  names: string[];
}

export function readCsr(csr: Csr): Asked {
  const request = new Pkcs10CertificateRequest(fromBase64(csr.spec.request));
  const alternatives = request.extensions.find((it) => it instanceof SubjectAlternativeNameExtension);
  return {
    request,
    commonName: request.subjectName.getField('CN')[0] ?? '',
    organizations: request.subjectName.getField('O'),
    names: alternatives?.names.items.map(({ value }) => value) ?? [],
  };
}

/** The node that a request is for, if its subject is `O=<prefix>s, CN=<prefix>:<node>`. */
export function nodeNamedBy({ commonName, organizations }: Asked, prefix = 'system:node'): string | undefined {
  const wellFormed = organizations.join() === `${prefix}s` && commonName.startsWith(`${prefix}:`);
  return wellFormed ? commonName.slice(prefix.length + 1) : undefined;
}

export function isPending(csr: Csr): boolean {
  return !hasCondition(csr, 'Approved') && !hasCondition(csr, 'Denied');
}

export async function approve(api: Api, { metadata }: Csr, reason: string): Promise<void> {
  await api.patch(`${paths.csrs(metadata.name)}/approval`, {
    metadata: { resourceVersion: metadata.resourceVersion },
    status: { conditions: [{ type: 'Approved', status: 'True', reason }] },
  });
}
