import type { PluginError } from '../errors.ts';
import type { Host } from '../fleet/model/objects.ts';
import type { Parts, Snapshot } from '../fleet/model/snapshot.ts';
import { pluginCommand } from '../invocation.ts';
import { count } from '../units.ts';
import { diagnosisIds, type FindingId } from './catalog.ts';
import { detectorsFor } from './detectors.ts';
import { needsDiagnosis } from './fixes.ts';
import type { Outcome, Skipped } from './run.ts';

export type ReportKind = 'Status' | 'Diagnosis' | 'Preflight';

/** What a report does not vouch for. */
export interface Unchecked {
  what: string[];
  /** How to check it: a command, or one sentence. */
  how: string;
}

/** Past this, a command that names the hosts is harder to read than one that takes them all. */
const mostNames = 5;

/** Marks the parts that were never read, so that their checks are listed as skipped. */
export function withMissingParts(snapshot: Snapshot, why: (part: keyof Parts) => PluginError): Snapshot {
  const { parts } = snapshot;
  const missing = detectorsFor(snapshot)
    .flatMap(({ needs }) => needs)
    // The facts from the hosts have their logs too.
    .filter((part) => parts[part] === undefined && !(part === 'serviceLogs' && parts.reports?.value));
  return {
    ...snapshot,
    parts: { ...parts, ...Object.fromEntries(missing.map((part) => [part, { error: why(part) }])) },
  };
}

/** The checks of hosts that nobody tried to log in to, such as those that a bundle left out. */
export function skippedOnUnvisited(
  snapshot: Snapshot,
  hosts: readonly Host[],
  ids?: ReadonlySet<FindingId>,
): Skipped[] {
  const reports = snapshot.parts.reports?.value;
  const unvisited = reports ? hosts.filter(({ name }) => !reports[name]?.failure && !reports[name]?.facts?.probe) : [];
  const onHosts = detectorsFor(snapshot).filter(({ id, needs }) => needs.includes('reports') && (ids?.has(id) ?? true));
  return [...new Set(onHosts.map(({ id }) => id))].flatMap((id) =>
    unvisited.map(({ name }) => ({ id, host: name, reason: `there are no facts from ${name} itself` })),
  );
}

export function uncheckedIn(
  kind: ReportKind,
  { findings, skipped }: Outcome,
  { fleet, now, saved }: Snapshot,
  hosts: readonly Host[],
  ids?: ReadonlySet<FindingId>,
): Unchecked | null {
  const skippedIds = new Set(skipped.map(({ id }) => id)).size;
  const [otherHosts, otherIds] = [fleet.hosts.length - hosts.length, diagnosisIds.length - (ids?.size ?? Infinity)];
  const outOfScope = [
    ...(kind === 'Status' ? ["the operator's log", 'the pods', 'the hosts themselves'] : []),
    ...(kind !== 'Preflight' && otherHosts > 0 ? [count(otherHosts, 'other host')] : []),
    ...(kind === 'Diagnosis' && otherIds > 0 ? [`${count(otherIds, 'check')} that you did not ask for`] : []),
    ...(saved
      ? [`anything after ${now > 0 ? new Date(now).toISOString().replace(/\.\d+/, '') : 'the files were saved'}`]
      : []),
  ];
  const what = [...(skippedIds > 0 ? [count(skippedIds, 'skipped check')] : []), ...outOfScope];
  if (what.length === 0) return null;
  if (outOfScope.length === 0) return { what, how: 'Deal with the reasons under Skipped, and run this again.' };
  const unexplained = new Set(findings.filter(needsDiagnosis).flatMap(({ host }) => host ?? []));
  const command = pluginCommand('diagnose', ...(unexplained.size <= mostNames ? unexplained : []));
  return { what, how: saved ? `With access to the cluster, run: ${command}` : command };
}
