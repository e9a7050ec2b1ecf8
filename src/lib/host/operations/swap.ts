import * as v from 'valibot';
import type { NewService } from '../../fleet/desired/services.ts';
import { Detached } from '../detached.ts';
import { type Installation, installRequest } from './files.ts';
import { changing, type Remote, runScript } from './script.ts';
import { explanationsSchema, failureSchema, startSeconds, stopSeconds, withLogFolders } from './services.ts';

interface Start {
  names: readonly string[];
  define?: readonly NewService[];
  /** If one of these does not start, the stage ends there, and has not failed. */
  optional?: readonly string[];
}

/** What one script does while a node is down, in this order. */
export interface Swap {
  /** After a failure the script puts the old files back, and starts `bringBack`. With none, it leaves all as it is. */
  stop?: { names: readonly string[]; remove: readonly string[]; bringBack: readonly string[] };
  install?: Installation;
  start?: Start;
  daemon?: Start;
}

export type Stage = keyof Swap;

const stageSchema = v.picklist(['stop', 'install', 'start', 'daemon']);

const reply = v.object({
  /** The services whose process had to be ended. */
  ended: v.array(v.string()),
  failedAt: v.nullable(stageSchema),
  error: v.nullable(v.string()),
  notStarted: v.nullable(v.object({ ...failureSchema.entries, ...explanationsSchema.entries })),
  /** How many old files it has put back. */
  restored: v.number(),
});

export type SwapOutcome = v.InferOutput<typeof reply>;

interface SwapListeners {
  /** For each stage that is heard to end well. */
  onDone: (stage: Stage) => void;
  /** The host has refused to run it outside the SSH session. */
  onAttached: () => void;
}

/** It goes on to its end if the connection drops. */
export async function runSwap(remote: Remote, swap: Swap, { onDone, onAttached }: SwapListeners): Promise<SwapOutcome> {
  const startRequest = (start?: Start): object | undefined =>
    start && { services: withLogFolders(start.names), define: start.define, optional: start.optional };
  const request = {
    ...{ stop: swap.stop, stopSeconds, startSeconds },
    install: swap.install && installRequest(swap.install),
    start: startRequest(swap.start),
    daemon: startRequest(swap.daemon),
  };
  const runner = new Detached(remote.session, onAttached);
  const onPiece = (piece: unknown): void => onDone(v.parse(stageSchema, piece));
  try {
    return await runScript(remote, { ...changing, name: 'swap', reply, runner, onPiece }, request);
  } finally {
    await runner.cleanUp();
  }
}
