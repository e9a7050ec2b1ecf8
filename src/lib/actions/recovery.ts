import { attempt } from '../cluster/snapshot.ts';
import { networkScriptPath } from '../fleet/desired/files/network-script.ts';
import { placePayload } from '../fleet/desired/files/placements.ts';
import { type HostLease, leaseName } from '../fleet/model/host-lease.ts';
import type { Host } from '../fleet/model/objects.ts';
import { required, type Snapshot } from '../fleet/model/snapshot.ts';
import { openPayload } from '../payload/open.ts';
import { type ClusterContext, readAgain, withSnapshot } from './context/cluster-context.ts';
import type { Action } from './engine/action.ts';
import { runAction, type RunnerOptions } from './engine/runner.ts';

/** Takes the Lease, and so finishes the undoing that a dead run left. */
const finishUndoing: Action = {
  name: 'repair',
  done: 'repaired',
  observe: (_, observed) => Promise.resolve(observed),
  steps: [],
};

export function abandonedLeases(snapshot: Snapshot): HostLease[] {
  return required(snapshot, 'leases').filter(({ abandoned }) => abandoned);
}

/** The host may be gone, and what was paused for it must still be resumed. */
export function hostOfLease({ fleet }: Snapshot, lease: HostLease): Host {
  return (
    fleet.hosts.find((host) => leaseName(host) === lease.name) ?? {
      name: lease.name.replace(/^oc-windows-/, ''),
      source: 'unmanaged',
    }
  );
}

/** A run that died on another computer has left the operator stopped, and its payload is then only in that one's cache. */
export async function freePayloadIfHeld(context: ClusterContext, options: RunnerOptions): Promise<ClusterContext> {
  const holding = abandonedLeases(context.snapshot).filter(({ record }) =>
    record?.undo.some(({ kind }) => kind === 'stopped-operator'),
  );
  if (holding.length === 0 || context.options.dryRun || context.options.payload !== undefined) return context;
  const { api, cacheDir, signal } = context;
  const cached = openPayload({ api, operator: context.operator, cacheDir, signal });
  const { error } = await attempt(cached.then((payload) => placePayload(context.operator, payload)));
  if (!error) return context;
  // A Job's pod never has a cache, and nobody is there to run it again if the operator takes the host up.
  if (context.options.jobSince !== undefined && !(await attempt(openWithoutOperator(context))).error) return context;
  context.terminal.note(
    'The payload is not in the cache, so what an earlier run left is undone first, and the operator started.',
  );
  const hosts = holding.map((lease) => hostOfLease(context.snapshot, lease));
  const results = await runAction(context, finishUndoing, hosts, options);
  for (const { error } of results) if (error) throw error;
  return withSnapshot(context, await readAgain(context, signal));
}

/** Through a relay pod, and with the network script of a node that is complete. */
async function openWithoutOperator({ operator, sources }: ClusterContext): Promise<void> {
  const { files } = await sources.payload();
  if (operator.contract.wicd && !files.some(({ path }) => path === networkScriptPath))
    await sources.borrowedNetworkScript();
}
