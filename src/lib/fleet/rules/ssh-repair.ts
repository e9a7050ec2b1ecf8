import { pluginCommand } from '../../invocation.ts';
import { readyCondition } from '../model/hosts.ts';
import { versionOf } from '../model/node-state.ts';
import type { Host, Operator } from '../model/objects.ts';

const lead = "If sshd, its port or the cluster's key is at fault, this mends them through the kubelet: ";

/** Why no HostProcess pod can run on the host. One needs no pod network, so a Node that is not Ready may still do. */
export function whyNoHostProcess({ node }: Host, { contract }: Pick<Operator, 'contract'>): string | undefined {
  if (!node) return 'it has no Node';
  if (!contract.containerd) return 'its runtime is Docker, which has no HostProcess containers';
  const { status = 'Unknown', message = '' } = readyCondition(node) ?? {};
  if (status === 'Unknown') return 'its kubelet is silent';
  return /container runtime is down/.test(message) ? 'its container runtime is down' : undefined;
}

/** The script lets the operator in, which then kills the pods of a Node that has no version. */
export function prepareAdvice({ name, node }: Pick<Host, 'name' | 'node'>): string {
  const first = node && versionOf(node) === undefined ? `Drain ${name} first. ` : '';
  return `${first}On ${name}, at its console or over RDP, run the script that this prints: ${pluginCommand('prepare')}`;
}

/** A key that was put in the secret by hand reaches no BYOH host. A Machine is replaced instead. */
export function keyChangeAdvice({ entry, node }: Host): string | undefined {
  return (
    entry &&
    node &&
    `If the cluster's key was changed, run ${pluginCommand('rotate-key')} with the new key, and the old one after -i`
  );
}

/** A hint for a host that does not let the cluster's key in. */
export function wayBackIn(host: Host, operator: Pick<Operator, 'contract'>): string {
  return whyNoHostProcess(host, operator)
    ? prepareAdvice(host)
    : lead + pluginCommand('repair', host.name, '--only', 'ssh');
}

export function isSshRepairHint(hint: string): boolean {
  return hint.startsWith(lead);
}
