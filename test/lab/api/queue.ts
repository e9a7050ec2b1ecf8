const FIRST_RETRY_MS = 100;
const LAST_RETRY_MS = 5000;

/** A handler returns this to be called again later without having failed. */
export const AGAIN = 'again';

export type Handler = (key: string) => Promise<typeof AGAIN | void>;

/** A controller's work queue: one key at a time, each once however often it was added, and failures retried. */
export class Queue {
  readonly #handle: Handler;
  readonly #onError: (key: string, error: Error) => void;
  readonly #signal: AbortSignal;
  readonly #due = new Set<string>();
  readonly #retries = new Map<string, { delayMs: number; timer: NodeJS.Timeout }>();
  #working: Promise<void> | undefined;

  constructor(handle: Handler, onError: (key: string, error: Error) => void, signal: AbortSignal) {
    this.#handle = handle;
    this.#onError = onError;
    this.#signal = signal;
  }

  /** Work that waits to be retried does not count. */
  get busy(): boolean {
    return this.#working !== undefined;
  }

  add(key = ''): void {
    if (this.#signal.aborted) return;
    this.#due.add(key);
    this.#working ??= this.#work();
  }

  async idle(): Promise<void> {
    await this.#working;
  }

  async #work(): Promise<void> {
    await Promise.resolve();
    for (const key of this.#due) {
      this.#due.delete(key);
      if (!this.#signal.aborted) await this.#attempt(key);
    }
    this.#working = undefined;
  }

  async #attempt(key: string): Promise<void> {
    const last = this.#retries.get(key);
    clearTimeout(last?.timer);
    this.#retries.delete(key);
    try {
      if ((await this.#handle(key)) !== AGAIN) return;
    } catch (error) {
      if (!this.#signal.aborted) this.#onError(key, error as Error);
    }
    const delayMs = last ? Math.min(last.delayMs * 2, LAST_RETRY_MS) : FIRST_RETRY_MS;
    this.#retries.set(key, { delayMs, timer: setTimeout(() => this.add(key), delayMs).unref() });
  }
}
