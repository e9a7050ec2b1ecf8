import { PluginError } from '../errors.ts';
import { leaseName } from '../fleet/host-lease.ts';
import type { Host } from '../fleet/model.ts';
import { annotations } from '../fleet/names.ts';
import { required, type Snapshot } from '../fleet/snapshot.ts';
import { deletionReason, isIgnored } from '../fleet/standing.ts';
import { pluginCommand } from '../invocation.ts';

export interface Casualty {
  host: Host;
  /** `Machine win-b: its Node is at version 1` */
  text: string;
}

/** The Machines that the operator deletes when it next looks. One with an empty hash it is replacing on purpose. */
export function casualtiesIn(snapshot: Snapshot, beingSaved: ReadonlySet<string> = new Set()): Casualty[] {
  const operator = required(snapshot, 'operator');
  return snapshot.fleet.hosts.flatMap((host) => {
    const { machine, node } = host;
    const reason = deletionReason(host, operator, snapshot.parts.keyHash?.value);
    const spared =
      !machine ||
      isIgnored(machine, operator) ||
      node?.annotations[annotations.keyHash] === '' ||
      beingSaved.has(leaseName(host));
    return reason && !spared ? [{ host, text: `Machine ${machine.name}: ${reason}` }] : [];
  });
}

export function casualtyRefusal(cause: string, casualties: readonly Casualty[]): PluginError | undefined {
  if (casualties.length === 0) return undefined;
  return new PluginError(
    `${cause} would make the operator delete ${casualties.map(({ text }) => text).join('; and ')}`,
    {
      hints: [
        `Put that right first, or in the same command, or delete it yourself: ${pluginCommand('status', ...casualties.map(({ host }) => host.name))}`,
      ],
    },
  );
}
