import { examineBeforeUpgrade } from '../../actions/observe/before-upgrade.ts';
import { withMissingParts } from '../../checks/coverage.ts';
import { isInconclusive, toUpgradeReport, verdictOn } from '../../checks/upgrade/report.ts';
import type { Context } from '../../cluster/context.ts';
import { parseCluster, readCluster } from '../../cluster/snapshot.ts';
import { type ExitCode, exitCodes } from '../../errors.ts';
import { parseDestination, planUpgrade, type Upgrade } from '../../fleet/operator/upgrade.ts';
import { chooseOrAll } from '../selection/hosts.ts';
import { withCluster } from './change-hosts.ts';
import { finish, type LookOptions } from './diagnose.ts';

export async function preflightUpgrade(
  context: Context,
  options: LookOptions & { to?: string },
): Promise<ExitCode | undefined> {
  const destination = options.to === undefined ? undefined : parseDestination(options.to);
  const raw = await readCluster(context.api, context.namespace);
  const first = await parseCluster(raw);
  const { operator, openShiftVersion } = first.parts;
  const upgrade = planUpgrade(destination, { openShift: openShiftVersion?.value, operator: operator?.value?.release });
  const hosts = await chooseOrAll(context, first, options);
  context.terminal.note(announcement(upgrade, destination !== undefined));

  const error = operator?.error;
  const examination = { timeoutMs: options.timeout || Infinity, visitsHosts: true };
  const seen = error
    ? first
    : await withCluster(context, options, (context) => examineBeforeUpgrade(context, raw, hosts, examination), first);
  const snapshot = { ...seen, parts: { ...seen.parts, upgrade: { value: upgrade } } };
  const report = toUpgradeReport(error ? withMissingParts(snapshot, () => error) : snapshot, hosts);
  const exitCode = await finish(context, report, { ...options, now: snapshot.now });
  const verdict = verdictOn(report);
  if (verdict) context.terminal.note(`\n${verdict}`);
  if (exitCode !== undefined || !isInconclusive(report)) return exitCode;
  context.terminal.warn('the upgrade has not been shown safe, because checks that it depends on were skipped');
  return exitCodes.failed;
}

function announcement({ target, isMinor }: Upgrade, wasNamed: boolean): string {
  if (!target) return 'Checking an upgrade to an unknown version. To name one, use --to';
  const what = isMinor
    ? `to OpenShift ${target.openShift} and operator ${target.name}`
    : `to the newest operator ${target.name}, on OpenShift ${target.openShift}`;
  return `Checking an upgrade ${what}${wasNamed ? '' : '. To name another version, use --to'}`;
}
