import { randomBytes } from 'node:crypto';
import type { RunProgress } from '../../fleet/model/host-lease.ts';
import type { HostResult } from './result.ts';

/** Counts a run's hosts as they begin and end, and estimates the time left from those that are done. */
export class Tally {
  onChange?: () => void;
  readonly #run: Pick<RunProgress, 'id' | 'user' | 'startedAt' | 'total'>;
  readonly #now: () => number;
  readonly #waiting: Set<string>;
  /** When each began. */
  readonly #working = new Map<string, number>();
  readonly #durations: number[] = [];
  readonly #failed: string[] = [];
  #done: number;
  #mostAtOnce = 1;

  /** `total` includes the hosts that need nothing, which count as done. */
  constructor(user: string, toChange: readonly string[], total: number, now: () => number) {
    this.#run = { id: randomBytes(6).toString('hex'), user, startedAt: now(), total };
    this.#now = now;
    this.#waiting = new Set(toChange);
    this.#done = total - toChange.length;
  }

  began(name: string): void {
    this.#waiting.delete(name);
    this.#working.set(name, this.#now());
    this.#mostAtOnce = Math.max(this.#mostAtOnce, this.#working.size);
    this.onChange?.();
  }

  ended(name: string, outcome: HostResult['outcome']): void {
    const began = this.#working.get(name);
    this.#waiting.delete(name);
    this.#working.delete(name);
    if (outcome === 'failed') this.#failed.push(name);
    if (outcome === 'changed') this.#done++;
    if (outcome === 'changed' && began !== undefined) this.#durations.push(this.#now() - began);
    this.onChange?.();
  }

  get progress(): RunProgress {
    const [failed, working] = [[...this.#failed], [...this.#working.keys()]];
    return {
      ...this.#run,
      done: this.#done,
      failed,
      working,
      waiting: this.#waiting.size,
      secondsLeft: this.#secondsLeft(),
    };
  }

  /** Each host that waits takes the place that comes free first. */
  #secondsLeft(): number | undefined {
    if (this.#durations.length === 0) return undefined;
    const usual = this.#durations.reduce((sum, each) => sum + each) / this.#durations.length;
    const busy = [...this.#working.values()].map((began) => Math.max(0, began + usual - this.#now()));
    const places = Array.from({ length: this.#mostAtOnce }, (_, index) => busy[index] ?? 0).sort((a, b) => a - b);
    for (let left = this.#waiting.size; left > 0; left--) places.push((places.shift() ?? 0) + usual);
    return Math.round(Math.max(...places) / 1000);
  }
}
