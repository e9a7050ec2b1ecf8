import { randomBytes } from 'node:crypto';
import { hostname, userInfo } from 'node:os';
import { isDeepStrictEqual } from 'node:util';
import pLimit from 'p-limit';
import { abortable } from '../../abortable.ts';
import { hasStatus } from '../../cluster/client/api-error.ts';
import type { Api } from '../../cluster/client/api.ts';
import { paths } from '../../cluster/client/paths.ts';
import { markAbandonedIfProcessDied, thisProcess } from '../../cluster/resources/leases.ts';
import { PluginError } from '../../errors.ts';
import {
  type HostLease,
  leaseLabel,
  leaseName,
  type LeaseRecord,
  recordAnnotation,
  recordVersion,
  type RunProgress,
  type Undo,
} from '../../fleet/model/host-lease.ts';
import { versionOf } from '../../fleet/model/node-state.ts';
import type { Host } from '../../fleet/model/objects.ts';
import { parseHostLease } from '../../fleet/parse/lease.ts';
import type { Fence } from '../../host/fence.ts';
import { pluginCommand } from '../../invocation.ts';
import { shortDuration } from '../../units.ts';

const renewEveryMs = 8000;
/** With less than this left, the Lease is renewed before anything is changed. */
const leastLeftMs = 15_000;
/** Each run knows the API server's clock only to a second or two. */
const clockSlackMs = 4000;

/** What a change sees of the Lease: the list of things to undo. */
export interface UndoLog {
  readonly name: string;
  readonly namespace: string;
  /** When this run began, or the dead one that it took over from. */
  readonly since: number;
  readonly record: LeaseRecord;
  readonly undo: readonly Undo[];
  remember(undo: Undo, inPlaceOf?: Undo): Promise<void>;
  forget(undo: Undo): Promise<void>;
  forgetAll(...kinds: Undo['kind'][]): Promise<void>;
  /** Notes that the runs which held the Lease before can change nothing more. */
  markFenced(): Promise<void>;
}

type Edit = (record: LeaseRecord) => LeaseRecord;

/** This run's Lease on one host. */
export class HeldLease implements Fence {
  readonly name: string;
  readonly namespace: string;
  readonly holder = `${localUser()}@${hostname()} (pid ${process.pid})`;
  readonly token = randomBytes(8).toString('hex');
  /** The abandoned Lease that this one took over. */
  predecessor?: HostLease;
  /** Not bound to Ctrl-C: a write that has begun is seen through, whoever waits for it. */
  readonly #api: Api;
  readonly #oneAtATime = pLimit(1);
  readonly #lost = new AbortController();
  readonly #ended = new AbortController();
  #since: number;
  #durationSeconds = 30;
  /** By both clocks: the monotonic one may stand still while a laptop sleeps, and the other may be set back. */
  #expiry = { monotonic: 0, wall: 0 };
  #record: LeaseRecord;
  #stored?: HostLease;
  #renewal?: NodeJS.Timeout;
  #unansweredSince?: number;
  #progress?: () => RunProgress | undefined;
  /** Whose name is on the Lease. */
  #signedBy = this.holder;

