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
  readonly #inOrder = pLimit(1);
  readonly #events = new EventEmitter().setMaxListeners(0);
  readonly #staging: Set<Host>;
  /** The Nodes that this run has down, or found down and may bring back. */
  readonly #inHand: Set<string>;
  #failed?: string;

  /** `chosen` counts the hosts that need nothing too. A single chosen host is the user's own decision, and never waits. */
  constructor(
    api: Api,
    hosts: readonly Host[],
    chosen: number,
    { parallel, maxUnavailable: { amount, percent }, keepGoing }: Pace,
  ) {
    this.#api = api;
    this.#keepGoing = keepGoing;
    this.#allowed = chosen === 1 ? Infinity : Math.max(1, percent ? Math.floor((chosen * amount) / 100) : amount);
    this.#staging = new Set(hosts);
    this.#inHand = new Set(hosts.flatMap(({ node }) => (node && isUnavailable(node) ? node.name : [])));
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
    if (this.#inHand.has(node) || this.#allowed === Infinity) return this.requireNoFailure();
    await this.#inOrder(async () => {
      for (;;) {
        const busy = [...this.#inHand];
        const nodes = (await this.#api.list(paths.nodes(), windowsNodes)).map(parseNode);
        const down = new Set([...busy, ...nodes.filter(isUnavailable).map(({ name }) => name)]);
        this.requireNoFailure();
        if (down.size < this.#allowed || down.has(node)) return void this.#inHand.add(node);
        if (busy.length === 0) throw this.#noRoom(node, [...down]);
        while (busy.every((name) => this.#inHand.has(name))) await this.#change(signal);
      }
    });
  }

  ended(host: Host, failed: boolean): void {
    if (failed) this.#failed ??= host.name;
    this.#staging.delete(host);
    this.#inHand.delete(host.node?.name ?? '');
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
