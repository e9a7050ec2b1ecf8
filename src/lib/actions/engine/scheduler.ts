import { EventEmitter, once } from 'node:events';
import pLimit, { type LimitFunction } from 'p-limit';
import { abortable, atMost } from '../../abortable.ts';
import type { Api } from '../../cluster/client/api.ts';
import { paths } from '../../cluster/client/paths.ts';
import { readHostLeases } from '../../cluster/resources/leases.ts';
import { readTurnClaims, type TurnClaims, writeTurnClaims } from '../../cluster/resources/turn-claims.ts';
import { windowsNodes } from '../../cluster/snapshot.ts';
import { PluginError } from '../../errors.ts';
import { type HostLease, leaseName } from '../../fleet/model/host-lease.ts';
import { isReady } from '../../fleet/model/hosts.ts';
import type { Host, Node } from '../../fleet/model/objects.ts';
import { parseNode } from '../../fleet/parse/node.ts';
import { admit, allowedUnavailable } from '../../fleet/rules/availability.ts';
import { pluginCommand } from '../../invocation.ts';

export interface Limits {
  parallel: number;
  /** A count, or a percentage of the chosen hosts. */
  maxUnavailable: { amount: number; percent: boolean };
  /** One host that the user has named, with no limit given, is their own decision, and never waits. */
  aloneGoesAhead: boolean;
  keepGoing: boolean;
}

/** The host was left alone because another had failed. */
export class NotStarted extends PluginError {}

interface Reading extends TurnClaims {
  nodes: Node[];
  /** Those of the hosts that are not this run's. */
  otherLeases: HostLease[];
}

/** Told of another run in the way, and for how long this one has had no node down because of that. */
type Waiting = (reason: string, stalledMs: number) => void;

/** How often a host that waits for another run looks again. */
const pollMs = 2000;

/** Decides when each host of a run may go ahead. */
export class Scheduler {
  /** For work that takes no node down. */
  readonly inParallel: LimitFunction;
  readonly #api: Api;
  readonly #namespace: string;
  readonly #keepGoing: boolean;
  readonly #allowed: number;
  readonly #events = new EventEmitter().setMaxListeners(0);
  readonly #staging: Set<Host>;
  /** The Nodes that this run has down, by their hosts' Leases. */
  readonly #down = new Map<string, string>();
  /** Those that it found not Ready, and may bring back. */
  readonly #foundDown: Map<string, string>;
  /** The Leases of the hosts whose turn is claimed in the cluster. */
  readonly #claimed = new Set<string>();
  /** The Nodes of the hosts that have not ended, by their Leases. */
  readonly #unfinished: Map<string, string>;
  /** The Leases of the hosts that have yet to get their turn, in the plan's order. */
  readonly #queue = new Set<string>();
  /** One reading serves all who wait, until something has changed. */
  #reading?: Promise<Reading>;
  #failed?: string;

  /** `chosen` counts the hosts that need nothing too. */
  constructor(api: Api, namespace: string, hosts: readonly Host[], chosen: number, pace: Limits) {
    const nodesOf = (some: readonly Host[]): Map<string, string> =>
      new Map(some.flatMap((host) => (host.node ? [[leaseName(host), host.node.name]] : [])));
    this.#api = api;
    this.#namespace = namespace;
    this.#keepGoing = pace.keepGoing;
    this.#allowed = chosen === 1 && pace.aloneGoesAhead ? Infinity : allowedUnavailable(pace.maxUnavailable, chosen);
    this.#staging = new Set(hosts);
    this.#foundDown = nodesOf(hosts.filter(({ node }) => node && !isReady(node)));
    this.#unfinished = nodesOf(hosts);
    this.inParallel = pLimit(pace.parallel);
  }

  enqueue(host: Host): void {
    this.#queue.add(leaseName(host));
  }

