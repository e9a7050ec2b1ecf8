import { StringDecoder } from 'node:string_decoder';
import * as v from 'valibot';
import { PluginError } from '../../errors.ts';
import {
  type HostTask,
  type TaskProgress,
  taskProgressSchema,
  type TaskRecord,
  taskRecordSchema,
} from '../../fleet/model/host-task.ts';
import { searchSchema, updateAdvice, type UpdateFilter, type UpdateSearch } from '../../fleet/model/windows-update.ts';
import { ScriptFailed } from '../errors.ts';
import { withIncludes } from '../script-file.ts';
import { despiteReboots } from './boot.ts';
import { changing, type Remote, runScript, runScriptOnce } from './script.ts';

export interface WorkFacts {
  task: HostTask | null;
  syntaxErrors: string[];
  /** Null if none was asked for, or a task is running. */
  search: UpdateSearch | null;
}

const inspect = {
  name: 'inspect-work',
  reply: v.object({
    task: v.nullable(v.object({ record: taskRecordSchema, progress: taskProgressSchema })),
    syntaxErrors: v.array(v.string()),
    search: v.nullable(searchSchema),
  }),
  // A host's first search can take most of this.
  timeoutMs: 3_600_000,
  changesHost: false,
};

export async function inspectWork(
  remote: Remote,
  questions: { script?: string; filter?: UpdateFilter } = {},
): Promise<WorkFacts> {
  try {
    return await runScript(remote, inspect, questions);
  } catch (error) {
    if (!(error instanceof ScriptFailed && error.message.includes('Windows Update could not'))) throw error;
    throw new PluginError(error.message, { hints: [updateAdvice(error.message)] });
  }
}

export type NewTask = Omit<TaskRecord, 'bootTime' | 'bootId'>;

export async function startTask(remote: Remote, task: NewTask, script: string): Promise<void> {
  await runScript(remote, { ...changing, name: 'start-task' }, { task, script, runner: withIncludes('task-runner') });
}

/** The script of a task that downloads the updates, and installs them if asked. Another installation gets `busySeconds` to end. */
export function updateScript(filter: UpdateFilter, install: boolean, busySeconds = 1800): string {
  const request = Buffer.from(JSON.stringify({ filter, install, busySeconds })).toString('base64');
  return withIncludes('windows-update').replace('__REQUEST__', request);
}

const follow = { name: 'follow-task', reply: taskProgressSchema, timeoutMs: 900_000, changesHost: false };
const longestLine = 4096;

/** Gives each line of the task's output, from the first, and returns when it is over. The host may reboot meanwhile. */
export async function followTask(remote: Remote, id: string, onLine: (line: string) => void): Promise<TaskProgress> {
  const decoder = new StringDecoder();
  let [offset, partial] = [0, ''];
  const onPiece = (piece: unknown): void => {
    const bytes = Buffer.from(v.parse(v.string(), piece), 'base64');
    offset += bytes.length;
    const lines = (partial + decoder.write(bytes)).split('\n');
    partial = (lines.at(-1)?.length ?? 0) > longestLine ? '' : (lines.pop() ?? '');
    for (const line of lines) onLine(line.trimEnd());
  };
  for (;;) {
    const progress = await despiteReboots(remote, () =>
      runScriptOnce(remote, { ...follow, onPiece }, { id, offset, seconds: 120 }),
    );
    if (progress.state === 'running') continue;
    if (partial.trim() !== '') onLine(partial.trimEnd());
    return progress;
  }
}

/** With `checkedAt`, the record then says that the work is done. */
export async function closeTask(remote: Remote, checkedAt?: number): Promise<void> {
  await runScript(remote, { ...changing, name: 'close-task' }, { checkedAt });
}
