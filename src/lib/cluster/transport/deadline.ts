import { shortDuration } from '../../units.ts';

/** A signal that follows another, and is also aborted when a timer runs out. */
export class Deadline {
  readonly #controller = new AbortController();
  readonly signal = this.#controller.signal;
  readonly #outer: AbortSignal;
  readonly #follow = (): void => this.#controller.abort(this.#outer.reason);
  #timer?: NodeJS.Timeout;

  constructor(outer: AbortSignal) {
    this.#outer = outer;
    if (outer.aborted) this.#follow();
    else outer.addEventListener('abort', this.#follow);
  }

  /** Starts the timer anew. With no time, stops it. */
  set(ms?: number): void {
    clearTimeout(this.#timer);
    if (ms === undefined) return;
    this.#timer = setTimeout(() => this.#controller.abort(new Error(`no answer within ${shortDuration(ms)}`)), ms);
  }

  cancel(): void {
    this.#controller.abort();
  }

  release(): void {
    this.set();
    this.#outer.removeEventListener('abort', this.#follow);
  }
}
