import { atMost, pause } from '../../../abortable.ts';
import { paths } from '../../../cluster/client/paths.ts';
import { syncEndpoints } from '../../../cluster/resources/endpoints.ts';
import { readyByNewHeartbeat } from '../../../cluster/resources/heartbeat.ts';
import { readMachine, setIgnored } from '../../../cluster/resources/machines.ts';
import { nodeWithin, readNode, setUnschedulable, updateNode } from '../../../cluster/resources/nodes.ts';
import { isOperatorOnHost } from '../../../cluster/resources/operator-activity.ts';
import {
  operatorReady,
  operatorReplicas,
  releaseUpgrade,
  resumeHealthCheck,
  resumeOperator,
} from '../../../cluster/resources/pauses.ts';
import { attempt, readSnapshot } from '../../../cluster/snapshot.ts';
import { PluginError } from '../../../errors.ts';
import { inStartOrder, inStopOrder, withDependents } from '../../../fleet/drift/service-order.ts';
import { type Boot, hasBootedSince, includesName, serviceOn } from '../../../fleet/model/host-facts.ts';
import { maintenanceIn, stoppedServices, type Undo } from '../../../fleet/model/host-lease.ts';
import { isReady } from '../../../fleet/model/hosts.ts';
import { annotations, wicdName } from '../../../fleet/model/names.ts';
import { asksForReboot, versionOf } from '../../../fleet/model/node-state.ts';
import type { Node } from '../../../fleet/model/objects.ts';
import { describeWindowsError } from '../../../fleet/model/windows-errors.ts';
import { deletionRefusal, pendingDeletions } from '../../../fleet/operator/machine-deletion.ts';
import { parsePod } from '../../../fleet/parse/pod.ts';
import { isWorkload } from '../../../fleet/rules/drain.ts';
import { discardWorkFolder, restorePrevious } from '../../../host/operations/files.ts';
import { inspectHost } from '../../../host/operations/inspect.ts';
import { awaitOtherScripts } from '../../../host/operations/revoke.ts';
import { startServices, stopServices } from '../../../host/operations/services.ts';
import { pluginCommand } from '../../../invocation.ts';
import { count, shortDuration } from '../../../units.ts';
import type { Change, ChangeContext } from '../action.ts';
import { leaveMaintenance } from './maintenance.ts';

/** The node is brought back before anything is allowed to judge it. */
const order: readonly Undo['kind'][] = [
  'stopped-services',
  'maintenance',
  'cordoned-node',
  'paused-health-check',
  'ignored-machine',
  'stopped-operator',
  'held-upgrade',
];
const recoveryMs = 180_000;
const settleMs = 20_000;
/** Within this long of being told to reboot, a host stops answering. */
const shutdownMs = 60_000;

export function inUndoOrder(undos: readonly Undo[]): Undo[] {
  return undos.toSorted((a, b) => order.indexOf(a.kind) - order.indexOf(b.kind));
}

export function undoing(undo: Undo): Change {
  switch (undo.kind) {
    case 'stopped-services':
      return {
        id: 'roll-back',
        summary: 'Bring the node back as it was',
        startsServices: true,
        apply: (context) => bringBack(context, undo),
      };
    case 'maintenance':
      return {
        id: 'leave-maintenance',
        summary: `See how ${undo.title} has left the node`,
        apply: (context) => afterMaintenance(context, undo),
      };
    case 'cordoned-node':
      return { id: 'uncordon', summary: `Uncordon Node ${undo.node}`, apply: (context) => uncordon(context, undo) };
    case 'paused-health-check':
      return {
        id: 'resume-health-check',
        summary: `Resume MachineHealthCheck ${undo.healthCheck}`,
        apply: (context) => unpause(context, undo),
      };
    case 'ignored-machine':
      return {
        id: 'release-machine',
        summary: `Let the operator see Machine ${undo.machine} again`,
        apply: (context) => unlabel(context, undo),
      };
    case 'stopped-operator':
      return { id: 'start-operator', summary: 'Start the operator again', apply: startOperator };
    case 'held-upgrade':
      return {
        id: 'release-operator-upgrade',
        summary: 'Let OLM upgrade the operator again',
        apply: ({ api, lease }) => releaseUpgrade(api, undo.condition, lease),
      };
  }
}

/** Needs nothing of the API server. WICD comes last, as it would start the others by its own rules. */
export const startStoppedServices: Change = {
  id: 'start-stopped-services',
  summary: 'Start the stopped services while the API server is away',
  async apply({ lease, connect }) {
    const names = stoppedServices(lease.undo)
      .reverse()
      .sort((a, b) => Number(a === wicdName) - Number(b === wicdName));
    const [failure] = await startServices(await connect(), names, { keepGoing: true });
    if (failure) throw new PluginError(`${failure.name} did not start: ${describeWindowsError(failure.code)}`);
  },
};

