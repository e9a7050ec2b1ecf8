import type { Host } from '../../fleet/model/objects.ts';
import type { Snapshot } from '../../fleet/model/snapshot.ts';
import { count } from '../../units.ts';
import { type FindingId, findingIds, groupOf } from '../catalog.ts';
import { waitForRun } from '../groups/upgrade-cluster.ts';
import { type Report, toReport } from '../report.ts';

/** An upgrade takes each host down and builds it again, so what is wrong with a host or the operator matters. */
const groups = ['upgrade', 'operator', 'machine', 'node', 'byoh', 'network', 'ssh', 'host', 'service', 'payload'];

const leftOut: readonly FindingId[] = [
  // The upgrade is the cure for these.
  'operator/known-bug',
  'network/known-bug',
  'operator/version-skew',
  'payload/drift',
  'payload/kubelet-skew',
  'service/misdefined',
  // A check of the upgrade says these, and what they mean for it.
  'node/version-outdated',
  'node/unmanaged',
  'machine/ignored',
];

const upgradeIds: ReadonlySet<FindingId> = new Set(
  findingIds.filter((id) => groups.includes(groupOf(id)) && !leftOut.includes(id)),
);

/** The snapshot must have the part `upgrade`. */
export function toUpgradeReport(snapshot: Snapshot, hosts: readonly Host[]): Report {
  const report = toReport('Preflight', snapshot, hosts, upgradeIds);
  // What a run of this plugin causes for a while has no fix of its own.
  const findings = report.findings.map((finding) =>
    finding.severity === 'info' ? { ...finding, fix: finding.fix ?? waitForRun } : finding,
  );
  // Any one node can hold up the upgrade of all, so a look at some does not vouch for it.
  const others = snapshot.fleet.hosts.length - hosts.length;
  if (others === 0) return { ...report, findings };
  const what = [...(report.unchecked?.what ?? []), count(others, 'other host')];
  const how = 'To check them all, run this again and choose no host.';
  return { ...report, findings, unchecked: { what, how } };
}

/** Whether a host was not reached, or a check of the upgrade itself could not run. */
export function isInconclusive({ skipped }: Report): boolean {
  return skipped.some(({ id }) => groupOf(id) === 'upgrade');
}

/** The answer in a sentence, where the findings alone would leave it to the reader. */
export function verdictOn(report: Report): string | undefined {
  const severities = report.findings.map(({ severity }) => severity);
  if (severities.includes('error')) return 'Not ready for the upgrade. Fix each error, and run this again.';
  if (!severities.includes('warning') || report.unchecked || isInconclusive(report)) return undefined;
  return 'Nothing was found that blocks the upgrade. Read each warning first.';
}
