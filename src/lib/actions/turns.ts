import { EventEmitter, once } from 'node:events';
import pLimit, { type LimitFunction } from 'p-limit';
import { abortable } from '../abortable.ts';
import type { Api } from '../cluster/api.ts';
import { paths } from '../cluster/paths.ts';
import { windowsNodes } from '../cluster/snapshot.ts';
import { PluginError } from '../errors.ts';
import { isReady } from '../fleet/hosts.ts';
import type { Host, Node } from '../fleet/model.ts';
import { parseNode } from '../fleet/parse/node.ts';
import { pluginCommand } from '../invocation.ts';

export interface Pace {
  parallel: number;
  /** A count, or a percentage of the chosen hosts. */
  maxUnavailable: { amount: number; percent: boolean };
  /** One host that the user has named, with no limit given, is their own decision, and never waits. */
  aloneGoesAhead: boolean;
  keepGoing: boolean;
}

/** The host was left alone because another had failed. */
export class NotStarted extends PluginError {}

function isUnavailable(node: Node): boolean {
  return node.unschedulable || !isReady(node);
}

/** Decides when each host of a run may go ahead. */
export class Turns {
  /** For work that takes no node down. */
  readonly inParallel: LimitFunction;
  readonly #api: Api;
  readonly #keepGoing: boolean;
  readonly #allowed: number;
  readonly #events = new EventEmitter().setMaxListeners(0);
  readonly #staging: Set<Host>;
  /** The Nodes that this run has down, or found down and may bring back. */
  readonly #inHand: Set<string>;
  readonly #unfinished: Set<string>;
  /** One reading serves all who wait, until a host ends. */
  #nodes?: Promise<Node[]>;
  #failed?: string;

  /** `chosen` counts the hosts that need nothing too. */
  constructor(
    api: Api,
    hosts: readonly Host[],
    chosen: number,
    { parallel, maxUnavailable: { amount, percent }, aloneGoesAhead, keepGoing }: Pace,
  ) {
    this.#api = api;
    this.#keepGoing = keepGoing;
    this.#allowed =
      chosen === 1 && aloneGoesAhead ? Infinity : Math.max(1, percent ? Math.floor((chosen * amount) / 100) : amount);
    this.#staging = new Set(hosts);
    this.#inHand = new Set(hosts.flatMap(({ node }) => (node && !isReady(node) ? node.name : [])));
    this.#unfinished = new Set(hosts.flatMap(({ node }) => node?.name ?? []));
    this.inParallel = pLimit(parallel);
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

  /** Waits until this Node may be unavailable. Every Windows Node that is down counts, chosen or not. */
  async takeDown(node: string, signal: AbortSignal): Promise<void> {
    while (!this.#inHand.has(node) && this.#allowed !== Infinity) {
      const reading = (this.#nodes ??= this.#api
        .list(paths.nodes(), windowsNodes)
        .then((items) => items.map(parseNode)));
      const nodes = await abortable(reading, signal);
      if (reading !== this.#nodes) continue;
      this.requireNoFailure();
      const down = new Set([...this.#inHand, ...nodes.filter(isUnavailable).map(({ name }) => name)]);
      // A cordoned node adds nothing to the count, but still has pods, so those take turns among themselves.
      if (down.has(node) ? this.#inHand.size < this.#allowed : down.size < this.#allowed) this.#inHand.add(node);
      else if ([...down].some((name) => this.#unfinished.has(name))) await this.#change(signal);
      else throw this.#noRoom(node, [...down]);
    }
    this.requireNoFailure();
  }

  fail(host: Host): void {
    this.#failed ??= host.name;
  }

  ended(host: Host, failed: boolean): void {
    if (failed) this.fail(host);
    this.#staging.delete(host);
    for (const names of [this.#inHand, this.#unfinished]) names.delete(host.node?.name ?? '');
    this.#nodes = undefined;
    this.#events.emit('change');
  }

  #change(signal: AbortSignal): Promise<unknown> {
    return abortable(once(this.#events, 'change'), signal);
  }

  #noRoom(node: string, down: readonly string[]): PluginError {
    return new PluginError(
      `${node} may not go down: ${down.join(', ')} ${down.length > 1 ? 'are' : 'is'} unavailable already, and --max-unavailable allows ${this.#allowed}`,
      {
        hints: [
          `A Node that is cordoned or not Ready counts. Bring it back, or raise the limit. To see why: ${pluginCommand('status')}`,
        ],
      },
    );
  }
}