  private constructor(api: Api, namespace: string, host: Host, command: string) {
    this.#api = api.withSignal(this.#ended.signal);
    this.name = leaseName(host);
    this.namespace = namespace;
    this.#since = api.now();
    this.#record = {
      version: recordVersion,
      host: host.name,
      command,
      errand: unfinishedWorkOf(command, host),
      process: thisProcess(),
      token: this.token,
      undo: [],
    };
  }

  /** An abandoned Lease is taken over, with all that it had left to undo. */
  static async take(
    api: Api,
    namespace: string,
    host: Host,
    command: string,
    signal: AbortSignal,
    progress?: () => RunProgress,
  ): Promise<HeldLease> {
    const lease = new HeldLease(api, namespace, host, command);
    lease.#progress = progress;
    await lease.#acquire(api.withSignal(signal));
    // A missed renewal does no harm by itself: the Lease is confirmed before each write and each script.
    lease.#renewal = setInterval(() => {
      if (lease.#oneAtATime.activeCount === 0) lease.renew(lease.lost).catch(() => undefined);
    }, renewEveryMs);
    return lease;
  }

  /** Aborted when another run has taken the Lease, and with it the duty to undo. */
  get lost(): AbortSignal {
    return this.#lost.signal;
  }

  get undo(): readonly Undo[] {
    return this.#record.undo;
  }

  get record(): LeaseRecord {
    return this.#record;
  }

  /** Whether the Lease cannot be written, which tells an outage from one request that keeps failing. */
  get isCutOff(): boolean {
    return performance.now() - (this.#unansweredSince ?? Infinity) > 1000;
  }

  heldUntil(): number {
    return performance.now() + this.#msLeft() - clockSlackMs;
  }

  async confirm(signal: AbortSignal): Promise<void> {
    this.lost.throwIfAborted();
    while (this.#msLeft() < leastLeftMs) await this.renew(signal);
  }

  renew(signal: AbortSignal): Promise<void> {
    return this.#save((record) => record, signal);
  }

  extend(signal: AbortSignal): Promise<void> {
    this.#durationSeconds *= 2;
    return this.renew(signal);
  }

  /** Proves that the Lease is still ours, and tells others what we are doing. */
  announce(change: string, signal: AbortSignal): Promise<void> {
    return this.#save((record) => ({ ...record, change }), signal);
  }

  /** The undo list, for a change that stops waiting when `signal` fires. */
  withSignal(signal: AbortSignal): UndoLog {
    const current = (): LeaseRecord => this.#record;
    const edit = (change: (undo: Undo[]) => Undo[]): Promise<void> =>
      this.#save((record) => ({ ...record, undo: change(record.undo) }), signal);
    return {
      name: this.name,
      namespace: this.namespace,
      since: this.#since,
      get record() {
        return current();
      },
      get undo() {
        return current().undo;
      },
      remember: (undo, inPlaceOf = undo) => edit((list) => [...without(list, inPlaceOf), undo]),
      forget: (undo) => edit((list) => without(list, undo)),
      async forgetAll(...kinds) {
        if (current().undo.some(({ kind }) => kinds.includes(kind)))
          await edit((list) => list.filter(({ kind }) => !kinds.includes(kind)));
      },
      markFenced: () => this.#save((record) => ({ ...record, superseded: undefined }), signal),
    };
  }

  /** With something left to undo, the Lease stays, expired, for `status` to report and the next run to finish. */
  async release(reached?: string): Promise<void> {
    clearInterval(this.#renewal);
    await this.#oneAtATime(() =>
      this.undo.length > 0
        ? this.#write({ ...this.#record, change: reached ?? this.#record.change }, (this.#durationSeconds + 5) * 1000)
        : this.#whileOurs(({ uid, resourceVersion }) =>
            this.#api.delete(this.#path, { preconditions: { uid, resourceVersion } }),
          ),
    );
  }

  /** For a run that has undone nothing: what is left is still the earlier run's, and goes by its name. */
  handBack(): Promise<void> {
    const { holder, record } = this.predecessor ?? {};
    clearInterval(this.#renewal);
    if (holder === undefined || !record) return this.release();
    void this.#oneAtATime(() => {
      this.#record = { ...this.#record, command: record.command, change: record.change };
      this.#progress = () => record.run;
      this.#signedBy = holder;
    });
    return this.release();
  }

  /** Leaves the Lease to expire, for when the API server cannot be told. */
  abandon(): void {
    clearInterval(this.#renewal);
    this.#ended.abort();
  }

  get #path(): string {
    return paths.leases(this.namespace, this.name);
  }

  #msLeft(): number {
    return Math.min(this.#expiry.monotonic - performance.now(), this.#expiry.wall - Date.now());
  }

  async #acquire(api: Api): Promise<void> {
    for (let attempt = 1; ; attempt++) {
      const found = await this.#read(api);
      // Our own write may have been stored, and its reply lost.
      if (found?.record?.token === this.token) return void (this.#stored = found);
      if (found !== undefined) requireFree(found, this.#record.host, api.now());
      this.#inherit(found);
      try {
        return await this.#send(api, this.#record, found);
      } catch (error) {
        if (!hasStatus(error, 404, 409) || attempt === 3) throw error;
      }
    }
  }

  #inherit(found: HostLease | undefined): void {
    const { command, errand } = this.#record;
    const earlier = found?.record;
    this.predecessor = found;
    this.#since = found?.acquiredAt ?? this.#since;
    this.#record = {
      ...this.#record,
      errand: errand ?? (['configure', 'reconfigure'].includes(command) ? undefined : earlier?.errand),
      superseded: earlier && [...(earlier.superseded ?? []), ...(earlier.token ? [earlier.token] : [])],
      undo: earlier?.undo ?? [],
    };
  }

  #save(edit: Edit, signal: AbortSignal): Promise<void> {
    const saved = this.#oneAtATime(() => (signal.aborted ? undefined : this.#write(edit(this.#record))));
    return abortable(saved, signal);
  }

  async #write(record: LeaseRecord, ageMs = 0): Promise<void> {
    await this.#whileOurs((stored) => this.#send(this.#api, record, stored, ageMs));
    this.#record = record;
  }

  /** A conflict may be only our own earlier write, whose reply was lost. */
  async #whileOurs(write: (stored: HostLease) => Promise<void>): Promise<void> {
    for (let attempt = 1; ; attempt++) {
      const stored = this.#stored;
      if (stored?.record?.token !== this.token || ![this.holder, this.#signedBy].includes(stored.holder))
        this.#lose(stored);
      try {
        return await write(stored);
      } catch (error) {
        if (!hasStatus(error, 404, 409) || attempt === 3) throw error;
        this.#stored = await this.#read(this.#api);
      }
    }
  }

  #lose(found: HostLease | undefined): never {
    const reason = found === undefined ? 'another run has ended or deleted it' : `${found.holder} has taken it over`;
    const hints = [`To see where things stand: ${pluginCommand('status', this.#record.host)}`];
    clearInterval(this.#renewal);
    this.#lost.abort(new PluginError(`lost the Lease on ${this.#record.host}: ${reason}`, { hints }));
    throw this.lost.reason;
  }

  async #read(api: Api): Promise<HostLease | undefined> {
    const raw = await api.get(this.#path);
    return raw === undefined ? undefined : markAbandonedIfProcessDied(parseHostLease(raw, api.now()));
  }

  async #send(api: Api, record: LeaseRecord, stored: HostLease | undefined, ageMs = 0): Promise<void> {
    const lifeMs = this.#durationSeconds * 1000 - ageMs;
    const expiry = { monotonic: performance.now() + lifeMs, wall: Date.now() + lifeMs };
    const body = {
      apiVersion: 'coordination.k8s.io/v1',
      kind: 'Lease',
      metadata: {
        name: this.name,
        // With a UID, a Lease that has been deleted is a conflict, and is not made again.
        uid: stored?.uid,
        resourceVersion: stored?.resourceVersion,
        labels: { [leaseLabel]: 'true' },
        annotations: { [recordAnnotation]: JSON.stringify({ ...record, run: this.#progress?.() }) },
      },
      spec: {
        holderIdentity: this.#signedBy,
        leaseDurationSeconds: this.#durationSeconds,
        acquireTime: microTime(this.#since),
        renewTime: microTime(api.now() - ageMs),
      },
    };
    this.#unansweredSince ??= performance.now();
    const raw = await (stored ? api.replace(this.#path, body) : api.create(paths.leases(this.namespace), body));
    this.#stored = parseHostLease(raw, api.now());
    this.#expiry = expiry;
    this.#unansweredSince = undefined;
  }
}

export function requireFree(lease: HostLease, hostName: string, now: number): void {
  const { record, holder } = lease;
  if (!lease.abandoned) {
    const doing = record ? `running ${record.command}` : 'working';
    const run = record?.run;
    const isQueued = run !== undefined && run.total > 1 && !run.working.includes(hostName);
    throw new PluginError(`${holder} has been ${doing} on ${hostName} for ${shortDuration(now - lease.acquiredAt)}`, {
      hints: [
        ...(record?.change ? [`It is at: ${record.change}`] : []),
        ...(isQueued
          ? [
              `${hostName} is waiting for its turn, and is locked until it has had it. ${run.done} of ${run.total} hosts are done. Ctrl-C on that run frees those that wait.`,
            ]
          : []),
        `Wait for it to end. If it has died, its Lease ${lease.name} expires in ${shortDuration(lease.expiresAt - now)}.`,
      ],
    });
  }
  if (record === undefined) {
    throw new PluginError(`${holder} left Lease ${lease.name} on ${hostName} in a form that this plugin cannot read`, {
      hints: [`It may list things to undo, in its annotation ${recordAnnotation}. A newer plugin may read it.`],
    });
  }
}

function unfinishedWorkOf(command: string, { node, entry }: Host): LeaseRecord['errand'] {
  if (command === 'deconfigure') return { command };
  return command === 'configure' && versionOf(node) === undefined ? { command, username: entry?.username } : undefined;
}

function without(list: readonly Undo[], undo: Undo): Undo[] {
  return list.filter((each) => !isDeepStrictEqual(each, undo));
}

function microTime(ms: number): string {
  return new Date(ms).toISOString().replace('Z', '000Z');
}

function localUser(): string {
  try {
    return userInfo().username;
  } catch {
    // A container's user often has no name.
    return 'someone';
  }
}
