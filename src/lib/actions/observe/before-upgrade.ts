import { readOperatorCondition } from '../../cluster/resources/operator.ts';
import { attempt, parseCluster } from '../../cluster/snapshot.ts';
import { PluginError } from '../../errors.ts';
import type { Host } from '../../fleet/model/objects.ts';
import type { Parts, RawCluster, Snapshot } from '../../fleet/model/snapshot.ts';
import type { ClusterContext } from '../context/cluster-context.ts';
import { examine } from './examine.ts';
import type { Examination } from './host-reports.ts';

/** What `diagnose` reads, with the operator's condition and the pods of every node, which take up its room. */
export async function examineBeforeUpgrade(
  context: ClusterContext,
  raw: RawCluster,
  hosts: readonly Host[],
  examination: Examination,
): Promise<Snapshot> {
  const [examined, operatorCondition] = await Promise.all([
    examine(context, hosts, examination, context.snapshot.fleet.hosts),
    attempt(readCondition(context)),
  ]);
  const snapshot = await parseCluster({ ...raw, parts: { ...raw.parts, ...examined } });
  return { ...snapshot, parts: { ...snapshot.parts, operatorCondition } };
}

async function readCondition({ api, operator }: ClusterContext): Promise<Parts['operatorCondition']> {
  const { conditionName } = operator.deployment;
  const condition = await readOperatorCondition(api, operator);
  if (conditionName && !condition) throw new PluginError(`OperatorCondition ${conditionName} was not found`);
  return condition ?? null;
}
