import type { Api } from '../../cluster/client/api.ts';
import type { Right } from '../../cluster/resources/rights.ts';
import type { PluginError } from '../../errors.ts';
import type { Remote } from '../../host/operations/script.ts';
import type { Progress } from '../../terminal.ts';
import type { ClusterContext } from '../context/cluster-context.ts';
import type { Observed } from '../planning/observed.ts';
import type { Checkpoint } from './checkpoint.ts';
import type { UndoLog } from './lease.ts';
import type { Target } from './target.ts';

/** What an action looks at a host with. It changes nothing. */
export interface ObserveContext extends ClusterContext {
  target: Target;
  /** The Leases' names of the hosts that this run is going to put right, whose Machines the operator will then not delete. */
  rescued: ReadonlySet<string>;
  /** False for a look under the Lease, which does not ask the slow questions again. */
  firstLook: boolean;
  checkpoint?: Checkpoint;
}

/** What a change is applied with. */
export interface ChangeContext extends Pick<ClusterContext, 'terminal' | 'operator' | 'access' | 'sources'> {
  /** Bound to `signal`. It sends no write unless the Lease is still ours. */
  api: Api;
  /** Aborted by Ctrl-C, by `--timeout`, by a broken invariant, or by losing the Lease. */
  signal: AbortSignal;
  /** Aborted by Ctrl-C alone. */
  interrupted: AbortSignal;
  apiVersion?: string;
  progress: Progress;
  target: Target;
  lease: UndoLog;
  checkpoint?: Checkpoint;
  /** Logs in when first called. Scripts that are run through it carry the Lease's fence. */
  connect: (signal?: AbortSignal) => Promise<Remote>;
  /** Prints one of kubectl's lines. */
  say: (line: string) => void;
}

export interface Change {
  /** Stable, for scripts that read `-o json`. */
  id: string;
  summary: string;
  details?: readonly string[];
  /** It needs confirming. */
  disruptive?: boolean;
  /** The plan is shown before it is applied, though it needs no confirming. */
  shownFirst?: boolean;
  /** It makes a Node unavailable, and so waits for its turn under `--max-unavailable`. */
  takesDown?: boolean;
  /** Until it is applied, services that the run has stopped stay stopped, so it must not wait long for the API server. */
  startsServices?: boolean;
  /** The script of the change before it applies it too, so nothing can come between them, and it cannot be left out. */
  follows?: boolean;
  /** It shows the node to be up, so that once the plan has ended there is nothing to roll back. */
  provesReady?: boolean;
  /** It corrects the hash or the version, over which the operator would delete the Machine. */
  rescuesMachine?: boolean;
  /** These come first, in this order, and then the host is looked at again. Staging is done on all hosts before any hold. */
  phase?: 'stage' | 'hold';
  /** The plan is shown, and none of it is applied. */
  refusal?: PluginError;
  /** Thrown if a later look plans it again: someone has undone it, and we do not fight them. */
  ifUndone?: PluginError;
  /** Checked before anything is applied. */
  needs?: readonly Right[];
  apply(context: ChangeContext): Promise<void>;
}

/** Throws once something that a plan relies on is no longer so. */
export type Invariant = (api: Api, signal: AbortSignal) => Promise<void>;

/** Has the host looked at again, and a new plan made, confirmed where it must be, and applied. */
export class PlanOutdated extends Error {}

/** Pure. It throws where there is no plan worth showing. */
export type Step<S extends Observed = Observed> = (
  observed: S,
) => Change | false | undefined | (Change | false | undefined)[];

export interface Action<S extends Observed = Observed> {
  /** The command's name. */
  name: string;
  /** What a host has been when it is done: `configured`. */
  done: string;
  observe(context: ObserveContext, observed: Observed): Promise<S>;
  steps: readonly Step<S>[];
  invariants?(observed: S): Invariant[];
  /** For work that leaves no trace on a host, such as a reboot. A checkpoint of this name keeps a rerun from repeating it. */
  unrepeatable?: string;
  /** How long that checkpoint counts after its last change, if not half a day. */
  checkpointLifeMs?: number;
  /** It prints kubectl's messages in place of progress, and leaves alone what an earlier run left to undo. */
  likeKubectl?: boolean;
}

export function changesOf<S extends Observed>(steps: readonly Step<S>[], observed: S): Change[] {
  return steps.flatMap((step) => step(observed)).filter((change) => typeof change === 'object');
}

export function rightsFor(changes: readonly Pick<Change, 'needs'>[]): Right[] {
  return changes.flatMap(({ needs = [] }) => needs);
}
