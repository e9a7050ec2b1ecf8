import { bootOf, hasBootedSince } from '../../../fleet/model/host-facts.ts';
import { rebootCode } from '../../../fleet/model/host-task.ts';
import { inspectHost } from '../../../host/operations/inspect.ts';
import { pluginCommand } from '../../../invocation.ts';
import type { ChangeContext, Step } from '../../engine/action.ts';
import { rebootAndWait } from '../reboot.ts';
import { rememberDowntime } from '../services.ts';
import type { MaintenanceState } from './state.ts';
import { keepingCordon } from './task.ts';

export const rebootAfterWork: Step<MaintenanceState> = (state) => {
  const { reboot, host, work, visit } = state;
  // The rounds of Windows Update have their own reboots.
  if (reboot === 'never' || (reboot === 'if-needed' && work.filter)) return false;
  return keepingCordon(state, {
    id: 'reboot',
    summary: `Reboot ${host.name}${reboot === 'always' ? '' : `, if the script exits with ${rebootCode} or Windows is waiting for that`}`,
    disruptive: true,
    takesDown: true,
    async apply(context) {
      if (visit.hasRebooted) return context.progress.detail('it has rebooted since the work');
      if (reboot === 'always' || (await needsReboot(context, state))) await rebootNow(context, state);
      else context.progress.detail('no need');
    },
  });
};

async function needsReboot({ connect, operator }: ChangeContext, { visit }: MaintenanceState): Promise<boolean> {
  return visit.wantsReboot === true || (await inspectHost(await connect(), operator)).rebootPending;
}

export async function warnOfPendingReboot(context: ChangeContext, state: MaintenanceState): Promise<void> {
  const { name } = state.host;
  if (state.reboot === 'never' && (await needsReboot(context, state)))
    context.terminal.warn(`${name} needs a reboot to finish the work: ${pluginCommand('reboot', name)}`);
}

export async function rebootNow(context: ChangeContext, state: MaintenanceState): Promise<void> {
  const boot = bootOf(await inspectHost(await context.connect(), context.operator));
  // An earlier run may have asked for it just before it was cut off.
  const underWay = context.lease.undo.some(
    (undo) =>
      undo.kind === 'stopped-services' &&
      undo.bootTime !== undefined &&
      !hasBootedSince(boot, { ...undo, bootTime: undo.bootTime }),
  );
  context.progress.detail('rebooting');
  await rememberDowntime(context, state, [], boot);
  await rebootAndWait(context, { ...boot, underWay });
  Object.assign(state.visit, { wantsReboot: false, hasRebooted: true });
}
