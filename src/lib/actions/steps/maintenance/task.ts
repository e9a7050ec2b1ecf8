import { randomBytes } from 'node:crypto';
import { messageOf, PluginError } from '../../../errors.ts';
import { type Maintenance, maintenanceIn } from '../../../fleet/model/host-lease.ts';
import { outputPath, type TaskProgress, type TaskRecord } from '../../../fleet/model/host-task.ts';
import { isReady } from '../../../fleet/model/hosts.ts';
import { followTask, startTask } from '../../../host/operations/task.ts';
import { pluginCommand } from '../../../invocation.ts';
import type { Change, ChangeContext } from '../../engine/action.ts';
import type { MaintenanceState } from './state.ts';

const linesKept = 200;
const linesInError = 10;

/** Writes on the Lease that the node is not to get pods, nor be judged by a health check, until it has been checked. */
export function noteMaintenance(
  { lease }: ChangeContext,
  { work: { title, flags }, node }: MaintenanceState,
  news: Partial<Pick<Maintenance, 'running' | 'failure'>>,
): Promise<void> {
  const earlier = maintenanceIn(lease.undo);
  const { nodeWasReady = node !== undefined && isReady(node), running = false } = earlier ?? {};
  return lease.remember({ kind: 'maintenance', title, flags, nodeWasReady, running, ...news }, earlier);
}

/** For a change from the work on. If it fails, the Node stays cordoned with the reason. */
export function keepingCordon(state: MaintenanceState, change: Change): Change {
  return {
    ...change,
    async apply(context) {
      await noteMaintenance(context, state, {});
      try {
        await change.apply(context);
      } catch (error) {
        if (!context.signal.aborted) await noteMaintenance(context, state, { failure: messageOf(error) });
        throw error;
      }
    },
  };
}

export interface Ended {
  id: string;
  progress: TaskProgress;
}

/** Starts a task on the host, and waits for it. */
export async function runTask(
  context: ChangeContext,
  state: MaintenanceState,
  kind: TaskRecord['kind'],
  script: string,
): Promise<Ended> {
  const { work, visit, todo } = state;
  const id = randomBytes(6).toString('hex');
  const knownErrors = visit.knownErrors ?? todo.knownErrors;
  if (kind !== 'download') await noteMaintenance(context, state, { running: true });
  const record = { id, kind, work: work.key, title: work.title, startedAt: context.api.now(), checkedAt: null };
  await startTask(
    await context.connect(),
    { version: 1, ...record, knownErrors: knownErrors ? [...knownErrors] : null },
    script,
  );
  return awaitTask(context, state, id);
}

/** Prints a task's output under the host's name. */
export async function awaitTask(context: ChangeContext, { visit }: MaintenanceState, id: string): Promise<Ended> {
  const progress = await followTask(await context.connect(), id, (line) => {
    if (visit.output.push(line) > linesKept) visit.output.shift();
    context.say(`${context.target.name}: ${line}`);
  });
  return { id, progress };
}

export function taskFailure(
  { target }: ChangeContext,
  { visit }: MaintenanceState,
  id: string,
  message: string,
  advice: readonly string[] = [],
): PluginError {
  const last = visit.output.filter((line) => line !== '').slice(-linesInError);
  const all = `All its output: ${pluginCommand('ssh', target.name, '--', 'Get-Content', outputPath(id))}`;
  return new PluginError(message, {
    hints: [...last.map((line) => `| ${line}`), last.length > 0 ? all : 'It printed nothing.', ...advice],
  });
}
