import { approve, isPending, nodeNamedBy, readCsr, SIGNERS } from '../api/csrs.ts';
import type { Csr } from '../api/objects.ts';
import { BOOTSTRAPPER } from '../cluster/machine-config.ts';
import { INSTANCES, WICD } from './names.ts';
import type { Run } from './run.ts';

/** Approves WICD's requests, and the kubelet's of a host that has an entry. */
export async function reviewCsr(run: Run, name: string): Promise<void> {
  const csr = run.cluster.seen.csrs.get(name);
  if (csr && isPending(csr) && (isFromDaemon(run, csr) || isFromEntry(run, csr)))
    await approve(run.api, csr, 'WMCOApprove');
}

function isFromDaemon({ cluster: { seen, settings } }: Run, csr: Csr): boolean {
  const asked = readCsr(csr);
  const requesters = [`system:serviceaccount:${settings.namespace}:${WICD}`, asked.commonName];
  const node = seen.nodes.get(nodeNamedBy(asked, 'system:wicd-node'));
  return csr.spec.signerName === SIGNERS.client && requesters.includes(csr.spec.username) && node !== undefined;
}

function isFromEntry({ cluster: { seen, hosts } }: Run, csr: Csr): boolean {
  const asked = readCsr(csr);
  const node = nodeNamedBy(asked);
  const entries = Object.keys(seen.configMaps.get(INSTANCES)?.data ?? {});
  if (!entries.some((entry) => hosts.resolve(entry)?.hostname.toLowerCase() === node)) return false;
  if (csr.spec.signerName === SIGNERS.kubeletServing) return csr.spec.username === asked.commonName;
  return csr.spec.signerName === SIGNERS.kubeletClient && csr.spec.username === BOOTSTRAPPER && !seen.nodes.get(node);
}
