import { groupBy } from '../../group-by.ts';
import { shortDuration } from '../../units.ts';
import type { HostLease, RunProgress } from './host-lease.ts';

/** A command of this plugin that is at work, or was cut off with hosts to go. */
export interface Run extends Omit<RunProgress, 'id' | 'startedAt' | 'secondsLeft'> {
  command: string;
  /** The computer and the process. */
  holder: string;
  state: 'Running' | 'CutOff';
  startedAt: string;
  secondsLeft: number | null;
}

/** Each of a run's Leases has its progress, and the one that was renewed last has the newest. */
export function runsIn(leases: readonly HostLease[]): Run[] {
  const known = leases.flatMap((lease) =>
    lease.record?.run ? { ...lease, ...lease.record, run: lease.record.run } : [],
  );
  return [...groupBy(known, ({ run }) => run.id).values()].flatMap((own) => {
    const isOver = own.every(({ abandoned }) => abandoned);
    const [latest] = own.toSorted((a, b) => b.run.done - a.run.done || b.expiresAt - a.expiresAt);
    if (!latest || (isOver && latest.run.waiting === 0)) return [];
    const { user, startedAt, total, done, failed, working, waiting, secondsLeft } = latest.run;
    return {
      ...{ command: latest.command, user, holder: latest.holder },
      state: isOver ? 'CutOff' : 'Running',
      startedAt: new Date(startedAt).toISOString(),
      ...{ total, done, failed, working, waiting },
      secondsLeft: isOver ? null : (secondsLeft ?? null),
    };
  });
}

const mostNamed = 5;

export function describeProgress(run: Pick<Run, 'total' | 'done' | 'failed' | 'working' | 'waiting'>): string {
  const named = (names: readonly string[], state: string): string[] =>
    names.length === 0 ? [] : [`${names.length} ${state}${names.length > mostNamed ? '' : ` (${names.join(', ')})`}`];
  return [
    `${run.done} of ${run.total} done`,
    ...named(run.failed, 'failed'),
    ...named(run.working, 'at work'),
    ...(run.waiting > 0 ? [`${run.waiting} waiting`] : []),
  ].join(', ');
}

/** In whole minutes, since it is no better than that. */
export function describeTimeLeft(seconds: number | null | undefined): string {
  if (!seconds) return '';
  if (seconds < 60) return ', under a minute left';
  const minutes = Math.round(seconds / 60);
  return `, about ${minutes < 2 ? '1m' : shortDuration(minutes * 60_000)} left`;
}
