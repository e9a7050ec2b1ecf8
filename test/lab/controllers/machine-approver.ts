import { EventEmitter } from 'node:events';
import { approve, isPending, nodeNamedBy, readCsr, SIGNERS } from '../api/csrs.ts';
import { addressesOf, type Csr } from '../api/objects.ts';
import type { Queue } from '../api/queue.ts';
import type { Cluster, Seen } from '../cluster/cluster.ts';
import { BOOTSTRAPPER } from '../cluster/machine-config.ts';
import { control } from './control.ts';

/** A first request this long after its Machine was made is left for a person to approve. */
const JOIN_WINDOW_MS = 2 * 3_600_000;

/** OpenShift's approver of the kubelet requests of Machines. */
export class MachineApprover {
  readonly queue: Queue;
  readonly #switches = new EventEmitter();
  #enabled = true;

  constructor(cluster: Cluster) {
    const { api, seen } = cluster;
    const reconcile = async (csr: Csr): Promise<void> => {
      if (this.#enabled && isPending(csr) && isFromMachine(csr, seen)) await approve(api, csr, 'NodeCSRApprove');
    };
    const switches = { listen: (listener: () => void) => this.#switches.on('flip', listener) };
    this.queue = control(cluster, seen.csrs, reconcile, [seen.machines, seen.nodes, switches]);
  }

  get enabled(): boolean {
    return this.#enabled;
  }

  set enabled(enabled: boolean) {
    this.#enabled = enabled;
    this.#switches.emit('flip');
  }
}

function isFromMachine(csr: Csr, { machines, nodes }: Seen): boolean {
  const asked = readCsr(csr);
  const node = nodeNamedBy(asked);
  if (!node) return false;

  if (csr.spec.signerName === SIGNERS.kubeletServing) {
    const machine = machines.all().find(({ status }) => status?.nodeRef?.name === node);
    if (!machine || csr.spec.username !== asked.commonName) return false;
    return asked.names.every((name) => addressesOf(machine).includes(name));
  }

  const machine = machines.all().find((it) => addressesOf(it, 'InternalDNS').includes(node));
  if (!machine || machine.status?.nodeRef || nodes.get(node)) return false;
  const age = Date.parse(csr.metadata.creationTimestamp) - Date.parse(machine.metadata.creationTimestamp);
  return csr.spec.signerName === SIGNERS.kubeletClient && csr.spec.username === BOOTSTRAPPER && age < JOIN_WINDOW_MS;
}
