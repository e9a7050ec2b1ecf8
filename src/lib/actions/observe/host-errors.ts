import { type Finding, runChecks } from '../../checks/run.ts';
import { parseCluster, readCluster } from '../../cluster/snapshot.ts';
import { PluginError } from '../../errors.ts';
import { leaseName } from '../../fleet/model/host-lease.ts';
import type { Host } from '../../fleet/model/objects.ts';
import { required } from '../../fleet/model/snapshot.ts';
import type { ClusterContext } from '../context/cluster-context.ts';
import { examine } from './examine.ts';

const visitMs = 10 * 60_000;

/** The errors that `diagnose` would find on a host once our Lease on it had gone. Throws if it cannot look at the host. */
export async function errorsOn(context: ClusterContext, host: Host): Promise<Finding[]> {
  const raw = await readCluster(context.api, context.operator.namespace);
  Object.assign(raw.parts, await examine(context, [host], { timeoutMs: visitMs, visitsHosts: true }));
  const snapshot = await parseCluster(raw);
  const failure = required(snapshot, 'reports')[host.name]?.failure;
  if (failure) throw new PluginError(`${host.name} could not be checked: ${failure.message}`, { hints: failure.hints });
  // Under a live Lease, the checks take a stopped service for part of the work.
  const leases = { value: required(snapshot, 'leases').filter(({ name }) => name !== leaseName(host)) };
  const { findings } = runChecks(
    { ...snapshot, parts: { ...snapshot.parts, leases } },
    { hosts: new Set([host.name]) },
  );
  return findings.filter((finding) => finding.host === host.name && finding.severity === 'error');
}
