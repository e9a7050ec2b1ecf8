import { within } from '../../../abortable.ts';
import { isOutage, longestOutageMs, type OutageRetry } from '../../../cluster/client/outage.ts';
import { messageOf } from '../../../errors.ts';
import { describeUndo, type Undo } from '../../../fleet/model/host-lease.ts';
import type { Change } from '../action.ts';
import type { Applier } from '../applier.ts';
import type { HeldLease } from '../lease.ts';
import { takeOver } from '../take-over.ts';
import { inUndoOrder, undoing } from './changes.ts';
import { StillRunning } from './maintenance.ts';

/** For each thing to undo. An outage that lasts the whole of its own limit ends first, and says why. */
const undoTimeoutMs = longestOutageMs + 10 * 60_000;

export interface UndoOutcome {
  /** A sentence for each thing that is left. */
  left: string[];
  apiIsAway: boolean;
}

/** Undoes what the Lease lists, with time of its own: Ctrl-C and `--timeout` do not end it. */
export async function undoAll(applier: Applier, outageRetry: OutageRetry, lease: HeldLease): Promise<UndoOutcome> {
  const retryUntil = performance.now() + longestOutageMs;
  const apply = async (change: Change): Promise<void> => {
    for (;;) {
      const retried = outageRetry.retried;
      try {
        if (!(await within(undoTimeoutMs, lease.lost, (signal) => applier.applyAll([change], [], signal)))) return;
      } catch (error) {
        // A wait that ran out during an outage says nothing of the node.
        const mayBeOutage = outageRetry.retried > retried && performance.now() < retryUntil;
        if (!mayBeOutage || lease.lost.aborted) throw error;
      }
    }
  };
  const left = new Map<string, string>();
  const leave = (undo: Undo, error: unknown): unknown => left.set(describeUndo(undo), whyLeft(undo, error));
  // One undoing may add another, as when the label takes the place of a stopped operator.
  const pending = (): Undo[] => inUndoOrder(lease.undo).filter((undo) => !left.has(describeUndo(undo)));
  try {
    const tookOver = applier.results.some(({ id, state }) => id === 'take-over' && state === 'done');
    if (lease.predecessor && !tookOver && pending().length > 0) await apply(takeOver(lease.predecessor));
    for (let undo; !lease.lost.aborted && (undo = pending()[0]);) {
      try {
        await apply(undoing(undo));
        await lease.withSignal(lease.lost).forget(undo);
      } catch (error) {
        // A webhook that is down gives a 500 for one object, while the rest can still be undone.
        if (isOutage(error) && lease.isCutOff) throw error;
        leave(undo, error);
      }
    }
    return { left: [...left.values()], apiIsAway: false };
  } catch (error) {
    for (const undo of pending()) leave(undo, error);
    return { left: [...left.values()], apiIsAway: isOutage(error) };
  }
}

function whyLeft(undo: Undo, error: unknown): string {
  return error instanceof StillRunning && undo.kind === 'maintenance'
    ? [error.message, ...error.hints].join('. ')
    : `Not undone: ${describeUndo(undo)}, because ${messageOf(error)}`;
}
