import { readNode } from '../cluster/nodes.ts';
import { PluginError } from '../errors.ts';
import type { HostFacts } from '../fleet/host-facts.ts';
import { kubeletCertificates } from '../fleet/host-layout.ts';
import { internalIp } from '../fleet/hosts.ts';
import type { Snapshot } from '../fleet/snapshot.ts';
import { pluginCommand } from '../invocation.ts';
import type { Visit } from './visit.ts';

/** `--address` may lead to any server that takes the cluster's key, and they all do. */
export function requireSameHost({ host, run }: Visit, { addresses }: HostFacts): void {
  const own = internalIp(host.machine?.addresses ?? []) ?? internalIp(host.node?.addresses ?? []);
  if (run.options.address === undefined || own === undefined || addresses.includes(own)) return;
  throw new PluginError(`${run.options.address} is not ${host.name}: it has ${addresses.join(', ')}, and not ${own}`, {
    hints: ['Check --address.'],
  });
}

/** A server has many names and addresses, and joining one twice would take a running node apart. */
export async function requireNewcomer(
  visit: Visit,
  snapshot: Snapshot,
  facts: HostFacts,
  newName?: string,
): Promise<void> {
  const { name, run } = visit;
  requireUnclaimed(visit, snapshot, facts);
  const twin = rivalFor(visit, `${facts.hostname} ${facts.bootTime}`);
  if (twin) throw new PluginError(`${name} and ${twin} are one server`, { hints: ['List it once.'] });
  // On these clouds a Node is named by the metadata service.
  if (!['AWS', 'GCP'].includes(run.platform)) await requireOwnName(visit, newName ?? facts.hostname);
}

/** A host that the cluster knows no Node of must not be one under another name, here or elsewhere. */
export function requireUnclaimed(visit: Visit, snapshot: Snapshot, facts: HostFacts): void {
  requireNoNode(visit, snapshot, facts);
  requireNoOtherCluster(visit, snapshot, facts);
}

function requireNoNode({ name }: Visit, { fleet }: Snapshot, facts: HostFacts): void {
  for (const node of fleet.nodes) {
    const address = internalIp(node.addresses);
    if (address !== undefined && facts.addresses.includes(address))
      throw new PluginError(`${name} has the address ${address}, so it is Node ${node.name}`, {
        hints: ['Name it by that Node.'],
      });
  }
}

/** Clusters often share a key, so the wrong context can lead to another's running node. */
function requireNoOtherCluster({ name }: Visit, snapshot: Snapshot, { kubeletServer = '' }: HostFacts): void {
  const theirs = URL.parse(kubeletServer)?.hostname;
  const ours = URL.parse(snapshot.parts.infrastructure?.value?.internalApiUrl ?? '')?.hostname;
  if (theirs === undefined || ours === undefined || theirs === ours) return;
  throw new PluginError(`${name} is a node of another cluster: its kubelet logs in to ${theirs}, and not to ${ours}`, {
    hints: [
      `Check --context. To move it, first take it out of that cluster: ${pluginCommand('deconfigure', name, '--context', 'CONTEXT')}`,
      `If that cluster is gone, remove C:\\k\\kubeconfig and ${kubeletCertificates} on the host.`,
    ],
  });
}

async function requireOwnName(visit: Visit, hostname: string): Promise<void> {
  const { name, run } = visit;
  const nodeName = hostname.toLowerCase();
  const rival = rivalFor(visit, nodeName);
  if (rival) throw new PluginError(`${name} and ${rival} both call themselves ${hostname}`, { hints: ['Rename one.'] });
  const taken = await readNode(run.context.api, nodeName);
  if (!taken) return;
  const address = internalIp(taken.addresses) ?? 'no address';
  throw new PluginError(`${name} calls itself ${hostname}, and Node ${nodeName} (${address}) has that name`, {
    hints: ['If they are one server, name it by that Node. Otherwise rename it.'],
  });
}

/** The other host of this run that has claimed `identity` first. */
function rivalFor({ run, name }: Visit, identity: string): string | undefined {
  const first = run.joining.get(identity) ?? name;
  run.joining.set(identity, first);
  return first === name ? undefined : first;
}
