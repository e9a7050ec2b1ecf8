import { isIgnored, isManaged } from '../../fleet/model/node-state.ts';
import type { Host, Node } from '../../fleet/model/objects.ts';
import type { Pod } from '../../fleet/parse/pod.ts';
import { isWorkload } from '../../fleet/rules/drain.ts';
import type { Given } from '../check.ts';

export type Joined = Host & { node: Node };

/** Whether the next operator will touch the host at all. */
export function isUpgraded(host: Host, { operator, upgrade }: Given<'operator' | 'upgrade'>): boolean {
  return isManaged(host) && !(host.machine && isIgnored(host.machine, { ...operator, contract: upgrade.next.newest }));
}

/** The pods that the upgrade's drain has to get off the host. */
export function podsToMove(host: Joined, given: Given<'operator' | 'upgrade' | 'pods'>): Pod[] {
  return isUpgraded(host, given) ? given.pods.filter((pod) => pod.nodeName === host.node.name && isWorkload(pod)) : [];
}

/** For a check that has several things to say of one host. A host whose Machine is being deleted is left out. */
export function onEachNode<G extends Given<never>, T extends object>(
  find: (host: Joined, given: G) => T[],
): (given: G) => (T & { host: Host })[] {
  return (given) =>
    given.hosts.flatMap((host) =>
      host.node && !host.machine?.deletedAt
        ? find({ ...host, node: host.node }, given).map((verdict) => ({ ...verdict, host }))
        : [],
    );
}

const mostNames = 5;

export function someOf(names: readonly string[]): string {
  const more = names.length - mostNames;
  return names.slice(0, mostNames).join(', ') + (more > 0 ? ` and ${more} more` : '');
}
