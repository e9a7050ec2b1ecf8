import type { Csr } from './model.ts';

export type CsrKind = 'kubelet-client' | 'kubelet-serving' | 'wicd';

const kinds = new Map<string, CsrKind>([
  ['kubernetes.io/kube-apiserver-client-kubelet', 'kubelet-client'],
  ['kubernetes.io/kubelet-serving', 'kubelet-serving'],
  ['kubernetes.io/kube-apiserver-client', 'wicd'],
]);

/** Which of a node's certificates a request with a `claimedNode` is for. */
export function csrKind({ signer }: Csr): CsrKind | undefined {
  return kinds.get(signer);
}
