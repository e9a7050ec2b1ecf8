import { Resolver } from 'node:dns/promises';
import { canonical, isDnsName } from '../fleet/hosts.ts';
import type { Entry, Node } from '../fleet/model.ts';

const deadline = 1000;

/**
 * Looks up the DNS names that no Node lists as its own. A name that gives no answer in time is left as it is.
 * The system's own lookup is not used: it cannot be cancelled, and would keep the process alive after the deadline.
 */
export async function resolveEntries(entries: readonly Entry[], nodes: readonly Node[]): Promise<readonly Entry[]> {
  if (!entries.some(({ address }) => isDnsName(address))) return entries;
  const known = new Set(
    nodes.flatMap((node) => [node.name, ...node.addresses.map(({ address }) => canonical(address))]),
  );
  const dns = new Resolver();
  const timer = setTimeout(() => dns.cancel(), deadline);
  const resolved = await Promise.all(
    entries.map(async (entry) =>
      isDnsName(entry.address) && !known.has(canonical(entry.address))
        ? { ...entry, resolved: await dns.resolve4(entry.address).catch(() => undefined) }
        : entry,
    ),
  );
  clearTimeout(timer);
  return resolved;
}
