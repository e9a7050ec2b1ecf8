import { TimeUp, within } from '../../abortable.ts';
import { requireRights } from '../../cluster/resources/rights.ts';
import { messageOf, PluginError } from '../../errors.ts';
import { finishingCommand, type RunProgress } from '../../fleet/model/host-lease.ts';
import { pluginCommand } from '../../invocation.ts';
import type { Observed } from '../planning/observed.ts';
import { type Action, type Change, PlanOutdated, rightsFor } from './action.ts';
import { Applier, type ApplierOptions, timedOut } from './applier.ts';
import { HeldLease } from './lease.ts';
import { isDisruptive, type Plan } from './plan.ts';
import type { Planned, Planner } from './planner.ts';
import type { ChangeResult } from './result.ts';
import { NotStarted, type Scheduler } from './scheduler.ts';
import { takeOver } from './take-over.ts';
import type { Target } from './target.ts';
import { undoAll } from './undo/undo-all.ts';

export interface JobOptions<S extends Observed> extends ApplierOptions {
  action: Action<S>;
  planner: Planner<S>;
  scheduler: Scheduler;
  progress: () => RunProgress;
  /** It is one of several hosts, and a rerun skips those that are done. */
  isOfRollout?: boolean;
  /** Called when the host has its turn. */
  began(): void;
  /** Throws unless the user agrees. */
  confirm(plan: Plan): Promise<void>;
  /** Called once all is applied, and before anything is undone. */
  succeeded(): Promise<void>;
}

const mostLooks = 6;

/** Applies one host's plan under its Lease, and undoes what was only for a while, however it ends. */
export class HostJob<S extends Observed> {
  results: ChangeResult[] = [];
  readonly #target: Target;
  readonly #options: JobOptions<S>;
  readonly #agreed: Set<string>;
  readonly #first: Plan;
  #mayHaveTurn = false;

  constructor({ target, plan }: Planned, options: JobOptions<S>) {
    this.#target = target;
    this.#options = options;
    this.#first = plan;
    this.#agreed = new Set(plan.changes.filter(({ disruptive }) => disruptive).map(({ id }) => id));
  }

