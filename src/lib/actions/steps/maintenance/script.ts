import { hasSucceeded, rebootCode, type TaskProgress } from '../../../fleet/model/host-task.ts';
import { closeTask } from '../../../host/operations/task.ts';
import type { Step } from '../../engine/action.ts';
import { noteShutdown } from './reboot.ts';
import type { MaintenanceState } from './state.ts';
import { awaitTask, keepingCordon, noteMaintenance, runTask, taskFailure } from './task.ts';

export const runScript: Step<MaintenanceState> = (state) => {
  const { work, todo, task, visit, host } = state;
  const { script, title } = work;
  if (script === undefined || todo.work === 'skip') return false;
  const earlier = todo.work === 'attach' ? task?.record.id : undefined;
  return keepingCordon(state, {
    id: 'run-script',
    summary: earlier ? `See ${title} through, which an earlier run began` : `Run ${title} as SYSTEM`,
    disruptive: true,
    takesDown: true,
    async apply(context) {
      const { id, progress } = await (earlier
        ? awaitTask(context, state, earlier)
        : runTask(context, state, 'script', script));
      if (!hasSucceeded(progress)) {
        await noteShutdown(context, state);
        await closeTask(await context.connect());
        await noteMaintenance(context, state, { running: false });
        const advice =
          progress.state === 'cut'
            ? [`A script must not reboot the host. To ask for that, exit with ${rebootCode}.`]
            : [];
        throw taskFailure(context, state, id, `${title} ${ending(progress)} on ${host.name}`, advice);
      }
      visit.wantsReboot = progress.state === 'ended' && progress.code === rebootCode;
      visit.hasRebooted = false;
    },
  });
};

function ending(progress: TaskProgress): string {
  return progress.state === 'ended'
    ? `ended with exit code ${progress.code}`
    : 'was cut off by a reboot or a power loss';
}