/** Undefined once the Node, or its Machine, is gone or being deleted: there is then nothing to bring back or protect. */
async function liveNode({ api, target: { nodeName, host } }: ChangeContext): Promise<Node | undefined> {
  if (nodeName === undefined || (host.machine && !(await readMachine(api, host.machine)))) return undefined;
  return readNode(api, nodeName);
}

type Of<Kind extends Undo['kind']> = Extract<Undo, { kind: Kind }>;

/** Puts the old files back unless the new ones have been seen to work, and starts what was stopped. */
async function bringBack(
  context: ChangeContext,
  { services, upgrade, nodeWasReady, bootTime, bootId }: Of<'stopped-services'>,
): Promise<void> {
  const { api, signal, progress, operator, connect } = context;
  const node = await liveNode(context);
  if (!node) return;
  if (bootTime !== undefined) await awaitReboot(context, { bootTime, bootId });
  if (services.length > 0) {
    const remote = await connect(signal);
    await awaitOtherScripts(remote);
    const facts = await inspectHost(remote, operator);
    if (services.some((name) => !serviceOn(facts, name)))
      throw new PluginError(`the node was taken apart. ${pluginCommand('reconfigure', node.name)} builds it again`);
    const upgraded = upgrade !== undefined && versionOf(node) === upgrade.to;
    if (facts.unfinishedSwap && upgraded) await discardWorkFolder(remote);
    else if (facts.unfinishedSwap) {
      await stopServices(remote, inStopOrder(withDependents(facts.services, services)));
      progress.detail(`put back ${count((await restorePrevious(remote)).length, 'file')}`);
    }
    const reverts = upgrade !== undefined && !upgraded;
    if (reverts && annotations.desiredVersion in node.annotations) {
      await updateNode(api, node.name, () => ({
        metadata: { annotations: { [annotations.desiredVersion]: upgrade.from } },
      }));
    }
    const daemon = serviceOn(facts, wicdName);
    const define =
      reverts && daemon && upgrade.daemonCommand ? [{ ...daemon, command: upgrade.daemonCommand, recovers: true }] : [];
    const present = inStartOrder(facts.services.filter(({ name }) => includesName(services, name))).map(
      ({ name }) => name,
    );
    const [failure] = await startServices(remote, present, { define, keepGoing: true });
    if (failure && nodeWasReady)
      throw new PluginError(`${failure.name} did not start: ${describeWindowsError(failure.code)}`);
  }
  if (nodeWasReady) await requireReadyAgain(context, node);
}

async function afterMaintenance(context: ChangeContext, undo: Of<'maintenance'>): Promise<void> {
  const node = await liveNode(context);
  if (!node) return;
  await leaveMaintenance(context, undo, node);
  // A script that failed may have stopped the kubelet, and a health check would then delete the Machine.
  const protects = context.lease.undo.some(({ kind }) => kind === 'paused-health-check');
  if (undo.nodeWasReady && protects && !isStillDown(context)) await requireReadyAgain(context, node);
}

async function requireReadyAgain({ api, signal, progress }: ChangeContext, node: Node): Promise<void> {
  progress.detail(`waiting for Node ${node.name} to be Ready`);
  if (!(await atMost(recoveryMs, signal, (signal) => readyByNewHeartbeat(api.withSignal(signal), node.name)))) {
    throw new PluginError(`Node ${node.name} was not Ready after ${shortDuration(recoveryMs)}`);
  }
}

/** A kubelet goes on while Windows shuts down, so a heartbeat proves nothing until the host has booted, or plainly is not going to. */
async function awaitReboot({ signal, progress, operator, connect }: ChangeContext, before: Boot): Promise<void> {
  progress.detail('waiting for the host to come back');
  const deadline = performance.now() + shutdownMs;
  while (!hasBootedSince(await inspectHost(await connect(), operator), before) && performance.now() < deadline)
    await pause(2000, signal);
}

function isStillDown({ lease }: ChangeContext): boolean {
  return lease.undo.some(({ kind }) => kind === 'stopped-services');
}

