import { monitored, pause, TimeUp, within } from '../../abortable.ts';
import type { Api } from '../../cluster/client/api.ts';
import { recordEvent } from '../../cluster/resources/events.ts';
import { attempt } from '../../cluster/snapshot.ts';
import { messageOf, PluginError } from '../../errors.ts';
import { stoppedServices } from '../../fleet/model/host-lease.ts';
import type { Progress } from '../../terminal.ts';
import { shortDuration } from '../../units.ts';
import type { ClusterContext } from '../context/cluster-context.ts';
import { type Action, type Change, type ChangeContext, type Invariant, PlanOutdated } from './action.ts';
import type { Checkpoint } from './checkpoint.ts';
import type { HostView } from './host-view.ts';
import type { HeldLease } from './lease.ts';
import { type ChangeResult, resultOf } from './result.ts';
import type { Target } from './target.ts';
import { startStoppedServices } from './undo/changes.ts';

export interface ApplierOptions {
  context: ClusterContext;
  action: Pick<Action, 'name'>;
  /** As the API server knows them, for Events. */
  user: string;
  timeoutMs: number;
  view: HostView;
  checkpoint?: Checkpoint;
  say: (line: string) => void;
}

const invariantPollMs = 5000;
/** How long stopped services wait for the API server, before they are started without it. */
const downtimeInOutageMs = 10_000;

class OutageWhileDown extends PlanOutdated {}

export function timedOut(timeoutMs: number, host: string, at: string, detail?: string): PluginError {
  return new PluginError(`timed out after ${shortDuration(timeoutMs)} on ${host}, at: ${at}`, {
    hints: [...(detail ? [detail] : []), 'Run the command again, or give it longer with --timeout.'],
  });
}

/** Applies changes to one host behind its Lease, with progress, results and Events. */
export class Applier {
  readonly results: ChangeResult[] = [];
  readonly #target: Target;
  readonly #lease: HeldLease;
  readonly #options: ApplierOptions;
  /** Sends no write unless the Lease is still ours. */
  readonly #api: Api;

  constructor(target: Target, lease: HeldLease, options: ApplierOptions) {
    this.#target = target;
    this.#lease = lease;
    this.#options = options;
    this.#api = options.context.api.use(async ({ method, signal }, send) => {
      if (method !== 'GET') await lease.confirm(signal);
      return send();
    });
  }

  /** The invariants are checked before and during each change, and after the last. Gives the reason if it stopped early. */
  async applyAll(
    changes: readonly Change[],
    invariants: readonly Invariant[],
    signal: AbortSignal,
  ): Promise<PlanOutdated | undefined> {
    const check = (signal: AbortSignal): Promise<unknown> =>
      Promise.all(invariants.map((invariant) => invariant(this.#api.withSignal(signal), signal)));
    const keepChecking = async (signal: AbortSignal): Promise<never> => {
      for (;;) await pause(invariantPollMs, signal).then(() => check(signal));
    };
    try {
      for (const [index, change] of changes.entries()) {
        if (change.follows) continue;
        const end = changes.findIndex((later, at) => at > index && !later.follows);
        const together = changes.slice(index, end === -1 ? undefined : end);
        const mayBeDown = changes.slice(index).some(({ startsServices }) => startsServices);
        const monitors = [keepChecking, ...(mayBeDown ? [(signal: AbortSignal) => this.#watchOutage(signal)] : [])];
        await monitored(signal, monitors, async (signal) => {
          signal.throwIfAborted();
          await check(signal);
          await this.#lease.announce(together.map(({ summary }) => summary).join('; '), signal);
          for (const each of together) await this.#apply(each, signal);
        });
      }
      await check(signal);
      return undefined;
    } catch (error) {
      if (!(error instanceof PlanOutdated)) throw error;
      if (error instanceof OutageWhileDown) await this.#startServicesMeanwhile(signal);
      else this.#options.context.terminal.note(`Looking at ${this.#target.name} again: ${error.message}`);
      return error;
    }
  }

  async #watchOutage(signal: AbortSignal): Promise<never> {
    const [lease, { outageRetry }] = [this.#lease, this.#options.context];
    while (!(stoppedServices(lease.undo).length > 0 && lease.isCutOff && outageRetry.outageMs > downtimeInOutageMs))
      await pause(500, signal);
    throw new OutageWhileDown('the API server was away');
  }

  async #startServicesMeanwhile(signal: AbortSignal): Promise<void> {
    const { error } = await attempt(this.#apply(startStoppedServices, signal));
    if (error && !signal.aborted) this.#options.context.terminal.warn(`${this.#target.name}: ${error.message}`);
    await this.#lease.renew(signal);
  }

  async #apply(change: Change, signal: AbortSignal): Promise<void> {
    const { context, timeoutMs, view } = this.#options;
    const task = view.begin(change.summary);
    let detail: string | undefined;
    const progress: Progress = {
      bytes: (done, total) => task.bytes(done, total),
      detail: (text) => task.detail((detail = text)),
    };
    const started = performance.now();
    let failed = true;
    try {
      await change.apply(this.#contextFor(signal, progress));
      failed = false;
    } catch (error) {
      if (error instanceof PluginError || !signal.aborted) throw error;
      throw signal.reason instanceof TimeUp
        ? timedOut(timeoutMs, this.#target.name, change.summary, detail)
        : signal.reason;
    } finally {
      const cutShort = signal.aborted && (context.signal.aborted || signal.reason instanceof PlanOutdated);
      if (failed) task.fail(cutShort ? 'interrupted' : 'failed');
      else task.succeed();
      this.results.push(resultOf(change, failed ? 'failed' : 'done', started));
      await this.#record(change, failed);
    }
  }

  #contextFor(signal: AbortSignal, progress: Progress): ChangeContext {
    const { context, checkpoint, say } = this.#options;
    const { terminal, operator, access, sources, snapshot } = context;
    return {
      ...{ terminal, operator, access, sources, checkpoint, say, signal, progress },
      api: this.#api.withSignal(signal),
      interrupted: context.signal,
      apiVersion: snapshot.parts.apiVersion?.value,
      target: this.#target,
      lease: this.#lease.withSignal(signal),
      connect: async (until = signal) => ({ ...(await this.#target.logIn(until)), fence: this.#lease }),
    };
  }

  /** Nothing waits for an Event, so in an outage it is lost. */
  async #record({ id, summary }: Change, failed: boolean): Promise<void> {
    const [{ host, nodeName, name }, { context, user, action }] = [this.#target, this.#options];
    const message = `${user}, running oc-windows ${action.name} as ${this.#lease.holder}: ${summary}${failed ? ': failed' : ''}`;
    const event = { host, node: nodeName ?? name, id, message, failed, operatorNamespace: context.operator.namespace };
    await within(5000, undefined, (signal) => recordEvent(context.apiWithoutRetry.withSignal(signal), event)).catch(
      (error: unknown) =>
        context.terminal.warnOnce('event', `this run's changes are not all recorded as Events: ${messageOf(error)}`),
    );
  }
}
