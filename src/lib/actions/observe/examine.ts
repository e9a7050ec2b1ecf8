import { listIfServed } from '../../cluster/client/api.ts';
import { paths } from '../../cluster/client/paths.ts';
import { readHostEvents } from '../../cluster/resources/host-events.ts';
import { readClusterApiMachines, readMachineSets } from '../../cluster/resources/machines.ts';
import { readOperatorLog, readPreviousLog } from '../../cluster/resources/operator-log.ts';
import { readServices } from '../../cluster/resources/services.ts';
import { readPodEvents, readPods } from '../../cluster/resources/workloads.ts';
import { allOf, attempt } from '../../cluster/snapshot.ts';
import { PluginError } from '../../errors.ts';
import type { Host } from '../../fleet/model/objects.ts';
import type { RawCluster } from '../../fleet/model/snapshot.ts';
import { releaseIsUnknown } from '../../fleet/operator/require-release.ts';
import { redact } from '../../fleet/rules/redact.ts';
import type { ClusterContext } from '../context/cluster-context.ts';
import { type Examination, reportOnHosts } from './host-reports.ts';

/** The parts of a snapshot that `status` does without. */
export function examine(
  context: ClusterContext,
  hosts: readonly Host[],
  examination: Examination,
  hostsOfPods: readonly Host[] = hosts,
): Promise<RawCluster['parts']> {
  const { api, operator, signal } = context;
  return allOf({
    log: attempt(readOperatorLog(api, operator, signal).then(redact)),
    previousLog: attempt(readPreviousLog(api, operator, signal).then(redact)),
    pods: attempt(readPods(api, hostsOfPods)),
    podEvents: attempt(readPodEvents(api, hosts)),
    hostEvents: attempt(readHostEvents(api, operator.namespace, hosts)),
    budgets: attempt(api.list(paths.disruptionBudgets())),
    runtimeClasses: attempt(listIfServed(api, paths.runtimeClasses())),
    services: attempt(readServices(api)),
    machineSets: attempt(readMachineSets(api)),
    clusterApiMachines: attempt(readClusterApiMachines(api)),
    proxy: attempt(api.get(paths.proxies('cluster')).then((found) => found ?? null)),
    mirrorSets: attempt(readMirrorSets(context)),
    reports: attempt(reportOnHosts(context, examination.visitsHosts ? hosts : [], examination)),
  });
}

async function readMirrorSets({ api, operator }: ClusterContext): Promise<unknown[]> {
  if (!operator.release) throw new PluginError(releaseIsUnknown);
  const kinds = operator.contract.mirrors ? [paths.digestMirrorSets(), paths.tagMirrorSets()] : [];
  return (await Promise.all(kinds.map((path) => api.list(path)))).flat();
}
