import { createInterface } from 'node:readline';
import { setTimeout as delay } from 'node:timers/promises';
import { waitFor } from '../wait.ts';
import type { Api } from './client.ts';
import type { Resource } from './objects.ts';

/** `before` is absent for a new object, and `after` for a deleted one. `object` is the last that was seen of it. */
export interface Change<T> {
  object: T;
  before?: T;
  after?: T;
}

const RELIST_MS = 200;

/** A collection, kept current by a watch until the signal fires. */
export class Mirror<T extends Resource> {
  readonly #api: Api;
  readonly #path: string;
  readonly #signal: AbortSignal;
  readonly #objects = new Map<string, T>();
  readonly #listeners = new Set<(change: Change<T>) => void>();
  #revision = 0;

  constructor(api: Api, path: string, signal: AbortSignal) {
    this.#api = api;
    this.#path = path;
    this.#signal = signal;
    void this.#follow();
  }

  all(): T[] {
    return [...this.#objects.values()];
  }

  get(name: string | undefined, namespace?: string): T | undefined {
    return this.all().find(
      ({ metadata }) => metadata.name === name && (!namespace || metadata.namespace === namespace),
    );
  }

  /** Reports what exists as new, then each change. */
  listen(listener: (change: Change<T>) => void, until?: AbortSignal): void {
    this.#listeners.add(listener);
    until?.addEventListener('abort', () => this.#listeners.delete(listener));
    for (const object of this.all()) listener({ object, after: object });
  }

  /** Resolves once every change made before the call has been reported. */
  async catchUp(): Promise<void> {
    const { items, revision } = await this.#list();
    const alive = new Set(items.map(({ metadata }) => metadata.uid));
    const caughtUp = (): boolean =>
      items.every((item) => revisionOf(item) <= this.#revision) &&
      this.all().every((object) => alive.has(object.metadata.uid) || revisionOf(object) > revision);
    await waitFor(`the watch on ${this.#path} to catch up`, caughtUp, { signal: this.#signal });
  }

  async #list(): Promise<{ items: T[]; revision: number }> {
    const list = await this.#api.read<Resource & { items: T[] }>(this.#path);
    return { items: list.items, revision: revisionOf(list) };
  }

  async #follow(): Promise<void> {
    while (!this.#signal.aborted) {
      // A failure is usually a test's doing, such as removing the CRD, and passes.
      await this.#listAndWatch().catch(() => delay(RELIST_MS));
    }
  }

  async #listAndWatch(): Promise<void> {
    const { items, revision } = await this.#list();
    const alive = new Set(items.map(({ metadata }) => metadata.uid));
    for (const object of this.all().filter(({ metadata }) => !alive.has(metadata.uid))) this.#record(object, false);
    for (const object of items) this.#record(object, true);
    this.#revision = revision;

    const stream = await this.#api.open('GET', `${this.#path}?watch=true&resourceVersion=${revision}`);
    const hangUp = (): void => void stream.destroy();
    const lines = createInterface({ input: stream });
    stream.once('close', () => lines.close());
    this.#signal.addEventListener('abort', hangUp);
    try {
      this.#signal.throwIfAborted();
      for await (const line of lines) {
        const { type, object } = JSON.parse(line) as { type: string; object: T };
        if (type === 'ERROR') return;
        this.#record(object, type !== 'DELETED');
        this.#revision = revisionOf(object);
      }
    } finally {
      this.#signal.removeEventListener('abort', hangUp);
      hangUp();
    }
  }

  #record(object: T, exists: boolean): void {
    const { uid } = object.metadata;
    const before = this.#objects.get(uid);
    if (exists && before && revisionOf(before) === revisionOf(object)) return;
    if (exists) this.#objects.set(uid, object);
    else this.#objects.delete(uid);
    for (const listener of this.#listeners) listener({ object, before, after: exists ? object : undefined });
  }
}

function revisionOf({ metadata }: Resource): number {
  return Number(metadata.resourceVersion);
}
