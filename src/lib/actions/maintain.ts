import { PluginError, UsageError } from '../errors.ts';
import { maintenanceIn } from '../fleet/model/host-lease.ts';
import { whyKeptCordoned } from '../fleet/model/kept-cordon.ts';
import { leaseOf } from '../fleet/model/snapshot.ts';
import type { UpdateFilter, UpdateSearch } from '../fleet/model/windows-update.ts';
import type { DrainOptions } from '../fleet/rules/drain.ts';
import { inspectWork } from '../host/operations/task.ts';
import { pluginCommand } from '../invocation.ts';
import { converge } from './converge.ts';
import { type Action, changesOf, type ObserveContext, type Step } from './engine/action.ts';
import { errorsOn } from './observe/host-errors.ts';
import { isOfThisJob, requireNoJobRetry } from './planning/job-retry.ts';
import { diffWork, progressLifeMs, type RebootMode, type Work } from './planning/maintenance.ts';
import type { Observed } from './planning/observed.ts';
import type { NodeState } from './planning/state.ts';
import { drainMeanwhile } from './steps/drain.ts';
import { holdUpgrade, pauseHealthChecks } from './steps/holds.ts';
import { nodeInvariants } from './steps/invariants.ts';
import { checkNode, noteErrors } from './steps/maintenance/check.ts';
import { rebootAfterWork } from './steps/maintenance/reboot.ts';
import { runScript } from './steps/maintenance/script.ts';
import type { MaintenanceState, Visit } from './steps/maintenance/state.ts';
import { downloadUpdates, installUpdates, partialSearch } from './steps/maintenance/updates.ts';

export interface MaintenanceRequest {
  work: Work;
  reboot: RebootMode;
  drain: DrainOptions;
  startOver: boolean;
}

const drainNode: Step<MaintenanceState> = ({ node, goal, pods, operator }) =>
  node && goal.drain && drainMeanwhile(operator, node, pods, goal.drain);

const steps: readonly Step<MaintenanceState>[] = [
  downloadUpdates,
  holdUpgrade,
  noteErrors,
  pauseHealthChecks,
  drainNode,
  runScript,
  installUpdates,
  rebootAfterWork,
  checkNode,
];

/** `visits` is filled with what was done on each host, by its name. */
export function maintain(request: MaintenanceRequest, visits: Map<string, Visit>): Action<Observed | MaintenanceState> {
  // Any work may take the node down, so it gets all the care of a reboot.
  const asReboot = converge('maintain', 'maintained', { reboot: 'always', drain: request.drain });
  return {
    name: 'maintain',
    done: 'maintained',
    unrepeatable: `maintain ${request.work.key}`,
    checkpointLifeMs: progressLifeMs,
    async observe(context, observed) {
      const state = await asReboot.observe(context, observed);
      const visit = visits.get(context.target.name) ?? { output: [], installed: [] };
      visits.set(context.target.name, visit);
      return 'diff' in state ? observeWork(context, state, request, visit) : state;
    },
    invariants: (state) => ('todo' in state ? nodeInvariants(state) : []),
    steps: [(state) => 'todo' in state && changesOf(steps, state)],
  };
}

async function observeWork(
  context: ObserveContext,
  state: NodeState,
  { work, reboot, startOver }: MaintenanceRequest,
  visit: Visit,
): Promise<Observed | MaintenanceState> {
  const { host, node, snapshot, facts, operator, platform } = state;
  const remote = await context.target.logIn(context.signal);
  const { task, syntaxErrors, search } = await inspectWork(remote, context.firstLook ? work : {});
  if (syntaxErrors.length > 0)
    throw new UsageError(`PowerShell on ${host.name} cannot parse ${work.title}`, { hints: syntaxErrors });
  if (context.firstLook) visit.search = search;
  const maintenance = maintenanceIn(leaseOf(snapshot, host)?.record?.undo);
  const keptFor = node && whyKeptCordoned(node);
  const todo = diffWork(host.name, {
    ...{ work, reboot, task },
    startOver: startOver && !isOfThisJob(task, context.options.jobSince),
    now: snapshot.now,
    boot: facts,
    rebootPending: facts.rebootPending,
    search: visit.search ?? null,
    isUnreported: maintenance?.running === true,
    isUnchecked: maintenance !== undefined || keptFor !== undefined,
  });
  const warnings = searchWarnings(work.filter, search);
  if (!('work' in todo)) {
    const done = todo.done ? [`${todo.done} has been done on it lately. To do it again, add --start-over`] : [];
    return { host, snapshot, operator, platform, warnings: [...warnings, ...done], isDone: done.length > 0 };
  }
  requireOperatorDone(state);
  requireNoJobRetry(host.name, todo, task, context.options.jobSince);
  if (reboot === 'never' && work.filter && facts.rebootPending && todo.work !== 'attach')
    throw new PluginError(
      `Windows on ${host.name} is waiting for a reboot, and installs no update until it has had it`,
      {
        hints: ['Run the command again without --reboot never.'],
      },
    );
  const { knownErrors = visit.knownErrors, wantsReboot, hasRebooted } = todo;
  Object.assign(visit, { knownErrors, wantsReboot, hasRebooted });
  const isUsersCordon = node?.unschedulable && keptFor === undefined && !leaseOf(snapshot, host);
  return {
    ...{ ...state, work, reboot, task, todo, visit },
    warnings: [
      ...(state.warnings ?? []),
      ...warnings,
      ...(todo.note ? [todo.note] : []),
      ...(isUsersCordon ? ['its Node is cordoned already, and stays so'] : []),
    ],
    findErrors: ({ api, signal, target }) => errorsOn({ ...context, api, signal }, target.host),
  };
}

/** The operator could only be held off by stopping it, and the work may take all night. */
function requireOperatorDone({ hold, host: { name } }: NodeState): void {
  if (hold === undefined || hold.level === 'stopped') return;
  throw new PluginError(`the operator has work of its own to do on ${name}, and might reboot it meanwhile`, {
    hints: [`Let it finish, or do that in its place: ${pluginCommand('reconfigure', name)}`],
  });
}

function searchWarnings(filter: UpdateFilter | undefined, search: UpdateSearch | null): string[] {
  if (!filter || !search) return [];
  const absent = filter.kbs.filter((kb) => !search.updates.some(({ kbs }) => kbs.includes(kb)));
  return [
    ...(search.isPartial ? [partialSearch] : []),
    ...absent.map(
      (kb) =>
        `KB${kb} is not offered to it. It may be installed, superseded, not approved in WSUS, or for another Windows`,
    ),
  ];
}
