import { pause } from '../../../abortable.ts';
import { requireNode } from '../../../cluster/resources/nodes.ts';
import { rights } from '../../../cluster/resources/rights.ts';
import { PluginError } from '../../../errors.ts';
import { isRunning } from '../../../fleet/model/host-facts.ts';
import { whyKeptCordoned } from '../../../fleet/model/kept-cordon.ts';
import { closeTask } from '../../../host/operations/task.ts';
import { pluginCommand } from '../../../invocation.ts';
import type { ChangeContext, Step } from '../../engine/action.ts';
import { requireUp } from '../services.ts';
import { awaitSteadyHost, warnOfPendingReboot } from './reboot.ts';
import type { MaintenanceState } from './state.ts';
import { keepingCordon } from './task.ts';

/** How long an error may take to pass once the node is up. */
const settleMs = 60_000;

export const noteErrors: Step<MaintenanceState> = (state) =>
  state.visit.knownErrors === undefined && {
    id: 'note-errors',
    summary: 'Note the errors that diagnose finds on it now',
    async apply(context) {
      state.visit.knownErrors = (await state.findErrors(context)).map(({ id }) => id);
    },
  };

export const checkNode: Step<MaintenanceState> = (state) => {
  const { node, facts, visit, desiredServices } = state;
  return keepingCordon(state, {
    id: 'check-node',
    summary: `Wait for Node ${node?.name} to be Ready, and check that diagnose finds no new error`,
    provesReady: true,
    needs: [...rights.heartbeats, ...rights.editNode],
    async apply(context) {
      const { api, lease, target, connect } = context;
      await awaitSteadyHost(context, state);
      const hadStopped = visit.knownErrors?.some((id) => id.startsWith('service/'));
      const awaited = desiredServices.filter(({ name }) => !hadStopped || isRunning(facts, name));
      await requireUp(context, { ...state, desiredServices: awaited }, `Node ${target.node} to be Ready`);
      await requireNoNewError(context, state);
      await warnOfPendingReboot(context, state);
      if (whyKeptCordoned(await requireNode(api, target.node)) !== undefined)
        await lease.remember({ kind: 'cordoned-node', node: target.node });
      await closeTask(await connect(), api.now());
      await lease.forgetAll('maintenance', 'stopped-services');
    },
  });
};

async function requireNoNewError(context: ChangeContext, state: MaintenanceState): Promise<void> {
  const { host, work, visit } = state;
  for (const deadline = performance.now() + settleMs; ; await pause(10_000, context.signal)) {
    const [first, ...others] = (await state.findErrors(context)).filter(({ id }) => !visit.knownErrors?.includes(id));
    if (!first) return;
    context.progress.detail(`waiting for this to pass: ${first.summary}`);
    if (performance.now() < deadline) continue;
    throw new PluginError(`after ${work.title}, there is a new error: ${first.summary} [${first.id}]`, {
      hints: [
        ...others.map(({ id, summary }) => `${summary} [${id}]`),
        `For its fix: ${pluginCommand('diagnose', host.name)}`,
      ],
    });
  }
}
