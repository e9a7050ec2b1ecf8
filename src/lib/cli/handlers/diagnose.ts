import { examine } from '../../actions/observe/examine.ts';
import { type Examination, reportOnHosts } from '../../actions/observe/host-reports.ts';
import { preflightIds } from '../../actions/planning/preflight.ts';
import { apiVersion } from '../../api-version.ts';
import { unusedText } from '../../bundle/unused.ts';
import { catalog, diagnosisIds, type FindingId, findingIds, groupOf } from '../../checks/catalog.ts';
import { withMissingParts } from '../../checks/coverage.ts';
import { seenIn } from '../../checks/detectors.ts';
import { type Report, toReport } from '../../checks/report.ts';
import type { Context } from '../../cluster/context.ts';
import { parseCluster, readCluster } from '../../cluster/snapshot.ts';
import { type ExitCode, exitCodes, PluginError, UsageError } from '../../errors.ts';
import type { Host } from '../../fleet/model/objects.ts';
import {
  type RawCluster,
  type Snapshot,
  toSnapshot,
  unstoredEntries,
  withEntries,
} from '../../fleet/model/snapshot.ts';
import { type Choice, selectHosts } from '../../fleet/rules/host-selection.ts';
import { pluginCommand } from '../../invocation.ts';
import { exitCodeFor, type FailOn } from '../flags/fail-on.ts';
import type { HostFlags } from '../flags/host.ts';
import { didYouMean } from '../framework/did-you-mean.ts';
import { type Output, printDocument } from '../output/formats.ts';
import { printReport } from '../output/report-view.ts';
import { table } from '../output/table.ts';
import { chooseOrAll, choosesNothing } from '../selection/hosts.ts';
import { withCluster } from './change-hosts.ts';

export interface LookOptions extends Choice, HostFlags {
  payload?: string;
  timeout: number;
  output?: Output;
  'fail-on'?: FailOn;
}

function selectIds(words: readonly string[], known: readonly FindingId[]): Set<FindingId> {
  const groups = [...new Set(known.map(groupOf))];
  const idsOf = (word: string): FindingId[] => {
    const ids = known.filter((id) => id === word || groupOf(id) === word);
    if (ids.length > 0) return ids;
    if (findingIds.some((id) => id === word || groupOf(id) === word))
      throw new UsageError(`diagnose does not check "${word}"`, {
        hints: [`To check an upgrade: ${pluginCommand('preflight', '--upgrade')}`],
      });
    throw new UsageError(`--only does not know "${word}"`, {
      hints: [
        ...didYouMean(word, [...groups, ...known], (id) => id),
        `It takes ${groups.join(', ')}, or an id from: ${pluginCommand('diagnose', '--list')}`,
      ],
    });
  };
  return new Set(words.length > 0 ? words.flatMap(idsOf) : known);
}

export async function listChecks({ terminal }: Context, only: readonly string[], output?: Output): Promise<void> {
  const listed = [...selectIds(only, findingIds)].map((id) => ({
    id,
    severity: catalog[id].severity,
    seenIn: seenIn(id),
    when: catalog[id].description,
  }));
  if (await printDocument(terminal, { apiVersion, kind: 'CheckList', checks: listed }, output)) return;
  terminal.print(
    table(
      ['id', 'severity', 'seen-in', 'when'],
      listed.map(({ id, severity, seenIn, when }) => [id, severity, seenIn.join(','), when]),
    ),
  );
}

/** Reads the cluster, the operator's log and the chosen hosts. Without an operator, only the cluster. */
export async function lookEverywhere(
  context: Context,
  options: LookOptions,
  visitsHosts: boolean,
  whileThere?: Examination['whileThere'],
): Promise<{ raw: RawCluster; snapshot: Snapshot; hosts: Host[] }> {
  const raw = await readCluster(context.api, context.namespace);
  const first = await parseCluster(raw);
  const hosts = await chooseOrAll(context, first, options);
  const { error } = first.parts.operator ?? {};
  if (error) Object.assign(raw.parts, { log: { error }, reports: { error } });
  else {
    const examination = { timeoutMs: options.timeout || Infinity, visitsHosts, whileThere };
    Object.assign(
      raw.parts,
      await withCluster(context, options, (context) => examine(context, hosts, examination), first),
    );
  }
  const snapshot = await parseCluster(raw);
  return { raw, hosts, snapshot: error ? withMissingParts(snapshot, () => error) : snapshot };
}

export interface DiagnoseOptions extends LookOptions {
  only: readonly string[];
  from?: string;
}

export async function diagnose(context: Context, options: DiagnoseOptions): Promise<ExitCode | undefined> {
  const ids = selectIds(options.only, diagnosisIds);
  const visitsHosts = [...ids].some((id) => seenIn(id).includes('host'));
  const { snapshot, hosts } = await look(context, options, visitsHosts);
  return finish(context, toReport('Diagnosis', snapshot, hosts, ids), { ...options, now: snapshot.now });
}

/** Reads the files that `--from` names, or else the cluster. */
function look(
  context: Context,
  options: DiagnoseOptions,
  visitsHosts: boolean,
): Promise<{ snapshot: Snapshot; hosts: Host[] }> {
  return options.from === undefined
    ? lookEverywhere(context, options, visitsHosts)
    : lookInFiles(context, options.from, options);
}

export async function lookInFiles(
  { terminal }: Context,
  path: string,
  choice: Choice & { output?: Output },
): Promise<{ snapshot: Snapshot; hosts: Host[] }> {
  const { readOffline } = await import('../../bundle/offline.ts');
  const { unused, ...raw } = await readOffline(path, (text) => terminal.warn(text));
  if (unused.length > 0 && (choice.output ?? 'wide') === 'wide') terminal.note(unusedText(unused));
  const unusedFiles = unused.map(({ path, reason }) => ({ path, reason }));
  const snapshot = { ...withMissingParts(await toSnapshot(raw), notInFiles), saved: { unusedFiles } };
  const gathered = snapshot.parts.reports?.value;
  const all = snapshot.fleet.hosts.filter(({ name }) => !gathered || name in gathered);
  return { snapshot, hosts: choosesNothing(choice) ? all : selectHosts(snapshot.fleet, choice) };
}

/** A bundle from an older plugin lacks the parts that were added since. */
function notInFiles(part: string): PluginError {
  return new PluginError(`the files have no ${part.replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`)}`);
}

export function preflight(
  context: Context,
  options: LookOptions & { filename?: string; column?: string },
): Promise<ExitCode | undefined> {
  return withCluster(context, options, async (context) => {
    const { chooseOrPropose } = await import('../selection/new-hosts.ts');
    const hosts = await chooseOrPropose(context, options, options);
    const reports = {
      value: await reportOnHosts(context, hosts, { timeoutMs: options.timeout || Infinity, visitsHosts: true }),
    };
    const snapshot = withEntries(context.snapshot, unstoredEntries(context.snapshot, hosts));
    const report = toReport('Preflight', { ...snapshot, parts: { ...snapshot.parts, reports } }, hosts, preflightIds);
    // A server that could not be looked at has not been shown fit.
    const unseen = Object.values(reports.value).some(({ failure }) => failure);
    return (
      (await finish(context, report, { ...options, now: context.snapshot.now })) ??
      (unseen ? exitCodes.failed : undefined)
    );
  });
}

/** Prints the report, and gives the exit code. */
export async function finish(
  { terminal }: Context,
  report: Report,
  view: { output?: Output; now: number; 'fail-on'?: FailOn },
): Promise<ExitCode | undefined> {
  await printReport(terminal, report, view);
  return exitCodeFor(report, view['fail-on'] ?? 'error');
}
