import { approve, isPending, readCsr, SIGNERS } from '../api/csrs.ts';
import { hasCondition, toBase64 } from '../api/objects.ts';
import { paths } from '../api/paths.ts';
import type { Queue } from '../api/queue.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { control, unchanged } from './control.ts';

const DEFAULT_SECONDS = 30 * 24 * 3600;

/** kube-controller-manager's part: it signs what is approved, and approves a kubelet's renewal of its own identity. */
export function csrSigner(cluster: Cluster): Queue {
  const { api, controlPlane } = cluster;
  return control(cluster, cluster.seen.csrs, async (csr) => {
    const { signerName, username, expirationSeconds } = csr.spec;
    if (csr.status.certificate || !Object.values(SIGNERS).includes(signerName)) return;
    const { request, commonName, names } = readCsr(csr);
    if (isPending(csr) && signerName === SIGNERS.kubeletClient && username === commonName) {
      return approve(api, csr, 'AutoApproved');
    }
    if (!hasCondition(csr, 'Approved')) return;

    const certificate = await controlPlane.authority.sign({
      subject: request.subjectName,
      publicKey: request.publicKey,
      purpose: signerName === SIGNERS.kubeletServing ? 'server' : 'client',
      names,
      seconds: expirationSeconds ?? DEFAULT_SECONDS,
    });
    await api.patchStatus(paths.csrs(csr.metadata.name), {
      metadata: unchanged(csr),
      status: { certificate: toBase64(certificate) },
    });
  });
}
