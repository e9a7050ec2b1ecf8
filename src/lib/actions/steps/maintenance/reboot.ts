import { pause } from '../../../abortable.ts';
import { requireNode } from '../../../cluster/resources/nodes.ts';
import { bootOf, hasBootedSince } from '../../../fleet/model/host-facts.ts';
import { rebootCode } from '../../../fleet/model/host-task.ts';
import { isReady } from '../../../fleet/model/hosts.ts';
import { type BootState, inspectBoot } from '../../../host/operations/boot.ts';
import { inspectHost } from '../../../host/operations/inspect.ts';
import { pluginCommand } from '../../../invocation.ts';
import { shortDuration } from '../../../units.ts';
import type { ChangeContext, Step } from '../../engine/action.ts';
import { cordonMeanwhile, evictAll } from '../drain.ts';
import { rebootAndWait } from '../reboot.ts';
import { rememberDowntime } from '../services.ts';
import type { MaintenanceState } from './state.ts';
import { keepingCordon } from './task.ts';

/** How long after a boot Windows may go on installing. */
const startUpMs = 30 * 60_000;

export const rebootAfterWork: Step<MaintenanceState> = (state) => {
  const { reboot, host, work, visit } = state;
  if (reboot === 'never') return false;
  // The rounds of Windows Update have their own reboots, but its agent does not know of every one that is due.
  const need = work.filter
    ? 'Windows is still waiting for that'
    : `the script exits with ${rebootCode} or Windows is waiting for that`;
  return keepingCordon(state, {
    id: 'reboot',
    summary: `Reboot ${host.name}${reboot === 'always' ? '' : `, if ${need}`}`,
    disruptive: true,
    takesDown: true,
    async apply(context) {
      await awaitSteadyHost(context, state);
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
  await drainAgain(context, state);
  const boot = bootOf(await inspectBoot(await context.connect()));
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

/** The work may have taken hours, in which someone may have uncordoned the Node. */
async function drainAgain(context: ChangeContext, { goal: { drain } }: MaintenanceState): Promise<void> {
  const { api, target, terminal } = context;
  const node = await requireNode(api, target.node);
  if (node.unschedulable) return;
  terminal.warn(`Node ${node.name} was uncordoned during the work, so it is drained again for the reboot`);
  await cordonMeanwhile(context, node.name);
  if (drain && isReady(node)) await evictAll(context, node.name, drain, (line) => terminal.debug(1, line));
}

/** A reboot that the work has asked Windows for goes on the Lease like one of our own, so that the undoing waits for it. */
export async function noteShutdown(context: ChangeContext, state: MaintenanceState): Promise<BootState> {
  const boot = await inspectBoot(await context.connect());
  if (boot.isGoingDown) await rememberDowntime(context, state, [], bootOf(boot));
  return boot;
}

/** Waits out a reboot that the work has scheduled, and the installing that goes on after a boot. */
export async function awaitSteadyHost(context: ChangeContext, state: MaintenanceState): Promise<void> {
  const { progress, terminal, target, signal } = context;
  for (let hasWaited = false; ; hasWaited = true) {
    const { isGoingDown, isStartingUp, upMs, hasRebooted } = await noteShutdown(context, state);
    if (hasRebooted) Object.assign(state.visit, { wantsReboot: false, hasRebooted });
    if (isGoingDown) {
      await drainAgain(context, state);
      progress.detail("waiting for the reboot that was scheduled on the host, which 'shutdown /a' there cancels");
    } else if (isStartingUp && upMs < startUpMs) progress.detail('waiting for Windows to finish starting');
    else {
      if (isStartingUp && hasWaited)
        terminal.warn(`${target.name} may still be installing updates, ${shortDuration(upMs)} after it booted`);
      return;
    }
    await pause(3000, signal);
  }
}
