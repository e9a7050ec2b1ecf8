import { readyByNewHeartbeat } from '../../cluster/resources/heartbeat.ts';
import { rights } from '../../cluster/resources/rights.ts';
import { wicdKubeconfig, wicdProgram, wicdSetting } from '../../fleet/desired/wicd.ts';
import { inStopOrder } from '../../fleet/drift/service-order.ts';
import { managedServices } from '../../fleet/drift/services.ts';
import { type Boot, isRunning, serviceOn } from '../../fleet/model/host-facts.ts';
import type { Undo } from '../../fleet/model/host-lease.ts';
import { isReady } from '../../fleet/model/hosts.ts';
import { wicdName } from '../../fleet/model/names.ts';
import { versionOf } from '../../fleet/model/node-state.ts';
import type { Node } from '../../fleet/model/objects.ts';
import { installStaged } from '../../host/operations/files.ts';
import { awaitServices, startServices, stopServices } from '../../host/operations/services.ts';
import type { ChangeContext, Step } from '../engine/action.ts';
import { changesFiles, restartsAnything, servicesToAwait } from '../planning/diff.ts';
import type { NodeState } from '../planning/state.ts';
import { runWicdCleanup, startFailure, warnOfEnded } from './programs.ts';
import { partOfSwap } from './swap.ts';
import { waitFor } from './waiting.ts';

type Downtime = Omit<Extract<Undo, { kind: 'stopped-services' }>, 'kind' | 'nodeWasReady'>;

/** Joins what an earlier run left stopped, so that one undoing brings it all back. */
export async function addDowntime({ lease }: ChangeContext, node: Node | undefined, downtime: Downtime): Promise<void> {
  const { services, bootTime, bootId, removes } = downtime;
  const earlier = lease.undo.find((undo) => undo.kind === 'stopped-services');
  const upgrade = earlier?.upgrade ?? downtime.upgrade;
  const undo: Undo = {
    kind: 'stopped-services',
    services: [...new Set([...(earlier?.services ?? []), ...services])],
    ...(bootTime !== undefined && { bootTime }),
    ...(bootId !== undefined && { bootId }),
    ...((earlier?.removes === true || removes === true) && { removes: true }),
    nodeWasReady: earlier?.nodeWasReady ?? (node !== undefined && isReady(node)),
    ...(upgrade && { upgrade }),
  };
  await lease.remember(undo, earlier);
}

export function rememberDowntime(
  context: ChangeContext,
  { node, diff, operator, facts }: NodeState,
  services: string[],
  boot?: Boot,
): Promise<void> {
  const upgrade = diff.version.upgrade
    ? { from: versionOf(node) ?? '', to: operator.version ?? '', daemonCommand: serviceOn(facts, wicdName)?.command }
    : undefined;
  return addDowntime(context, node, {
    services,
    ...boot,
    upgrade,
    removes: diff.setup.takeApart || diff.services.remove.length > 0,
  });
}

export const stopHostServices: Step<NodeState> = (state) => {
  const { diff, facts } = state;
  const { stop, start, remove } = diff.services;
  if (stop.length === 0) return false;
  const toBringBack = stop.filter((name) => !remove.includes(name) && (isRunning(facts, name) || start.includes(name)));
  const before = async (context: ChangeContext): Promise<void> => {
    // Once the certificate is renewed, a second run has nothing to plan, and only the undoing would start WICD.
    const daemon = diff.renewsCertificate && serviceOn(facts, wicdName) ? [wicdName] : [];
    if (!diff.setup.join) await rememberDowntime(context, state, [...daemon, ...toBringBack]);
  };
  return partOfSwap(
    { stage: 'stop', before, request: { names: stop, remove, bringBack: hostBringsBack(state, toBringBack) } },
    {
      id: 'stop-services',
      summary: `Stop ${stop.join(', ')}${remove.length > 0 ? `, and remove ${remove.join(', ')}` : ''}`,
      disruptive: diff.interrupts || state.goal.restart !== undefined,
      takesDown: diff.interrupts,
      async apply(context) {
        await before(context);
        warnOfEnded(context, await stopServices(await context.connect(), stop, remove));
      },
    },
  );
};

