import { whoAmI } from '../../cluster/resources/events.ts';
import { requireRights, rights } from '../../cluster/resources/rights.ts';
import { asPluginError, PluginError, UsageError } from '../../errors.ts';
import type { Host } from '../../fleet/model/objects.ts';
import type { Terminal } from '../../terminal.ts';
import type { ClusterContext } from '../context/cluster-context.ts';
import type { Observed } from '../planning/observed.ts';
import { type Action, rightsFor } from './action.ts';
import { Checkpoint } from './checkpoint.ts';
import { HostJob, type JobOptions } from './host-job.ts';
import { hostView, showRollout } from './host-view.ts';
import { describePlan } from './plan.ts';
import { type Planned, Planner } from './planner.ts';
import { type HostResult, resultOf, secondsSince } from './result.ts';
import { type Limits, NotStarted, Scheduler } from './scheduler.ts';
import { Tally } from './tally.ts';

export interface RunnerOptions extends Limits {
  timeoutMs: number;
  startOver?: boolean;
  /** The flags that chose the hosts, unless they were named. */
  selection?: string;
  /** A host that cannot be planned for does not keep the others from being changed. */
  despiteFailedPlans?: boolean;
  /** Called once every host is done, and before the record of the rollout goes. */
  onSuccess?: () => Promise<void>;
  /** Prints one of kubectl's lines. */
  say?: (line: string) => void;
}

/** Plans for every host, asks once, and applies. A host's failure is in its result; only a refusal to start is thrown. */
export async function runAction<S extends Observed>(
  context: ClusterContext,
  action: Action<S>,
  hosts: readonly Host[],
  options: RunnerOptions,
): Promise<HostResult[]> {
  const { api, terminal, signal, operator } = context;
  const { timeoutMs, say = () => undefined } = options;
  if (hosts.length > 1 && context.options.address !== undefined)
    throw new UsageError('--address is for one host, and several were chosen');
  const checkpoint = action.unrepeatable
    ? await Checkpoint.open(api, operator.namespace, {
        ...options,
        command: action.unrepeatable,
        lifeMs: action.checkpointLifeMs,
        jobSince: context.options.jobSince,
        hosts,
      })
    : undefined;
  const planner = new Planner(context, action, hosts, checkpoint);
  const all = await planner.planAll(timeoutMs);
  signal.throwIfAborted();
  const ready = all.filter(({ plan, error }) => !error && plan.changes.length > 0);
  await Promise.all(all.filter((each) => !ready.includes(each)).map(({ target }) => target.disconnect()));
  for (const planned of all) {
    for (const warning of planned.plan.warnings) terminal.warn(`${planned.target.name}: ${warning}`);
    planned.plan.messages.forEach((line) => say(line));
  }
  if (context.options.dryRun) return all.map(plannedResult);

  const failed = all.filter(({ error }) => error);
  showPlans(terminal, failed);
  if (failed[0] && !options.keepGoing && !options.despiteFailedPlans) {
    const error = new NotStarted(`not started, because ${failed[0].target.name} failed`);
    return all.map((each) => ({ ...plannedResult(each), ...(ready.includes(each) && { outcome: 'skipped', error }) }));
  }
  const results = await (ready.length === 0
    ? all.map(plannedResult)
    : applyPlans({ context, action, planner, checkpoint, timeoutMs, say }, all, ready, options));
  if (results.some(({ error }) => error)) return results;
  await options.onSuccess?.();
  await checkpoint?.finish();
  return results;
}

type RunOptions<S extends Observed> = Omit<JobOptions<S>, 'view' | 'confirm' | 'succeeded' | 'progress' | 'began'>;

async function applyPlans<S extends Observed>(
  options: Omit<RunOptions<S>, 'user' | 'scheduler'>,
  all: readonly Planned[],
  ready: readonly Planned[],
  limits: Limits,
): Promise<HostResult[]> {
  const { api, operator, terminal } = options.context;
  const user = await prepare(options.context, ready);
  const done = all.flatMap(({ plan, target }) => (plan.isDone && plan.changes.length === 0 ? target.host : []));
  if (done.length > 0) await options.checkpoint?.markDone(...done);
  const hosts = ready.map(({ target }) => target.host);
  const run = { ...options, user, scheduler: new Scheduler(api, operator.namespace, hosts, all.length, limits) };
  const names = all.flatMap((each) => (ready.includes(each) || each.error ? each.target.name : []));
  const tally = new Tally(user, names, all.length, () => api.now());
  for (const { target, error } of all) if (error) tally.ended(target.name, 'failed');
  const applied = all.map(async (each) =>
    ready.includes(each) ? applyPlan(run, each, tally, all.length > 1) : plannedResult(each),
  );
  const endView = ready.length > 1 && !options.action.likeKubectl ? showRollout(terminal, tally) : undefined;
  return Promise.all(applied).finally(endView);
}

/** Gets the rights, the consent and the user. From then on an outage is waited out, since giving up would leave things half done. */
async function prepare(context: ClusterContext, ready: readonly Planned[]): Promise<string> {
  const { api, terminal, operator, outageRetry } = context;
  const changes = ready.flatMap(({ plan }) => plan.changes);
  await requireRights(api, [...rights.leases(operator.namespace), ...rightsFor(changes)]);
  if (changes.some(({ disruptive }) => disruptive)) await confirm(context, ready);
  else if (changes.some(({ shownFirst }) => shownFirst)) showPlans(terminal, ready);
  const user = (await whoAmI(api)) ?? 'A user';
  outageRetry.enable();
  return user;
}

function showPlans(terminal: Terminal, all: readonly Planned[]): void {
  for (const { target, plan } of all)
    if (plan.changes.length > 0) terminal.note(describePlan(target.name, plan.changes));
}

async function confirm({ terminal, options }: ClusterContext, plans: readonly Planned[]): Promise<void> {
  showPlans(terminal, plans);
  if (options.yes) return;
  if (!terminal.interactive)
    throw new UsageError('the plan is disruptive, and there is no terminal to confirm it on', {
      hints: ['To go ahead, add --yes.'],
    });
  if (!(await terminal.confirm('Go ahead?'))) throw new PluginError('the plan was not confirmed');
}

export function plannedResult({ target: { name }, plan: { changes, warnings }, error }: Planned): HostResult {
  const outcome = error ? 'failed' : changes.length > 0 ? 'planned' : 'unchanged';
  return { name, outcome, changes: changes.map((each) => resultOf(each, 'planned')), warnings, seconds: 0, error };
}

async function applyPlan<S extends Observed>(
  run: RunOptions<S>,
  planned: Planned,
  tally: Tally,
  many: boolean,
): Promise<HostResult> {
  const { context, action, checkpoint, scheduler } = run;
  const { target } = planned;
  const view = hostView(context.terminal, target.name, action.likeKubectl ? 'kubectl' : many ? 'one line' : 'full');
  const job = new HostJob(planned, {
    ...run,
    view,
    isOfRollout: many && checkpoint !== undefined,
    progress: () => tally.progress,
    began: () => tally.began(target.name),
    confirm: (plan) => confirm(context, [{ target, plan }]),
    succeeded: async () => (many ? checkpoint?.markDone(target.host) : undefined),
  });
  const started = performance.now();
  const error = await job.run().then(() => undefined, asPluginError);
  const outcome = !error ? 'changed' : error instanceof NotStarted ? 'skipped' : 'failed';
  view.end(error !== undefined);
  tally.ended(target.name, outcome);
  scheduler.ended(target.host, outcome === 'failed');
  await target.disconnect();
  return { ...plannedResult(planned), outcome, error, seconds: secondsSince(started), changes: job.results };
}
