import * as v from 'valibot';
import type { Api } from '../cluster/api.ts';
import { readOperatorLog } from '../cluster/operator-log.ts';
import { paths } from '../cluster/paths.ts';
import { attempt } from '../cluster/snapshot.ts';
import type { Host, Operator } from '../fleet/model.ts';
import { labels, machineApiNamespace } from '../fleet/names.ts';
import { parseOperatorLog, sinceLastSuccess } from '../fleet/operator-log.ts';
import { listOf, text, time } from '../fleet/parse/schema.ts';

/** Longer than the operator's longest wait, and than its longest pause before a retry. */
const recentSeconds = 30 * 60;
const eventsSchema = listOf(v.object({ reason: text, lastTimestamp: time }));

/** Why the operator may be working on the host, or about to retry it. A label would then not hold it off. */
export async function signOfWork(
  api: Api,
  operator: Operator,
  host: Host,
  signal: AbortSignal,
): Promise<string | undefined> {
  if (host.node && labels.upgrading in host.node.labels) return 'it has labelled the Node as upgrading';
  if (!operator.pod?.running) return undefined;
  const [log, events] = await Promise.all([
    attempt(readOperatorLog(api, operator, signal, recentSeconds)),
    attempt(
      api.list(paths.events(machineApiNamespace), { fieldSelector: `involvedObject.uid=${host.machine?.uid}`, signal }),
    ),
  ]);
  if (log.error) return `its log cannot be read to tell (${log.error.message})`;
  const last = sinceLastSuccess(parseOperatorLog(log.value), host).at(-1);
  if (last) return `it last logged: ${(last.error ?? last.message).slice(0, 200)}`;
  const setups = v.parse(eventsSchema, events.value).filter(({ reason }) => reason?.startsWith('MachineSetup'));
  const latest = setups.sort((a, b) => (a.lastTimestamp ?? 0) - (b.lastTimestamp ?? 0)).at(-1);
  return latest?.reason === 'MachineSetupFailure' && api.now() - (latest.lastTimestamp ?? 0) < recentSeconds * 1000
    ? 'it has recently failed on this Machine'
    : undefined;
}
