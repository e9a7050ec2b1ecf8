import type { Check } from './check.ts';
import { byohChecks } from './groups/byoh.ts';
import { clusterChecks } from './groups/cluster.ts';
import { hostChecks } from './groups/host.ts';
import { machineChecks } from './groups/machine.ts';
import { metricsChecks } from './groups/metrics.ts';
import { mirrorChecks } from './groups/mirrors.ts';
import { networkChecks } from './groups/network.ts';
import { nodeChecks } from './groups/node.ts';
import { operatorChecks } from './groups/operator.ts';
import { payloadChecks } from './groups/payload.ts';
import { serviceChecks } from './groups/service.ts';
import { sshChecks } from './groups/ssh.ts';
import { workloadChecks } from './groups/workload.ts';
import { crashChecks } from './groups/crash.ts';
import { knownBugChecks } from './groups/known-bugs.ts';
import { loopChecks } from './groups/loops.ts';
import { machineSetChecks } from './groups/machine-sets.ts';
import { clusterApiChecks } from './groups/cluster-api.ts';
import { proxyChecks } from './groups/proxy.ts';
import { serviceLogChecks } from './groups/service-logs.ts';
import { hostSettingChecks } from './groups/host-settings.ts';
import { certificateChecks } from './groups/certificates.ts';
import { hnsChecks } from './groups/hns.ts';
import { cniChecks } from './groups/cni.ts';
import { upgradeDrainChecks } from './groups/upgrade-drain.ts';
import { upgradeHostChecks } from './groups/upgrade-hosts.ts';
import { upgradeClusterChecks } from './groups/upgrade-cluster.ts';

const checks = {
  ...clusterChecks,
  ...mirrorChecks,
  ...proxyChecks,
  ...crashChecks,
  ...operatorChecks,
  ...knownBugChecks,
  ...loopChecks,
  ...machineSetChecks,
  ...clusterApiChecks,
  ...machineChecks,
  ...nodeChecks,
  ...byohChecks,
  ...metricsChecks,
  ...networkChecks,
  ...hnsChecks,
  ...cniChecks,
  ...sshChecks,
  ...hostChecks,
  ...hostSettingChecks,
  ...certificateChecks,
  ...serviceChecks,
  ...serviceLogChecks,
  ...payloadChecks,
  ...workloadChecks,
  ...upgradeClusterChecks,
  ...upgradeHostChecks,
  ...upgradeDrainChecks,
};

/** The ids are a public interface. */
export type FindingId = keyof typeof checks;

/** Every check, in the order of the report. A type error here means that a check names a cause that does not exist. */
export const catalog: Record<FindingId, Check<FindingId>> = checks;

export const findingIds = Object.keys(catalog) as FindingId[];

/** Those of `diagnose`. The rest say what an upgrade would run into, and only `preflight --upgrade` asks that. */
export const diagnosisIds = findingIds.filter((id) => groupOf(id) !== 'upgrade');

export function groupOf(id: string): string {
  return id.replace(/\/.*/, '');
}

/** The findings that may cause this one, the likeliest first. */
export function causesOf(id: FindingId): FindingId[] {
  return [...(catalog[id].causes ?? []), ...findingIds.filter((other) => catalog[other].explains?.includes(id))];
}
