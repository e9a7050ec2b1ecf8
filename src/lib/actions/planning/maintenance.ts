import { PluginError } from '../../errors.ts';
import { type Boot, hasBootedSince } from '../../fleet/model/host-facts.ts';
import { hasSucceeded, type HostTask, rebootCode } from '../../fleet/model/host-task.ts';
import type { UpdateFilter, UpdateSearch } from '../../fleet/model/windows-update.ts';

export type RebootMode = 'always' | 'if-needed' | 'never';

interface Named {
  /** The same script, or the same filters, give the same key. */
  key: string;
  title: string;
  /** Those of `maintain` that ask for this work again. */
  flags: string[];
}

export type Work = Named & ({ script: string; filter?: undefined } | { filter: UpdateFilter; script?: undefined });

/** A host's record of unfinished work, and the rollout's, count for this long: a night, and the next. */
export const progressLifeMs = 48 * 3_600_000;
/** Work that was finished longer ago than this is done again, so that a nightly job does it each night. */
const doneLifeMs = 12 * 3_600_000;

export interface WorkState {
  work: Work;
  reboot: RebootMode;
  /** The user wants the work done again. */
  startOver: boolean;
  now: number;
  boot: Boot;
  /** Windows is waiting for a reboot. */
  rebootPending: boolean;
  task: HostTask | null;
  search: UpdateSearch | null;
  /** An earlier run was cut off before it learnt how the task ended. */
  isUnreported: boolean;
  /** An earlier run has left the Node cordoned until it passes the check. */
  isUnchecked: boolean;
}

export interface WorkDiff {
  /** `attach` waits for the host's task, and reports how it ended. `skip` leaves only the reboot and the check. */
  work: 'run' | 'attach' | 'skip';
  downloads: boolean;
  /** The errors that the host had before any unfinished work. Undefined if `diagnose` has to tell. */
  knownErrors?: readonly string[];
  /** The script has asked for a reboot, which has not happened. */
  wantsReboot: boolean;
  /** The host has booted since the work last changed it. */
  hasRebooted: boolean;
  /** Where an earlier run stopped. */
  note?: string;
}

/** Gives the reason if the host needs nothing. */
export function diffWork(name: string, state: WorkState): WorkDiff | { done?: string } {
  const { work, reboot, startOver, now, task, search } = state;
  const { record, progress } = task ?? {};
  const isRunning = progress?.state === 'running' && record?.kind !== 'download';
  const isOurs = record?.work === work.key && record.kind !== 'download';
  if (isRunning && !isOurs)
    throw new PluginError(`other work is still running on ${name}: ${record?.title}`, {
      hints: ['Wait for it to end. The command that began it attaches to it if it is run again.'],
    });
  const isOpen = record?.checkedAt === null && (isRunning || now - record.startedAt < progressLifeMs);
  const knownErrors = (isOpen && record.knownErrors) || undefined;
  const resumes = isOpen && isOurs && (isRunning || !startOver) && task !== null;
  const fresh: WorkDiff = { work: 'run', downloads: false, knownErrors, wantsReboot: false, hasRebooted: false };
  if (resumes) return { ...fresh, ...resumed(task, state) };
  const isOwed = state.isUnchecked || knownErrors !== undefined;
  if (search && search.updates.length > 0)
    return { ...fresh, downloads: search.updates.some(({ isDownloaded }) => !isDownloaded) };
  const isDone = isOurs && !startOver && record.checkedAt !== null && now - record.checkedAt < doneLifeMs;
  if (isDone && !isOwed && (work.script !== undefined || !state.rebootPending))
    return { done: work.filter && reboot !== 'always' ? undefined : record.title };
  if (isDone && work.script !== undefined) return { ...fresh, work: 'skip', hasRebooted: true };
  const needsNothing = search && !isOwed && (reboot === 'never' || (reboot === 'if-needed' && !state.rebootPending));
  return needsNothing ? {} : fresh;
}

function resumed({ record, progress }: HostTask, { work, boot, isUnreported }: WorkState): Partial<WorkDiff> {
  const { title } = record;
  if (progress.state === 'running')
    return { work: 'attach', note: `an earlier run began ${title}, which is still running` };
  if (progress.state === 'unstarted') return { note: `an earlier run was cut off just before ${title}` };
  if (!hasSucceeded(progress) && isUnreported)
    return { work: 'attach', note: `an earlier run was cut off during ${title}, which did not succeed` };
  if (!hasSucceeded(progress)) return { note: `an earlier run failed at ${title}, which is tried again` };
  const hasRebooted = hasBootedSince(boot, record);
  if (work.filter) return { hasRebooted, note: `an earlier run stopped between two rounds of ${title}, or after them` };
  return {
    work: 'skip',
    hasRebooted,
    wantsReboot: progress.state === 'ended' && progress.code === rebootCode && !hasRebooted,
    note: `an earlier run stopped after ${title} had succeeded, so it is not run again. To run it again, add --start-over`,
  };
}
