import { TimeUp, within } from '../abortable.ts';
import type { Progress, Task } from '../cli/terminal.ts';
import { recordEvent } from '../cluster/events.ts';
import { requireOperatorStopped } from '../cluster/pauses.ts';
import { requireRights } from '../cluster/rights.ts';
import { messageOf, PluginError } from '../errors.ts';
import { describeUndo, finishingCommand } from '../fleet/host-lease.ts';
import { pluginCommand } from '../invocation.ts';
import { shortDuration } from '../units.ts';
import { HeldLease } from './held-lease.ts';
import { isDisruptive, type Plan, planFor } from './plan.ts';
import { type ChangeResult, resultOf } from './result.ts';
import type { Action, Change, Situation } from './step.ts';
import { NotStarted, type Turns } from './turns.ts';
import { inUndoOrder, undoing } from './undo.ts';
import type { Visit } from './visit.ts';

export interface JobSetting {
  turns: Turns;
  /** For the work before a host's turn, and again for that after it. */
  timeoutMs: number;
  /** Shows one change as it is applied. */
  begin(summary: string): Task;
  waiting: (reason: string) => void;
  /** Throws unless the user agrees. */
  confirm(plan: Plan): Promise<void>;
  /** Called once all is applied, and before anything is undone. */
  succeeded(): Promise<void>;
}

const undoTimeoutMs = 10 * 60_000;
const mostLooks = 3;

/** Applies one host's plan under its Lease, and undoes what was only for a while, however it ends. */
export class Job<S extends Situation> {
  readonly results: ChangeResult[] = [];
  readonly #action: Action<S>;
  readonly #visit: Visit;
  readonly #setting: JobSetting;
  readonly #agreed: Set<string>;
  readonly #first: Plan;
  #holdsOperator = false;

  constructor(action: Action<S>, visit: Visit, plan: Plan, setting: JobSetting) {
    this.#action = action;
    this.#visit = visit;
    this.#setting = setting;
    this.#first = plan;
    this.#agreed = new Set(plan.changes.filter(({ disruptive }) => disruptive).map(({ id }) => id));
  }