  /** Waits until every other host has staged its files too, or has ended. */
  async staged(host: Host, signal: AbortSignal): Promise<void> {
    this.#staging.delete(host);
    this.#events.emit('change');
    while (this.#staging.size > 0) await this.#change(signal);
  }

  requireNoFailure(): void {
    if (this.#failed !== undefined && !this.#keepGoing)
      throw new NotStarted(`not started, because ${this.#failed} failed`);
  }

  /** Waits until this Node may be unavailable, and claims that in the cluster. */
  async takeDown(lease: string, node: string, signal: AbortSignal, waiting: Waiting): Promise<void> {
    let stalledSince: number | undefined;
    let refusedFor: string | undefined;
    while (!this.#claimed.has(lease)) {
      const reading = (this.#reading ??= this.#read());
      const { claims, stored, nodes, otherLeases } = await abortable(reading, signal);
      if (reading !== this.#reading) continue;
      this.requireNoFailure();
      const theirs = Object.entries(claims).filter(([name]) => otherLeases.some((other) => other.name === name));
      const live = otherLeases.filter(({ abandoned }) => !abandoned);
      const ready = nodes.filter(isReady).map(({ name }) => name);
      const stillDown = [...this.#foundDown.values()].filter((name) => !ready.includes(name));
      const unavailable = nodes.filter((each) => each.unschedulable || !isReady(each)).map(({ name }) => name);
      const { verdict, down } = admit(node, {
        allowed: this.#allowed,
        unavailable,
        claimed: [...this.#down.values(), ...stillDown, ...theirs.map(([, name]) => name)],
        inProgress: [...this.#unfinished.values(), ...live.map((each) => claims[each.name] ?? each.record?.host ?? '')],
      });
      if (verdict === 'refuse') {
        // Another run may have brought its Node back and ended during the reading, so it takes two.
        if (refusedFor === down.join()) throw this.#noRoom(node, down);
        refusedFor = down.join();
        this.#reading = undefined;
        continue;
      }
      // A Node that is down already goes ahead of the queue, which may be waiting for it to come back.
      if (verdict === 'go' && !unavailable.includes(node) && [...this.#queue].indexOf(lease) > 0) {
        await this.#change(signal);
        continue;
      }
      if (verdict === 'go') {
        const own = [...this.#down].filter(([name]) => this.#claimed.has(name));
        const wanted = Object.fromEntries([...theirs, ...own, [lease, node]]) as TurnClaims['claims'];
        await this.#claim(lease, node, { claims: wanted, stored }, signal);
        continue;
      }
      const other = live.find(({ name, record }) => down.includes(claims[name] ?? record?.host ?? ''));
      const now = performance.now();
      stalledSince = other && this.#claimed.size === 0 ? (stalledSince ?? now) : undefined;
      if (!other) await this.#change(signal);
      else {
        const reason = `waiting for its turn: ${other.holder} is running ${other.record?.command} on ${other.record?.host}`;
        waiting(reason, now - (stalledSince ?? now));
        await atMost(pollMs, signal, (signal) => this.#change(signal));
        if (reading === this.#reading) this.#reading = undefined;
      }
    }
    this.requireNoFailure();
  }

  /** Takes the host's claim out of the cluster, whichever run made it. */
  async release(lease: string, signal: AbortSignal): Promise<void> {
    const api = this.#api.withSignal(signal);
    this.#claimed.delete(lease);
    for (;;) {
      const { claims, stored } = await readTurnClaims(api, this.#namespace);
      const { [lease]: claim, ...rest } = claims;
      if (claim === undefined || (await writeTurnClaims(api, this.#namespace, { claims: rest, stored }))) return;
    }
  }

  fail(host: Host): void {
    this.#failed ??= host.name;
  }

  ended(host: Host, failed: boolean): void {
    if (failed) this.fail(host);
    this.#staging.delete(host);
    for (const nodes of [this.#down, this.#foundDown, this.#unfinished, this.#queue]) nodes.delete(leaseName(host));
    this.#changed();
  }

  async #claim(lease: string, node: string, claims: TurnClaims, signal: AbortSignal): Promise<void> {
    this.#down.set(lease, node);
    const written = await writeTurnClaims(this.#api.withSignal(signal), this.#namespace, claims);
    // Creating the claims proves nothing: another run may have made and deleted them since the reading.
    if (written && claims.stored) {
      this.#claimed.add(lease);
      this.#queue.delete(lease);
    } else this.#down.delete(lease);
    this.#changed();
  }

  /** The claims come first: a run uncordons its Node before it gives its claim up, and cordons it only after making one. */
  async #read(): Promise<Reading> {
    const claims = await readTurnClaims(this.#api, this.#namespace);
    const nodes = await this.#api.list(paths.nodes(), windowsNodes);
    const leases = await readHostLeases(this.#api, this.#namespace);
    const otherLeases = leases.filter(({ name }) => !this.#unfinished.has(name));
    return { ...claims, nodes: nodes.map(parseNode), otherLeases };
  }

  #changed(): void {
    this.#reading = undefined;
    this.#events.emit('change');
  }

  #change(signal: AbortSignal): Promise<unknown> {
    return abortable(once(this.#events, 'change', { signal }), signal);
  }

  #noRoom(node: string, down: readonly string[]): PluginError {
    return new PluginError(
      `${node} may not go down: ${down.join(', ')} ${down.length > 1 ? 'are' : 'is'} unavailable already, and --max-unavailable allows ${this.#allowed}`,
      {
        hints: [
          `A Node that is cordoned or not Ready counts. Bring it back, or raise the limit. To see why: ${pluginCommand('status')}`,
          `So does one that an unfinished run was about to take down. To clear that: ${pluginCommand('repair', '--only', 'operator')}`,
        ],
      },
    );
  }
}
