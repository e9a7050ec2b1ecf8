import { timeOfLogLine } from './logs.ts';
import { eachText, type SavedObject } from './objects.ts';

/** Each says when something happened. A deadline, such as `deletionTimestamp`, may be in the future. */
const pastTimes =
  /^(?:last(?:Heartbeat|Transition|Update|Observed)Time|lastTimestamp|lastUpdated|eventTime|renewTime|startedAt|finishedAt|time)$/;
const linesLookedAt = 200;
/** A host's time that is less far ahead than this cannot be of another zone. */
const nearestZone = 30 * 60_000;

/** When an object was made, and the latest time at which it says that something happened. 0 for none. */
export interface Times {
  created: number;
  active: number;
}

export function timesOf({ kind, metadata, status, ...rest }: SavedObject): Times {
  let active = 0;
  const own = kind === 'Event' || kind === 'Lease' ? rest : undefined;
  eachText([metadata.managedFields, status, own], (key, text) => {
    if (pastTimes.test(key)) active = Math.max(active, Date.parse(text) || 0);
  });
  return { created: Date.parse(String(metadata.creationTimestamp)) || 0, active };
}

/** Ages count up to when the files were saved. The latest time in them is taken for that. */
export class SavedAt {
  #created = 0;
  #active = 0;

  note({ created, active }: Times): void {
    this.#created = Math.max(this.#created, created);
    this.#active = Math.max(this.#active, active);
  }

  /** klog gives neither year nor zone, so where there are other times, it counts only if it agrees with them. */
  latest(logs: readonly string[][]): number {
    const lines = logs.flatMap((each) => each.slice(-linesLookedAt));
    const inLogs = (isLocal: boolean, near: number): number[] =>
      lines.filter((line) => /^[IWEF]\d{4} /.test(line) === isLocal).map((line) => timeOfLogLine(line, near) ?? 0);
    const zoned = latestOf([this.#active, ...inLogs(false, 0)]);
    const local = inLogs(true, zoned || Date.now()).filter((at) => !zoned || at < zoned + nearestZone);
    return latestOf([this.#created, zoned, ...local]);
  }
}

function latestOf(times: readonly number[]): number {
  return times.reduce((latest, time) => Math.max(latest, time), 0);
}
