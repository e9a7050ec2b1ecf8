import { hasWindowsLabel, isByoh } from '../../fleet/model/hosts.ts';
import { isIgnored, lacksAddress } from '../../fleet/model/node-state.ts';
import type { Host, Machine, Operator } from '../../fleet/model/objects.ts';
import { required, type Snapshot } from '../../fleet/model/snapshot.ts';

/** A Machine that a new key costs. */
export interface Replacement {
  machine: Machine;
  /** Its line in the plan. */
  text: string;
}

/** The hosts that have to be given the new key. */
export function byohHosts({ fleet }: Snapshot): Host[] {
  return fleet.hosts.filter(({ entry, node }) => entry !== undefined || (node !== undefined && isByoh(node)));
}

export function replacements(snapshot: Snapshot): Replacement[] {
  const operator = required(snapshot, 'operator');
  return snapshot.fleet.hosts.flatMap(({ machine, node }) => {
    if (!machine || !hasWindowsLabel(machine) || machine.deletedAt || machine.phase === 'Failed') return [];
    // Such a Node gets the new hash like any BYOH one, and the operator does not look at its Machine meanwhile.
    if (node && isByoh(node) && isIgnored(machine, operator)) return [];
    const facts = [
      machine.phase ?? 'new',
      ...(node && node.name !== machine.name ? [`Node ${node.name}`] : []),
      machine.machineSet === undefined ? 'no MachineSet' : `MachineSet ${machine.machineSet}`,
    ];
    return { machine, text: `${machine.name} (${facts.join(', ')})${when(machine, node !== undefined, operator)}` };
  });
}

function when(machine: Machine, hasNode: boolean, operator: Operator): string {
  if (isIgnored(machine, operator)) return ': once its ignore label is taken off';
  if (lacksAddress(machine)) return ': once it has an address';
  if (hasNode) return '';
  return machine.phase === 'Running' ? ': if its Node comes back' : ': once it has refused the new key';
}

/** The nodes that neither get the new key nor are replaced. */
export function leftBehind(snapshot: Snapshot): Host[] {
  const byoh = byohHosts(snapshot);
  return snapshot.fleet.hosts.filter(
    (host) => host.node && !byoh.includes(host) && !(host.machine && hasWindowsLabel(host.machine)),
  );
}
