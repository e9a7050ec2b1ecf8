import type { PluginError } from '../../errors.ts';
import type { Host, Operator, Platform } from '../../fleet/model/objects.ts';
import type { Snapshot } from '../../fleet/model/snapshot.ts';

/** What one look at the cluster found of a host. Each action adds what it needs. */
export interface Observed {
  host: Host;
  snapshot: Snapshot;
  operator: Operator;
  platform: Platform;
  /** Shown even when the plan is not. */
  warnings?: readonly string[];
  /** kubectl's lines for what needs no change. */
  messages?: readonly string[];
  identities?: readonly Identity[];
  /** The host's own record says that an earlier run has done it. The checkpoint remembers that for longer. */
  isDone?: boolean;
}

/** Something that only one host of a run may have, such as the name of its Node. */
export interface Identity {
  key: string;
  conflictWith(otherHost: string): PluginError;
}
