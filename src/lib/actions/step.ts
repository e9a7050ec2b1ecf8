import type { Progress } from '../cli/terminal.ts';
import type { Api } from '../cluster/api.ts';
import type { PluginError } from '../errors.ts';
import type { Host } from '../fleet/model.ts';
import type { ClusterView } from './cluster-view.ts';
import type { HeldLease } from './held-lease.ts';
import type { Visit } from './visit.ts';

/** What one look at a host found. Actions add what they need. */
export interface Situation {
  host: Host;
  cluster: ClusterView;
}

/** What a change is applied with. */
export interface Work {
  /** Bound to `signal`. */
  api: Api;
  /** Aborted by Ctrl-C, by `--timeout`, or by losing the Lease. */
  signal: AbortSignal;
  progress: Progress;
  visit: Visit;
  lease: HeldLease;
}

export interface Change {
  /** Stable, for scripts that read `-o json`. */
  id: string;
  summary: string;
  details?: readonly string[];
  /** Shown even when the plan is not. */
  warnings?: readonly string[];
  /** It needs confirming. */
  disruptive?: boolean;
  /** It is applied before the host is looked at again, and is absent from the plan that follows. */
  preparation?: boolean;
  /** The plan is shown, and none of it is applied. */
  refusal?: PluginError;
  apply(work: Work): Promise<void>;
  /** Applied if this or a later change fails, until a change that `commits` has been applied. */
  rollback?: Pick<Change, 'id' | 'summary' | 'apply'>;
  commits?: boolean;
}

/** Only inspects. It throws where there is no plan worth showing. */
export type Step<S extends Situation = Situation> = (situation: S) => Change[];

export interface Action<S extends Situation> {
  /** The command's name. */
  name: string;
  look(visit: Visit, situation: Situation): Promise<S>;
  steps: readonly Step<S>[];
}
