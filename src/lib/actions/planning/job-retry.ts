import { PluginError } from '../../errors.ts';
import { hasSucceeded, type HostTask, outputPath } from '../../fleet/model/host-task.ts';
import type { WorkDiff } from './maintenance.ts';

/** Whether the task began after the Job that this run is a pod of. */
export function isOfThisJob(task: HostTask | null, jobSince = Infinity): boolean {
  return task !== null && task.record.startedAt >= jobSince;
}

/** A person who runs `maintain` again means to try a failed script again. A pod that follows a killed one does not. */
export function requireNoJobRetry(name: string, todo: WorkDiff, task: HostTask | null, jobSince?: number): void {
  if (todo.work !== 'run' || task?.record.kind !== 'script' || !isOfThisJob(task, jobSince)) return;
  const { record, progress } = task;
  if (progress.state === 'unstarted' || hasSucceeded(progress)) return;
  throw new PluginError(`${record.title} has failed on ${name} since this Job began, so it is not run again`, {
    hints: [`Its output is on the host, in ${outputPath(record.id)}`, 'Mend the cause, and make a new Job.'],
  });
}
