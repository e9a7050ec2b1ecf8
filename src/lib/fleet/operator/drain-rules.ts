import type { Host } from '../model/objects.ts';
import type { Pod } from '../parse/pod.ts';
import { drainList } from '../rules/drain.ts';
import type { Contract } from './contract.ts';

/** Why an operator's drain of the host for an upgrade would evict nothing. Each reason names its pods. */
export function upgradeRefusals({ machine }: Host, pods: readonly Pod[], contract: Contract): string[] {
  // The Node of a Machine that is replaced is drained by the Machine API, which refuses no pod.
  if (machine && !contract.upgradesInPlace) return [];
  const { refusals } = drainList(pods, {
    force: contract.drainsByForce,
    ignoreDaemonSets: contract.drainsByForce,
    deleteEmptyDirData: contract.drainsEmptyDirs,
    // The operator leaves all the rest unset.
    ...{ gracePeriod: 0, disableEviction: false, skipWaitForDeleteSeconds: 0, chunkSize: 0 },
    ...{ now: 0, goneDaemonSets: new Set<string>() },
  });
  // Nobody can give the operator the flags that kubectl's words suggest.
  return refusals.map((text) => `It ${text.replace(/ \(use --.*?\)/, '')}`);
}
