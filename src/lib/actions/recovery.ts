import { attempt } from '../cluster/snapshot.ts';
import { placePayload } from '../fleet/files/placements.ts';
import { type HostLease, leaseName } from '../fleet/host-lease.ts';
import type { Host } from '../fleet/model.ts';
import { required, type Snapshot } from '../fleet/snapshot.ts';
import { openPayload } from '../payload/open.ts';
import { finishUndoing } from './converge.ts';
import type { Run } from './run.ts';
import { runAction, type RunnerOptions } from './runner.ts';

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
export async function freePayloadIfHeld(run: Run, options: RunnerOptions): Promise<void> {
  const holding = abandonedLeases(run.snapshot).filter(({ record }) =>
    record?.undo.some(({ kind }) => kind === 'stopped-operator'),
  );
  if (holding.length === 0 || run.options.dryRun || run.options.payload !== undefined) return;
  const { api, cacheDir, signal } = run.context;
  const cached = openPayload({ api, operator: run.operator, cacheDir, signal });
  const { error } = await attempt(cached.then((payload) => placePayload(run.operator, payload)));
  if (!error) return;
  run.context.terminal.note(
    'The payload is not in the cache, so what an earlier run left is undone first, and the operator started.',
  );
  const results = await runAction(
    run,
    finishUndoing,
    holding.map((lease) => hostOfLease(run.snapshot, lease)),
    options,
  );
  for (const { error } of results) if (error) throw error;
  await run.startAfresh();
}
