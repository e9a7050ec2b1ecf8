import { PluginError } from '../../../errors.ts';
import { exclusionAdvice, parseRound, updateAdvice, type UpdateRound } from '../../../fleet/model/windows-update.ts';
import { closeTask, updateScript } from '../../../host/operations/task.ts';
import { count } from '../../../units.ts';
import type { ChangeContext, Step } from '../../engine/action.ts';
import { awaitSteadyHost, rebootNow } from './reboot.ts';
import type { MaintenanceState } from './state.ts';
import { awaitTask, type Ended, keepingCordon, noteMaintenance, runTask, taskFailure } from './task.ts';

const mostRounds = 10;

/** A download that an earlier run began is waited for, since a host runs one task at a time. */
export const downloadUpdates: Step<MaintenanceState> = (state) => {
  const {
    work: { filter },
    todo,
    task,
    visit,
  } = state;
  const earlier = task?.record.kind === 'download' && task.progress.state === 'running' ? task.record.id : undefined;
  return (
    (earlier !== undefined || (todo.downloads && !visit.hasDownloaded)) && {
      id: 'download-updates',
      summary: earlier
        ? 'Wait for the download that an earlier run began'
        : 'Download the updates, while the node keeps its pods',
      phase: 'stage',
      async apply(context) {
        if (earlier) await awaitTask(context, state, earlier);
        if (filter)
          await reportOf(context, state, await runTask(context, state, 'download', updateScript(filter, false)));
        await closeTask(await context.connect());
        visit.hasDownloaded = true;
      },
    }
  );
};

export const installUpdates: Step<MaintenanceState> = (state) => {
  const {
    work: { filter },
    todo,
    task,
    visit,
    reboot,
  } = state;
  if (!filter) return false;
  const titles = visit.search?.updates.map(({ title }) => title) ?? [];
  const what =
    titles.length > 0 ? `${count(titles.length, 'update')}, and any that follow` : 'any updates that are left';
  const earlier = todo.work === 'attach' ? task?.record.id : undefined;
  return keepingCordon(state, {
    id: 'install-updates',
    summary: `${earlier ? 'See the install through that an earlier run began, then install' : 'Install'} ${what}${reboot === 'never' ? '' : ', rebooting where they need it'}`,
    details: titles,
    disruptive: true,
    takesDown: true,
    apply: (context) => installInRounds(context, state, updateScript(filter, true), earlier),
  });
};

/** An update can bring others to light, and some are offered only after a reboot. */
async function installInRounds(
  context: ChangeContext,
  state: MaintenanceState,
  script: string,
  earlier?: string,
): Promise<void> {
  const { visit, reboot, host } = state;
  const installed = new Set<string>();
  for (let round = 1; round <= mostRounds; round++) {
    context.progress.detail(`round ${round}`);
    const ended = await (round === 1 && earlier
      ? awaitTask(context, state, earlier)
      : runTask(context, state, 'install', script));
    // Windows may reboot by itself to finish an update.
    if (ended.progress.state === 'cut') {
      await awaitSteadyHost(context, state);
      continue;
    }
    const report = await reportOf(context, state, ended);
    const again = report.installed.find(({ id }) => installed.has(id));
    if (again) throw rolledBack(host.name, `${again.title} is offered again after it was installed`);
    for (const { id, title } of report.installed) {
      installed.add(id);
      visit.installed.push(title);
      visit.hasRebooted = false;
    }
    if (report.rebootFirst && reboot === 'never')
      throw new PluginError(`Windows Update on ${host.name} installs nothing until the host has rebooted`, {
        hints: ['Run the command again without --reboot never.'],
      });
    visit.wantsReboot = report.rebootRequired;
    if (report.rebootRequired && reboot === 'never') return;
    if (!report.rebootRequired && report.installed.length === 0) return;
    if (report.rebootRequired) await rebootNow(context, state);
    await awaitSteadyHost(context, state);
  }
  throw rolledBack(host.name, `Windows Update is not done after ${mostRounds} rounds`);
}

function rolledBack(name: string, problem: string): PluginError {
  return new PluginError(`on ${name}, ${problem}`, {
    hints: ['Windows may be rolling an update back as it boots.', updateAdvice(''), ...exclusionAdvice([problem])],
  });
}

async function reportOf(
  context: ChangeContext,
  state: MaintenanceState,
  { id, progress }: Ended,
): Promise<UpdateRound> {
  const { name } = state.host;
  const report = progress.state === 'ended' ? parseRound(progress.report) : undefined;
  if (report?.isPartial) context.terminal.warnOnce(`search ${name}`, `${name}: ${partialSearch}`);
  if (report?.failures.length === 0) return report;
  const [failure = 'Windows Update ended with no report', ...others] = report?.failures ?? [];
  state.visit.installed.push(...(report?.installed.map(({ title }) => title) ?? []));
  await closeTask(await context.connect());
  if (state.visit.knownErrors) await noteMaintenance(context, state, { running: false });
  throw taskFailure(context, state, id, `on ${name}, ${failure}`, [
    ...others,
    updateAdvice(failure),
    ...exclusionAdvice([failure, ...others]),
  ]);
}

export const partialSearch = 'Windows Update says that its search had errors, so it may not have listed every update';
