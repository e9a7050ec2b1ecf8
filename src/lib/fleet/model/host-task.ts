import * as v from 'valibot';

/** The record that a host keeps of its last task. Times are the API server's. */
export const taskRecordSchema = v.object({
  version: v.literal(1),
  id: v.pipe(v.string(), v.hexadecimal()),
  kind: v.picklist(['script', 'download', 'install']),
  /** A hash of the script, or of the update filters. */
  work: v.string(),
  title: v.string(),
  startedAt: v.number(),
  bootTime: v.number(),
  bootId: v.string(),
  /** The ids of the errors that the host had before any work. Null if no work has touched it. */
  knownErrors: v.nullable(v.array(v.string())),
  /** When the node was seen to be well afterwards. */
  checkedAt: v.nullable(v.number()),
});

export const taskProgressSchema = v.variant('state', [
  v.object({ state: v.literal('unstarted') }),
  v.object({ state: v.literal('running'), pid: v.number() }),
  /** The host went down under it. */
  v.object({ state: v.literal('cut') }),
  v.object({ state: v.literal('ended'), code: v.number(), report: v.nullable(v.string()) }),
]);

export type TaskRecord = v.InferOutput<typeof taskRecordSchema>;
export type TaskProgress = v.InferOutput<typeof taskProgressSchema>;

/** Long work that runs on a host by itself, whatever becomes of the SSH session. */
export interface HostTask {
  record: TaskRecord;
  progress: TaskProgress;
}

/** Windows Installer's code for success that needs a reboot. */
export const rebootCode = 3010;

export function hasSucceeded(progress: TaskProgress): boolean {
  return progress.state === 'ended' && [0, rebootCode].includes(progress.code);
}

export function outputPath(id: string): string {
  return `C:\\k\\oc-windows-task\\${id}\\output.log`;
}