  async run(): Promise<void> {
    const { context, operator } = this.#visit.run;
    const lease = await HeldLease.take(context.api, operator.namespace, this.#visit.host, this.#action.name);
    let failure: unknown;
    try {
      await within(Infinity, AbortSignal.any([context.signal, lease.lost]), (signal) => this.#proceed(lease, signal));
      await this.#setting.succeeded();
    } catch (error) {
      failure = error;
      // Before the undoing, which takes a while, so that no other host starts meanwhile.
      if (!(error instanceof NotStarted)) this.#setting.turns.fail(this.#visit.host);
    }
    const left = lease.lost.aborted || this.#action.likeKubectl ? [] : await this.#undoAll(lease);
    await lease
      .release()
      .catch((error: unknown) => left.push(`Lease ${lease.name} could not be given up: ${messageOf(error)}`));
    if (left.length === 0 && failure === undefined) return;
    if (left.length === 0) throw failure;
    const {
      message,
      hints = [],
      exitCode,
    } = failure instanceof Error
      ? (failure as Partial<PluginError>)
      : { message: `not all could be undone on ${this.#visit.name}` };
    throw new PluginError(message ?? '', {
      exitCode,
      cause: failure,
      hints: [...hints, ...left, `To finish: ${finishingCommand(this.#visit.name, lease.record)}`],
    });
  }

  async #proceed(lease: HeldLease, signal: AbortSignal): Promise<void> {
    const { turns, waiting } = this.#setting;
    const { host } = this.#visit;
    const inPhase = (phase: Change['phase']): Change[] =>
      this.#first.changes.filter((change) => change.phase === phase);
    await turns.inParallel(() => this.#timed(signal, (signal) => this.#applyAll(inPhase('stage'), lease, signal)));
    waiting('waiting for the other hosts to be staged');
    await turns.staged(host, signal);
    if (this.#visit.rollout?.isDone(host)) return;
    if (isDisruptive(this.#first)) turns.requireNoFailure();
    await this.#timed(signal, (signal) => this.#applyAll(inPhase('hold'), lease, signal));
    waiting('waiting for its turn');
    const finish = (): Promise<void> =>
      this.#timed(signal, async (signal) => {
        if (isDisruptive(this.#first)) turns.requireNoFailure();
        await this.#applyAll(await this.#settledChanges(lease, signal), lease, signal);
      });
    if (!host.node || !this.#first.changes.some(({ takesDown }) => takesDown)) return turns.inParallel(finish);
    await turns.takeDown(host.node.name, signal);
    await finish();
  }

  /** Time has passed and the operator may have acted, so only a look made under the Lease and the holds is applied. */
  async #settledChanges(lease: HeldLease, signal: AbortSignal): Promise<Change[]> {
    const visit = this.#visit;
    for (let looks = 1; looks <= mostLooks; looks++) {
      const snapshot = await visit.run.lookAgain(signal);
      visit.follow(snapshot);
      const plan = await planFor(this.#action, visit, snapshot, signal);
      for (const { refusal } of plan.changes) if (refusal) throw refusal;
      const news = plan.changes.filter(({ id }) => !this.#first.changes.some((known) => known.id === id));
      await requireRights(
        visit.run.context.api,
        news.flatMap(({ needs = [] }) => needs),
      );
      const unagreed = plan.changes.filter(({ id, disruptive }) => disruptive && !this.#agreed.has(id));
      if (unagreed.length > 0) await this.#setting.confirm(plan);
      for (const { id } of unagreed) this.#agreed.add(id);
      if (visit.nodeName && news.some(({ takesDown }) => takesDown))
        await this.#setting.turns.takeDown(visit.nodeName, signal);
      const preparations = plan.changes.filter(({ phase }) => phase !== undefined);
      if (preparations.length === 0) return plan.changes;
      await this.#applyAll(preparations, lease, signal);
    }
    throw new PluginError(`${visit.name} keeps changing under this command`, {
      hints: [`Something else is working on it: ${pluginCommand('diagnose', visit.name)}`],
    });
  }

  #timed(outer: AbortSignal, work: (signal: AbortSignal) => Promise<void>): Promise<void> {
    return within(this.#setting.timeoutMs, outer, work).catch((error: unknown) => {
      throw error instanceof TimeUp ? this.#timedOut('looking at the host') : error;
    });
  }

  #timedOut(at: string, detail?: string): PluginError {
    const message = `timed out after ${shortDuration(this.#setting.timeoutMs)} on ${this.#visit.name}, at: ${at}`;
    return new PluginError(message, {
      hints: [...(detail ? [detail] : []), 'Run the command again, or give it longer with --timeout.'],
    });
  }

  async #applyAll(changes: readonly Change[], lease: HeldLease, signal: AbortSignal): Promise<void> {
    for (const change of changes) {
      signal.throwIfAborted();
      if (this.#holdsOperator) await requireOperatorStopped(this.#visit.run.context.api, lease.namespace);
      await lease.announce(change.summary);
      await this.#apply(change, lease, signal);
      const stopped = lease.undo.some(({ kind }) => kind === 'stopped-operator');
      this.#holdsOperator ||= stopped && (change.id === 'stop-operator' || change.phase === undefined);
    }
  }

  async #apply(change: Change, lease: HeldLease, signal: AbortSignal): Promise<void> {
    const visit = this.#visit;
    const { api } = visit.run.context;
    const task = this.#setting.begin(change.summary);
    let detail: string | undefined;
    const progress: Progress = {
      bytes: (done, total) => task.bytes(done, total),
      detail: (text) => task.detail((detail = text)),
    };
    const started = performance.now();
    let failed = true;
    try {
      await change.apply({ api: api.withSignal(signal), signal, progress, visit, lease });
      failed = false;
    } catch (error) {
      if (error instanceof PluginError || !signal.aborted) throw error;
      throw signal.reason instanceof TimeUp ? this.#timedOut(change.summary, detail) : signal.reason;
    } finally {
      if (failed) task.fail(visit.run.context.signal.aborted && signal.aborted ? 'interrupted' : 'failed');
      else task.succeed();
      this.results.push(resultOf(change, failed ? 'failed' : 'done', performance.now() - started));
      const user = (await visit.run.user()) ?? 'A user';
      const message = `${user}, running oc-windows ${this.#action.name} as ${lease.holder}: ${change.summary}${failed ? ': failed' : ''}`;
      const event = { host: visit.host, node: visit.nodeName ?? visit.name, id: change.id, message, failed };
      await within(5000, undefined, (signal) => recordEvent(api.withSignal(signal), event)).catch((error: unknown) =>
        visit.run.warnOnce('event', `this run's changes are not all recorded as Events: ${messageOf(error)}`),
      );
    }
  }

  /** Gives a sentence for each thing that is left. One failure does not keep the rest from being undone. */
  async #undoAll(lease: HeldLease): Promise<string[]> {
    const left: string[] = [];
    const reached = this.results.at(-1)?.summary;
    for (const undo of inUndoOrder(lease.undo)) {
      try {
        const change = undoing(undo);
        await lease.announce(change.summary).catch(() => lease.lost.throwIfAborted());
        await within(undoTimeoutMs, lease.lost, (signal) => this.#apply(change, lease, signal));
        await lease.forget(undo);
      } catch (error) {
        left.push(`Not undone: ${describeUndo(undo)}, because ${messageOf(error)}`);
      }
    }
    // For `status`, which says where the run was.
    if (left.length > 0 && reached !== undefined) await lease.announce(reached).catch(() => undefined);
    return left;
  }
}
