import { paths } from '../../cluster/client/paths.ts';
import { touchObject } from '../../cluster/client/update.ts';
import { setIgnored } from '../../cluster/resources/machines.ts';
import { attempt } from '../../cluster/snapshot.ts';
import { keyHolder } from '../../fleet/keys/rotation.ts';
import { describeUndo, type HostLease, leaseName, maintenanceIn, type Undo } from '../../fleet/model/host-lease.ts';
import { keySecretName, operatorName } from '../../fleet/model/names.ts';
import { isHostBusy, revokeTokens } from '../../host/operations/revoke.ts';
import { inspectWork } from '../../host/operations/task.ts';
import type { Change, ChangeContext } from './action.ts';
import { stillRunning } from './undo/maintenance.ts';

/** The earlier run may only be asleep, with a write or a script on its way. After this change, neither has any effect. */
export function takeOver({ holder, record }: Pick<HostLease, 'holder' | 'record'>): Change {
  return {
    id: 'take-over',
    summary: `Take over from the ${record?.command} that ${holder} did not finish`,
    details: [
      ...(record?.change ? [`it was at: ${record.change}`] : []),
      ...(record?.undo.map((undo) => `to undo at the end: ${describeUndo(undo)}`) ?? []),
    ],
    async apply(context) {
      for (const undo of context.lease.undo) await outdateWrites(context, undo);
      const { api, lease } = context;
      if (lease.name === leaseName(keyHolder)) await touchObject(api, paths.secrets(lease.namespace, keySecretName));
      await revokeScripts(context);
      await requireNoTask(context);
    },
  };
}

async function outdateWrites({ api, lease }: ChangeContext, undo: Undo): Promise<void> {
  switch (undo.kind) {
    case 'cordoned-node':
      return touchObject(api, paths.nodes(undo.node));
    case 'paused-health-check':
      return touchObject(api, paths.healthChecks(undo.healthCheck));
    case 'stopped-operator':
      return touchObject(api, paths.deployments(lease.namespace, operatorName));
    case 'held-upgrade':
      return touchObject(api, paths.operatorConditions(lease.namespace, undo.condition));
    case 'ignored-machine':
      // Any change to a Machine without the label would send the operator to it.
      await setIgnored(api, { name: undo.machine, uid: undo.uid }, true);
      return touchObject(api, paths.machines(undo.machine));
    case 'stopped-services':
    case 'maintenance':
      return;
  }
}

/** A host that is gone or broken must not keep the operator stopped, and what takes a node down has a deadline of its own. */
async function revokeScripts({ target, lease, signal, terminal, connect }: ChangeContext): Promise<void> {
  if (target.host.address === undefined) return lease.markFenced();
  const { error } = await attempt(connect().then((remote) => revokeTokens(remote, lease.record.superseded ?? [])));
  signal.throwIfAborted();
  if (!error) return lease.markFenced();
  if (isHostBusy(error)) throw error;
  terminal.warn(
    `${target.name} could not be checked for a script of the earlier run that is still at work: ${error.message}`,
  );
}

/** `maintain` attaches to the task. If the host does not answer, no change reaches it, and the undoing keeps the cordon. */
async function requireNoTask({ lease, target, connect }: ChangeContext): Promise<void> {
  if (!maintenanceIn(lease.undo)?.running || lease.record.command === 'maintain') return;
  const { value } = await attempt(connect().then((remote) => inspectWork(remote)));
  const refusal = stillRunning(target.name, value?.task ?? null);
  if (refusal) throw refusal;
}