async function uncordon(context: ChangeContext, { node, joining }: Of<'cordoned-node'>): Promise<void> {
  const { api, target, lease, signal, progress, operator } = context;
  // The Machine API drains the Node of a Machine that is being deleted.
  if (target.host.machine && !(await readMachine(api, target.host.machine))) return;
  if (maintenanceIn(lease.undo)) throw new PluginError('its maintenance is not over');
  if (isStillDown(context)) throw new PluginError('its services are not back');
  const isHeld = lease.undo.some(({ kind }) => kind === 'ignored-machine' || kind === 'stopped-operator');
  if (isHeld && (await attempt(isOperatorOnHost(api, lease.namespace, target.host, signal))).value)
    throw new PluginError('the operator is configuring it, and would kill the pods that came');
  const unconfigured = isHeld && (await whyUnconfigured(context));
  const now = await readNode(api, node);
  if (now?.unschedulable && versionOf(now) === undefined) {
    if (joining) throw new PluginError('it is only half configured');
    if (unconfigured) throw new PluginError(`${unconfigured}, and the operator would kill the pods that came`);
  }
  if (asksForReboot(now) && operator.ready && (await operatorReplicas(api, lease.namespace)) > 0) {
    progress.detail('waiting for the operator to reboot it, as WICD has asked');
    if (!(await nodeWithin(context, node, recoveryMs, (each) => !asksForReboot(each))))
      throw new PluginError('the operator has yet to reboot it');
  }
  await setUnschedulable(api, node, false);
  await syncEndpoints(api, operator);
}

async function unpause(
  context: ChangeContext,
  { healthCheck, nodeWasReady }: Of<'paused-health-check'>,
): Promise<void> {
  const { api, lease } = context;
  const node = await liveNode(context);
  if (node && maintenanceIn(lease.undo)) throw new PluginError(`Node ${node.name} may yet go down, or is down`);
  if (nodeWasReady && node && (!isReady(node) || isStillDown(context)))
    throw new PluginError(`it would delete the Machine while Node ${node.name} is down`);
  await resumeHealthCheck(api, healthCheck, lease);
}

/** Why the operator would configure the Node from the start. */
async function whyUnconfigured(context: ChangeContext, waitMs = settleMs): Promise<string | undefined> {
  const { api, target, signal, progress } = context;
  const { machine, source } = target.host;
  for (const deadline = performance.now() + waitMs; ; await pause(500, signal)) {
    const node = source === 'unmanaged' ? undefined : await liveNode(context);
    if (!node) return undefined;
    const hasVersion = versionOf(node) !== undefined;
    if (hasVersion && !(machine && (await readMachine(api, machine))?.phase === 'Provisioned')) return undefined;
    const reason = hasVersion ? `Machine ${machine?.name} is not Running yet` : `Node ${node.name} has no version`;
    // WICD writes `version` within seconds of starting, and the Machine API follows the Node as quickly.
    const isSettling = hasVersion || annotations.desiredVersion in node.annotations;
    if (!isSettling || performance.now() >= deadline) return reason;
    progress.detail(`waiting, because ${reason}`);
  }
}

/** Why the operator, once it is let go, would kill running pods. */
async function whyStillHeld(context: ChangeContext): Promise<string | undefined> {
  const [now, node] = [await whyUnconfigured(context, 0), await liveNode(context)];
  if (!node || now === undefined) return undefined;
  const pods = await context.api.list(paths.pods(), { fieldSelector: `spec.nodeName=${node.name}` });
  if (!isReady(node) || (node.unschedulable && !pods.map(parsePod).some(isWorkload))) {
    context.terminal.warn(`${now}, so the operator may now configure it from the start, and uncordon it`);
    return undefined;
  }
  const reason = await whyUnconfigured(context);
  return reason && `${reason}, and the operator would kill its pods to configure it from the start`;
}

async function unlabel(context: ChangeContext, { machine, uid }: Of<'ignored-machine'>): Promise<void> {
  const reason = await whyStillHeld(context);
  if (reason !== undefined) throw new PluginError(reason);
  await setIgnored(context.api, { name: machine, uid }, false);
}

/** A hold that has to stay is narrowed to the label where it can be: a new operator heeds that, and serves the other nodes. */
async function narrowHold(context: ChangeContext): Promise<void> {
  const { api, lease, target, operator } = context;
  const reason = (await operatorReplicas(api, lease.namespace)) > 0 ? undefined : await whyStillHeld(context);
  if (reason === undefined) return;
  const { machine, entry } = target.host;
  if (!machine || entry || !operator.contract.ignoreLabel) throw new PluginError(reason);
  const undo = { kind: 'ignored-machine', machine: machine.name, uid: machine.uid, unqueued: true } as const;
  await setIgnored(api, machine, true, () => lease.remember(undo));
}

async function startOperator(context: ChangeContext): Promise<void> {
  const { api, lease, signal, progress, terminal } = context;
  await narrowHold(context);
  const ended = await resumeOperator(api, lease, async () => {
    const refusal = deletionRefusal('starting it', pendingDeletions(await readSnapshot(api, lease.namespace)));
    if (refusal) throw refusal;
  });
  if (!ended) return progress.detail('it stays stopped while others need it so');
  progress.detail(`it was stopped for ${shortDuration(api.now() - ended.since)}`);
  const ready = await atMost(120_000, signal, (signal) => operatorReady(api.withSignal(signal), lease.namespace));
  if (!ready) terminal.warn('the operator is scaled up, but its pod is not ready yet');
}