/** What the host may start by itself after a failure, in order. The rest is for the undoing, which can ask the cluster. */
function hostBringsBack({ diff, facts }: NodeState, stopped: readonly string[]): string[] {
  // The files that an earlier run set aside may be older than the Node's version.
  if (diff.services.remove.length > 0 || (facts.unfinishedSwap && changesFiles(diff))) return [];
  const others = stopped.filter((name) => name !== wicdName).reverse();
  // With a new desired-version, the old WICD would claim that version for the old files.
  return stopped.includes(wicdName) && !diff.version.upgrade ? [...others, wicdName] : others;
}

/** Where the release has a WICD that cleans up, that removes all but itself. */
export const removeHostServices: Step<NodeState> = ({ diff, operator, snapshot, facts }) =>
  diff.setup.takeApart && {
    id: 'remove-services',
    summary: `Remove the services${operator.contract.wicdCleansUp ? ', and end the containers' : ''}`,
    disruptive: !diff.setup.join,
    async apply(context) {
      const remote = await context.connect();
      if (!operator.contract.wicdCleansUp)
        return void (await stopServices(remote, [], inStopOrder(managedServices(facts))));
      await stopServices(remote, [], [wicdName]);
      const files = diff.files.files.filter(({ target }) => [wicdProgram, wicdKubeconfig].includes(target));
      await installStaged(remote, { files, copies: true, final: false });
      await runWicdCleanup(context, wicdSetting(operator, snapshot));
    },
  };

export const startHostServices: Step<NodeState> = ({ diff }) => {
  const { start, startsDaemon } = diff.services;
  // kube-proxy cannot start on networks that were made anew until WICD has run its pre-script.
  const leftToDaemon = startsDaemon && !diff.files.files.some(({ services }) => services.includes('kube-proxy'));
  const optional = leftToDaemon ? ['kube-proxy'] : [];
  return (
    start.length > 0 &&
    partOfSwap(
      { stage: 'start', request: { names: start, optional } },
      {
        id: 'start-services',
        startsServices: true,
        summary: `Start ${start.join(', ')}`,
        async apply(context) {
          const [failure] = await startServices(await context.connect(), start);
          if (failure && !optional.includes(failure.name)) throw await startFailure(context, failure);
        },
      },
    )
  );
};

/** Waits for a new heartbeat that says Ready, and then for the services to run. `what` names the first wait. */
export async function requireUp(context: ChangeContext, state: NodeState, what: string): Promise<void> {
  await waitFor(context, what, ['kubelet'], (api) => readyByNewHeartbeat(api, context.target.node));
  const names = servicesToAwait(state, state.diff);
  let stragglers = names;
  await waitFor(
    context,
    'the services to run',
    () => stragglers,
    async (_, signal) => {
      // The first answer is quick, so that a timeout knows which to explain.
      for (let seconds = 3; stragglers.length > 0; seconds = 30)
        stragglers = await awaitServices(await context.connect(signal), names, seconds);
    },
  );
}

export const awaitReady: Step<NodeState> = (state) => {
  const { diff, node, operator, facts } = state;
  // Setting the version by hand has made these same checks.
  return (
    (restartsAnything(diff) || (diff.discardsOldFiles && facts.unfinishedSwap)) &&
    !(diff.version.write && !operator.contract.wicdWritesVersion) && {
      id: 'await-ready',
      provesReady: true,
      summary: `Wait for ${node ? `Node ${node.name}` : 'the Node'} to be Ready, with its services running`,
      needs: rights.heartbeats,
      apply: (context) =>
        requireUp(context, state, `a new heartbeat from Node ${context.target.node}, and for it to be Ready`),
    }
  );
};
