import { syncEndpoints } from '../../../cluster/resources/endpoints.ts';
import { updateNode } from '../../../cluster/resources/nodes.ts';
import { PluginError } from '../../../errors.ts';
import type { Maintenance } from '../../../fleet/model/host-lease.ts';
import type { HostTask } from '../../../fleet/model/host-task.ts';
import { keptCordonAnnotation, keptCordonRecord, whyKeptCordoned } from '../../../fleet/model/kept-cordon.ts';
import type { Node } from '../../../fleet/model/objects.ts';
import { closeTask, inspectWork } from '../../../host/operations/task.ts';
import { pluginCommand } from '../../../invocation.ts';
import type { ChangeContext } from '../action.ts';

export class StillRunning extends PluginError {}

/** Nothing may reboot a host, or send it pods, while a script or an install is changing it. */
export function stillRunning(name: string, task: HostTask | null): StillRunning | undefined {
  if (task?.progress.state !== 'running' || task.record.kind === 'download') return undefined;
  const end = pluginCommand('ssh', name, '--', `taskkill /F /T /PID ${task.progress.pid}`);
  const advice =
    task.record.kind === 'script'
      ? 'If it hangs, end it'
      : 'An install can take hours, and Windows may be damaged if it is cut off or rebooted. Only if C:\\Windows\\Logs\\CBS\\CBS.log has long stopped growing, end it';
  return new StillRunning(`${task.record.title} is still running on ${name}, as process ${task.progress.pid}`, {
    hints: [`${advice}: ${end}`],
  });
}

/** A node whose maintenance was not seen through stays cordoned, with the reason, until a person or a later run decides. */
export async function leaveMaintenance(context: ChangeContext, undo: Maintenance, node: Node): Promise<void> {
  const { api, lease, target, terminal, operator, connect } = context;
  if (undo.running) {
    const remote = await connect();
    const refusal = stillRunning(target.name, (await inspectWork(remote)).task);
    if (refusal) throw refusal;
    await closeTask(remote);
  }
  const isOurCordon = lease.undo.some(({ kind }) => kind === 'cordoned-node');
  if (!node.unschedulable || !(isOurCordon || whyKeptCordoned(node) !== undefined)) return;
  const reason = undo.failure ?? `it was cut off before the node was checked after ${undo.title}`;
  await updateNode(api, node.name, () => ({
    metadata: { annotations: { [keptCordonAnnotation]: keptCordonRecord(reason) } },
  }));
  await syncEndpoints(api, operator);
  await lease.forgetAll('cordoned-node');
  terminal.warn(
    `Node ${node.name} stays cordoned until maintain succeeds on it. To give it pods as it is: ${pluginCommand('uncordon', node.name)}`,
  );
}
