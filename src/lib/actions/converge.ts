import { includesName } from '../fleet/model/host-facts.ts';
import { requireRelease } from '../fleet/operator/require-release.ts';
import { refuseClusterApiNode } from '../fleet/rules/cluster-api.ts';
import { stoppedServices } from '../fleet/model/host-lease.ts';
import { wicdName } from '../fleet/model/names.ts';
import { type Action, type Change, changesOf, type Step } from './engine/action.ts';
import { observeNode } from './observe/node.ts';
import { servicesToAwait } from './planning/diff.ts';
import type { Goal } from './planning/goal.ts';
import type { ClusterState, LockedOutState, NodeState } from './planning/state.ts';
import { renewKubeletCertificate } from './steps/certificate.ts';
import { deleteReclaimable } from './steps/disk.ts';
import { drainMeanwhile } from './steps/drain.ts';
import { discardOldFiles, installFiles, removeOldOverlay, wipeHost } from './steps/files.ts';
import type { Generation } from './steps/generations/generation.ts';
import { generationOf } from './steps/generations/index.ts';
import { holdOperator, holdUpgrade, pauseHealthChecks } from './steps/holds.ts';
import { nodeInvariants } from './steps/invariants.ts';
import {
  approveCsrs,
  correctMetadata,
  finishForOperator,
  liftCloudTaint,
  markNewNode,
  storeEntry,
} from './steps/metadata.ts';
import { checkNetworks, removeStaleNetworks } from './steps/network.ts';
import { prepareWindows, rebootNode } from './steps/reboot.ts';
import { awaitReady, removeHostServices, startHostServices, stopHostServices } from './steps/services.ts';
import { addMetadataRoute, openFirewall, reportAllAdapters } from './steps/settings.ts';
import { restoreSsh } from './steps/ssh.ts';
import { stageFiles } from './steps/staging.ts';
import { inOneScript } from './steps/swap.ts';
import { completeVersion } from './steps/version.ts';

function ofGeneration(step: keyof Generation['steps']): Step<NodeState> {
  return (state) => generationOf(state.operator).steps[step]?.(state);
}

const drainNode: Step<NodeState> = ({ node, diff, goal, pods, operator }) =>
  node && diff.interrupts && goal.drain && drainMeanwhile(operator, node, pods, goal.drain);

const onTheHost: readonly Step<NodeState>[] = [
  ofGeneration('prepare'),
  stageFiles,
  holdOperator,
  holdUpgrade,
  (state) => !state.diff.setup.join && storeEntry(state),
  correctMetadata,
  approveCsrs,
  deleteReclaimable,
  openFirewall,
  (state) => !state.diff.network?.isStale && addMetadataRoute(state),
  pauseHealthChecks,
  drainNode,
  stopHostServices,
  removeHostServices,
  wipeHost,
  removeOldOverlay,
  removeStaleNetworks,
  installFiles,
  prepareWindows,
  rebootNode,
  renewKubeletCertificate,
  startHostServices,
  (state) => state.diff.network?.isStale && addMetadataRoute(state),
  ofGeneration('bootstrap'),
  (state) => state.diff.setup.join && storeEntry(state),
  markNewNode,
  ofGeneration('startServices'),
  completeVersion,
  awaitReady,
  liftCloudTaint,
  discardOldFiles,
  finishForOperator,
];

/** A failure of these is no reason to roll the node back. */
const onceItIsUp: readonly Step<NodeState>[] = [checkNetworks, reportAllAdapters];

const inTheCluster: readonly Step<ClusterState>[] = [storeEntry, correctMetadata, approveCsrs, liftCloudTaint];

const throughTheKubelet: readonly Step<LockedOutState>[] = [holdOperator, restoreSsh];

/** Once the last change has been applied, there is nothing to roll back, but for what an earlier run left stopped. */
function changesOnHost(state: NodeState): Change[] {
  const changes = inOneScript(changesOf(onTheHost, state));
  const last = changes.at(-1);
  if (!last || !changes.some(({ provesReady }) => provesReady)) return changes;
  const started = [wicdName, ...servicesToAwait(state, state.diff)];
  return changes.with(-1, {
    ...last,
    async apply(context) {
      await last.apply(context);
      if (state.goal.services || stoppedServices(context.lease.undo).every((name) => includesName(started, name)))
        await context.lease.forgetAll('stopped-services');
    },
  });
}

type State = ClusterState | LockedOutState | NodeState;

function changesFor(state: State): Change[] {
  if ('diff' in state) return [...changesOnHost(state), ...changesOf(onceItIsUp, state)];
  return 'loginError' in state ? changesOf(throughTheKubelet, state) : changesOf(inTheCluster, state);
}

/** Approving certificate requests does not, nor does mending Windows itself. Those are the same under every release. */
export function changesNode({
  files,
  services,
  metadata,
  version,
  restart,
  reboot,
  network,
  certificate,
}: Goal): boolean {
  return [files, services, metadata?.length, version, restart, reboot, network, certificate].some(Boolean);
}

/** Every command that works on a node is this one action, with a wider or narrower goal. */
export function converge(name: string, done: string, goal: Goal): Action<State> {
  return {
    name,
    done,
    unrepeatable:
      goal.clean === true || goal.restart !== undefined || goal.reboot !== undefined
        ? [name, goal.reboot ?? [], ...(goal.restart?.toSorted() ?? [])].flat().join(' ')
        : undefined,
    async observe(context, observed) {
      if (changesNode(goal)) {
        refuseClusterApiNode(observed.host);
        requireRelease(observed.operator);
      }
      return observeNode(context, observed, goal);
    },
    invariants: (state) => ('diff' in state ? nodeInvariants(state) : []),
    steps: [changesFor],
  };
}
