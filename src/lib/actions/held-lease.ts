import { hostname, userInfo } from 'node:os';
import { isDeepStrictEqual } from 'node:util';
import pLimit from 'p-limit';
import { hasStatus } from '../cluster/api-error.ts';
import type { Api } from '../cluster/api.ts';
import { thisProcess, withDeathsHere } from '../cluster/leases.ts';
import { parseHostLease } from '../fleet/parse/lease.ts';
import { paths } from '../cluster/paths.ts';
import { PluginError } from '../errors.ts';
import {
  type HostLease,
  leaseLabel,
  leaseName,
  type LeaseRecord,
  recordAnnotation,
  recordVersion,
  type Undo,
} from '../fleet/host-lease.ts';
import type { Host } from '../fleet/model.ts';
import { versionOf } from '../fleet/standing.ts';
import { pluginCommand } from '../invocation.ts';
import { shortDuration } from '../units.ts';

const durationSeconds = 30;
const renewEveryMs = 8000;
const writeTimeoutMs = 20_000;

/** This run's Lease on one host, with the list of what it has to undo. */
export class HeldLease {
  readonly name: string;
  readonly namespace: string;
  readonly #api: Api;
  readonly holder = `${localUser()}@${hostname()} (pid ${process.pid})`;
  /** When this run began, or the dead one that it took over from. */
  since: number;
  readonly #inTurn = pLimit(1);
  readonly #lost = new AbortController();
  #record: LeaseRecord;
  #stored?: HostLease;
  #renewal?: NodeJS.Timeout;

  private constructor(api: Api, namespace: string, host: Host, command: string) {
    this.#api = api;
    this.name = leaseName(host);
    this.namespace = namespace;
    this.since = api.now();
    this.#record = {
      version: recordVersion,
      host: host.name,
      command,
      errand: errandOf(command, host),
      process: thisProcess(),
      undo: [],
    };
  }

  /** An abandoned Lease is taken over, with all that it had left to undo. */
  static async take(api: Api, namespace: string, host: Host, command: string): Promise<HeldLease> {
    const lease = new HeldLease(api, namespace, host, command);
    await lease.#acquire();
    // A missed renewal does no harm by itself: the Lease is written again before each change.
    lease.#renewal = setInterval(() => void lease.#save((record) => record).catch(() => undefined), renewEveryMs);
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

  /** Proves that the Lease is still ours, and tells others what we are doing. */
  announce(change: string): Promise<void> {
    return this.#save((record) => ({ ...record, change }));
  }

  remember(undo: Undo, inPlaceOf: Undo = undo): Promise<void> {
    return this.#save((record) => ({ ...record, undo: [...without(record.undo, inPlaceOf), undo] }));
  }

  forget(undo: Undo): Promise<void> {
    return this.#save((record) => ({ ...record, undo: without(record.undo, undo) }));
  }

  async forgetAll(...kinds: Undo['kind'][]): Promise<void> {
    for (const undo of this.undo.filter(({ kind }) => kinds.includes(kind))) await this.forget(undo);
  }

  /** With something left to undo, the Lease stays, expired, for `status` to report and the next run to finish. */
  async release(): Promise<void> {
    clearInterval(this.#renewal);
    if (this.lost.aborted) return;
    if (this.undo.length > 0) return this.#save((record) => record, this.#api.now() - (durationSeconds + 5) * 1000);
    await this.#inTurn(() =>
      this.#whileOurs((api, { uid, resourceVersion }) =>
        api.delete(this.#path, { preconditions: { uid, resourceVersion } }),
      ),
    );
  }

  get #path(): string {
    return paths.leases(this.namespace, this.name);
  }

  async #acquire(): Promise<void> {
    for (let attempt = 1; ; attempt++) {
      const api = this.#api.withSignal(AbortSignal.timeout(writeTimeoutMs));
      const found = await this.#read(api);
      if (found !== undefined) requireFree(found, this.#record.host, api.now());
      const { command, errand } = this.#record;
      const inherited = ['configure', 'reconfigure'].includes(command) ? undefined : found?.record?.errand;
      this.#record = { ...this.#record, errand: errand ?? inherited, undo: found?.record?.undo ?? [] };
      this.since = found?.acquiredAt ?? this.since;
      const body = this.#body(this.#record, api.now(), found);
      try {
        const raw = await (found ? api.replace(this.#path, body) : api.create(paths.leases(this.namespace), body));
        this.#stored = parseHostLease(raw, api.now());
        return;
      } catch (error) {
        if (!hasStatus(error, 404, 409) || attempt === 3) throw error;
      }
    }
  }

  #save(edit: (record: LeaseRecord) => LeaseRecord, renewedAt?: number): Promise<void> {
    return this.#inTurn(async () => {
      const record = edit(this.#record);
      await this.#whileOurs(async (api, stored) => {
        const raw = await api.replace(this.#path, this.#body(record, renewedAt ?? api.now(), stored));
        this.#stored = parseHostLease(raw, api.now());
      });
      this.#record = record;
    });
  }

  /** A conflict may be only our own earlier write, whose reply was lost. */
  async #whileOurs(write: (api: Api, stored: HostLease) => Promise<void>): Promise<void> {
    const api = this.#api.withSignal(AbortSignal.timeout(writeTimeoutMs));
    for (let attempt = 1; ; attempt++) {
      if (this.#stored?.holder !== this.holder) this.#lose(this.#stored);
      try {
        return await write(api, this.#stored);
      } catch (error) {
        if (!hasStatus(error, 404, 409) || attempt === 3) throw error;
        this.#stored = await this.#read(api);
      }
    }
  }

  #lose(found: HostLease | undefined): never {
    const reason = found === undefined ? 'it was deleted' : `${found.holder} has taken it over`;
    const hints = [`To see where things stand: ${pluginCommand('status', this.#record.host)}`];
    this.#lost.abort(new PluginError(`lost the Lease on ${this.#record.host}: ${reason}`, { hints }));
    throw this.lost.reason;
  }

  async #read(api: Api): Promise<HostLease | undefined> {
    const raw = await api.get(this.#path);
    return raw === undefined ? undefined : withDeathsHere(parseHostLease(raw, api.now()));
  }

  #body(record: LeaseRecord, renewedAt: number, stored: HostLease | undefined): object {
    return {
      apiVersion: 'coordination.k8s.io/v1',
      kind: 'Lease',
      metadata: {
        name: this.name,
        // With a UID, a Lease that has been deleted is a conflict, and is not made again.
        uid: stored?.uid,
        resourceVersion: stored?.resourceVersion,
        labels: { [leaseLabel]: 'true' },
        annotations: { [recordAnnotation]: JSON.stringify(record) },
      },
      spec: {
        holderIdentity: this.holder,
        leaseDurationSeconds: durationSeconds,
        acquireTime: microTime(this.since),
        renewTime: microTime(renewedAt),
      },
    };
  }
}

export function requireFree(lease: HostLease, hostName: string, now: number): void {
  const { record, holder } = lease;
  if (!lease.abandoned) {
    const doing = record ? `running ${record.command}` : 'working';
    throw new PluginError(`${holder} has been ${doing} on ${hostName} for ${shortDuration(now - lease.acquiredAt)}`, {
      hints: [
        ...(record?.change ? [`It is at: ${record.change}`] : []),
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

function errandOf(command: string, { node, entry }: Host): LeaseRecord['errand'] {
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