  async run(): Promise<void> {
    const target = this.#target;
    const { context, action, progress, scheduler, isOfRollout } = this.#options;
    if (target.host.node && this.#first.changes.some(({ takesDown }) => takesDown)) scheduler.enqueue(target.host);
    const lease = await within(this.#options.timeoutMs, context.signal, (signal) =>
      HeldLease.take(context.api, context.operator.namespace, target.host, action.name, signal, progress),
    );
    this.#mayHaveTurn = lease.predecessor !== undefined;
    const applier = new Applier(target, lease, this.#options);
    this.results = applier.results;
    let failure: unknown;
    try {
      await within(Infinity, [context.signal, lease.lost], (signal) => this.#proceed(applier, lease, signal));
      await this.#options.succeeded();
    } catch (error) {
      failure = error;
      // Before the undoing, which takes a while, so that no other host starts meanwhile.
      if (!(error instanceof NotStarted)) scheduler.fail(target.host);
    }
    const reached = this.results.at(-1)?.summary;
    const { left, apiIsAway } = action.likeKubectl
      ? { left: [], apiIsAway: false }
      : await undoAll(applier, context.outageRetry, lease);
    if (apiIsAway) lease.abandon();
    else if (!lease.lost.aborted) left.push(...(await this.#release(lease, left.length > 0 ? reached : undefined)));
    // The run that took the Lease over has the duty to undo.
    if (lease.lost.aborted) throw lease.lost.reason;
    if (left.length === 0 && failure === undefined) return;
    if (left.length === 0) throw failure;
    const reason: Error & Partial<PluginError> =
      failure instanceof Error ? failure : new Error(`not all could be undone on ${target.name}`);
    const { message, hints = [], exitCode } = reason;
    const finish = finishingCommand(target.name, lease.record, target.host);
    const next = isOfRollout
      ? [
          'To finish the rollout, run the same command again. It skips the hosts that are done.',
          `To finish ${target.name} alone: ${finish}`,
        ]
      : [`To finish: ${finish}`];
    throw new PluginError(message, {
      exitCode,
      cause: failure,
      hints: [...hints, ...left, ...next],
    });
  }

  /** `reached` stays on a Lease that has things left to undo, for `status` to say where the run was. */
  async #release(lease: HeldLease, reached: string | undefined): Promise<string[]> {
    try {
      if (this.#mayHaveTurn) await this.#options.scheduler.release(lease.name, lease.lost);
      await (this.#options.action.likeKubectl ? lease.handBack() : lease.release(reached));
      return [];
    } catch (error) {
      lease.abandon();
      return [`Lease ${lease.name} could not be given up: ${messageOf(error)}`];
    }
  }

  async #proceed(applier: Applier, lease: HeldLease, signal: AbortSignal): Promise<void> {
    const { scheduler, view, checkpoint, action } = this.#options;
    const { host } = this.#target;
    const prepare = (changes: readonly Change[]): Promise<void> =>
      this.#timed(signal, (signal) => applier.applyAll(changes, [], signal).then(() => undefined));
    const inPhase = (phase: Change['phase']): Change[] =>
      this.#first.changes.filter((change) => change.phase === phase);
    const takingOver = lease.predecessor && !action.likeKubectl ? [takeOver(lease.predecessor)] : [];
    await scheduler.inParallel(() => prepare([...takingOver, ...inPhase('stage')]));
    view.waiting('waiting for the other hosts to be staged');
    await scheduler.staged(host, signal);
    if (checkpoint?.isDone(host)) return;
    if (isDisruptive(this.#first)) scheduler.requireNoFailure();
    await prepare(inPhase('hold'));
    view.waiting('waiting for its turn');
    const finish = (): Promise<void> =>
      this.#timed(signal, async (signal) => {
        if (isDisruptive(this.#first)) scheduler.requireNoFailure();
        this.#options.began();
        await this.#reconcile(applier, lease, signal);
      });
    if (!host.node || !this.#first.changes.some(({ takesDown }) => takesDown)) return scheduler.inParallel(finish);
    await this.#takeTurn(lease, host.node.name, signal);
    await finish();
  }

  /** Another run may take for ever, so the operator is held for it no longer than `--timeout`. */
  #takeTurn(lease: HeldLease, node: string, signal: AbortSignal): Promise<void> {
    const { scheduler, view, timeoutMs } = this.#options;
    this.#mayHaveTurn = true;
    return scheduler.takeDown(lease.name, node, signal, (reason, stalledMs) => {
      if (lease.undo.length > 0 && stalledMs > timeoutMs) throw timedOut(timeoutMs, this.#target.name, reason);
      view.waiting(reason, true);
    });
  }

  /** Time has passed and the operator may have acted, so only a look made under the Lease and the holds is applied. */
  async #reconcile(applier: Applier, lease: HeldLease, signal: AbortSignal): Promise<void> {
    const target = this.#target;
    let outdated: PlanOutdated | undefined;
    for (let looks = 1; looks <= mostLooks; looks++) {
      const { changes, invariants } = await this.#planAgain(lease, signal);
      const preparations = changes.filter(({ phase }) => phase !== undefined);
      const prepares = preparations.length > 0;
      outdated = await applier.applyAll(prepares ? preparations : changes, prepares ? [] : invariants, signal);
      if (!prepares && !outdated) return;
    }
    const why = outdated ? `: ${outdated.message}` : '';
    throw new PluginError(`${target.name} keeps changing under this command${why}`, {
      hints: [`Something else is working on it: ${pluginCommand('diagnose', target.name)}`],
    });
  }

  /** What is new in the plan needs the rights, the consent and the turn that the first plan needed. */
  async #planAgain(lease: HeldLease, signal: AbortSignal): Promise<Plan> {
    const target = this.#target;
    const plan = await this.#options.planner.planAgain(target, signal);
    for (const { id, refusal, ifUndone } of plan.changes) {
      if (refusal) throw refusal;
      if (ifUndone && this.results.some((result) => result.id === id && result.state === 'done')) throw ifUndone;
    }
    const news = plan.changes.filter(({ id }) => !this.#first.changes.some((known) => known.id === id));
    await requireRights(this.#options.context.api.withSignal(signal), rightsFor(news));
    const unagreed = plan.changes.filter(({ id, disruptive }) => disruptive && !this.#agreed.has(id));
    if (unagreed.length > 0) await this.#options.confirm(plan);
    for (const { id } of unagreed) this.#agreed.add(id);
    if (target.nodeName && news.some(({ takesDown }) => takesDown))
      await this.#takeTurn(lease, target.nodeName, signal);
    return plan;
  }

  #timed(outer: AbortSignal, work: (signal: AbortSignal) => Promise<void>): Promise<void> {
    const { timeoutMs } = this.#options;
    return within(timeoutMs, outer, work).catch((error: unknown) => {
      throw error instanceof TimeUp ? timedOut(timeoutMs, this.#target.name, 'looking at the host') : error;
    });
  }
}
