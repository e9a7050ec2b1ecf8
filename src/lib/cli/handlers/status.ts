import { atMost } from '../../abortable.ts';
import { type Report, toReport } from '../../checks/report.ts';
import { clusterChanges } from '../../cluster/changes.ts';
import { hasStatus } from '../../cluster/client/api-error.ts';
import type { Context } from '../../cluster/context.ts';
import { defaultOperatorNamespace } from '../../cluster/resources/operator.ts';
import { attempt, readSnapshot } from '../../cluster/snapshot.ts';
import { type ExitCode, PluginError } from '../../errors.ts';
import type { Host } from '../../fleet/model/objects.ts';
import { describeProgress } from '../../fleet/model/runs.ts';
import type { Snapshot } from '../../fleet/model/snapshot.ts';
import { type Choice, hostsNamed } from '../../fleet/rules/host-selection.ts';
import { pluginCommand } from '../../invocation.ts';
import { shortDuration } from '../../units.ts';
import { exitCodeFor, type FailOn } from '../flags/fail-on.ts';
import { printReport, type View } from '../output/report-view.ts';
import { watchForClosedOutput } from '../output/streams.ts';
import { chooseOrAll } from '../selection/hosts.ts';

export interface StatusOptions extends Choice, Omit<View, 'now'> {
  watch: boolean;
  wait: boolean;
  /** 0 for no limit. */
  timeoutMs: number;
  'fail-on'?: FailOn;
}

export async function showStatus(context: Context, options: StatusOptions): Promise<ExitCode | undefined> {
  const { api, terminal, namespace } = context;
  const { watch, wait, names = [] } = options;
  const first = await readSnapshot(api, namespace);
  let report = toReport('Status', first, await chooseOrAll(context, first, options));
  const print = (): Promise<void> => printReport(terminal, report, { ...options, now: api.now() });
  const unready = (): string[] => report.hosts.filter(({ state }) => state !== 'Ready').map(({ name }) => name);
  const awaited = (): string => `${unready().join(', ') || 'a host'} to be Ready`;
  const fewest = names.length > 0 ? report.hosts.length : 1;
  let isWhole = !passingFailureIn(first);
  const isOver = (): boolean => wait && isWhole && report.hosts.length >= fewest && unready().length === 0;
  // A host that has gone is no error once the watch has begun.
  const hostsIn = (snapshot: Snapshot): Host[] | Promise<Host[]> =>
    names.length > 0
      ? [...new Set(names.flatMap((name) => hostsNamed(snapshot.fleet.hosts, name)))]
      : chooseOrAll(context, snapshot, options);
  const exitCode = (): ExitCode | undefined => exitCodeFor(report, options['fail-on']);
  if (!watch && (!wait || isOver())) return print().then(exitCode);
  if (watch) watchForClosedOutput();
  if (watch) await print();
  else terminal.note(`Waiting for ${awaited()}...`);

  const follow = async (signal: AbortSignal): Promise<void> => {
    for await (const _change of clusterChanges(api, report.operator?.namespace ?? defaultOperatorNamespace, signal)) {
      const { value: snapshot, error } = await attempt(readSnapshot(api.withSignal(signal), namespace));
      if (error && !isPassing(error)) throw error;
      const failure = error ?? passingFailureIn(snapshot);
      if (failure) terminal.warn(`${failure.message}. Still watching.`);
      if (failure || !snapshot) continue;
      isWhole = true;
      const before = essenceOf(report);
      report = toReport('Status', snapshot, await hostsIn(snapshot));
      if (watch && essenceOf(report) !== before) {
        if (options.output === 'yaml') terminal.print('---');
        else if (options.output === undefined || options.output === 'wide')
          terminal.note(`\n--- ${new Date(snapshot.now).toLocaleTimeString()}`);
        await print();
      }
      if (isOver()) return;
    }
  };
  const limitMs = wait && options.timeoutMs > 0 ? options.timeoutMs : Infinity;
  const inTime = isOver() || (await atMost(limitMs, context.signal, (signal) => follow(signal).then(() => true)));
  if (!watch) await print();
  if (inTime) return exitCode();
  throw new PluginError(`timed out after ${shortDuration(options.timeoutMs)} waiting for ${awaited()}`, {
    hints: [`To find out why: ${pluginCommand('diagnose', ...unready())}`],
  });
}

function isPassing(error: PluginError | undefined): boolean {
  return hasStatus(error, 0, 429, 500, 502, 503, 504);
}

/** Without the Machines or the operator's entries, a host that has no Node would not be seen. */
function passingFailureIn({ parts }: Snapshot): PluginError | undefined {
  return [parts.machines?.error, parts.operator?.error].find(isPassing);
}

/** The report without its texts of findings, whose times change by themselves. */
function essenceOf({ operator, hosts, runs, findings, skipped }: Report): string {
  const found = findings.map(({ id, host, severity }) => [id, host, severity]);
  return JSON.stringify([operator, hosts, runs.map(describeProgress), found, skipped]);
}
