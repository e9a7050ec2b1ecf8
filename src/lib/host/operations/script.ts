import * as v from 'valibot';
import { PluginError } from '../../errors.ts';
import { ConnectionLost, ScriptFailed } from '../errors.ts';
import { deadlineOn, type Fence, fenceRefusal, type HostClock } from '../fence.ts';
import type { ScriptOptions } from '../run-script.ts';
import type { Session } from '../session.ts';

/** A host, and the signal that ends work on it. */
export interface Remote {
  session: Session;
  signal: AbortSignal;
  /** Present while the run holds the host's Lease. */
  fence?: Fence;
}

export interface Script<Reply> extends Pick<ScriptOptions, 'timeoutMs' | 'onPiece'> {
  name: string;
  reply: v.GenericSchema<unknown, Reply>;
  /** One that changes the host is left to finish after Ctrl-C: it would go on there anyway, and race the undoing. */
  changesHost: boolean;
  /** For one that changes the host, but that Ctrl-C does not wait for. It must carry the Lease's fence all the same. */
  fenced?: boolean;
  /** It only brings the node back, so it has no deadline, and runs while the API server is away. */
  restores?: boolean;
  /** By default, the session. */
  runner?: Pick<Session, 'run'>;
}

export const changing = { timeoutMs: 600_000, changesHost: true, reply: v.object({}) };

const attempts = 4;
/** No host has this boot, so it refuses the script and tells its own. */
const unknownClock: HostClock = { bootId: 'unknown', uptimeMs: 0, receivedAt: 0 };

/** Every script is safe to run again, and the overlay drops connections as a matter of course. */
export async function runScript<Reply>(remote: Remote, script: Script<Reply>, request: object): Promise<Reply> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await runScriptOnce(remote, script, request);
    } catch (error) {
      if (!(error instanceof ConnectionLost) || attempt === attempts) throw error;
    }
  }
}

export async function runScriptOnce<Reply>(remote: Remote, script: Script<Reply>, request: object): Promise<Reply> {
  const [{ session, signal, fence }, { name, reply, timeoutMs, changesHost, onPiece }] = [remote, script];
  const run = (more: object): Promise<unknown> => {
    signal.throwIfAborted();
    return (script.runner ?? session).run(
      name,
      { ...request, ...more },
      { signal, timeoutMs, finishes: changesHost, onPiece },
    );
  };
  const raw = await (fence && (script.fenced ?? changesHost) ? behindFence(remote, fence, script, run) : run({}));
  const parsed = v.safeParse(reply, raw);
  if (parsed.success) return parsed.output;
  // Only the place is named: the value may be a secret.
  const place = v.getDotPath(parsed.issues[0]) ?? 'its top';
  throw new PluginError(`${session.address} gave a reply to ${name}.ps1 that is not as expected, at ${place}`, {
    hints: ['This is a fault in the plugin. Please report it, with the version of Windows.'],
  });
}

/** A script that the host refuses as too late has done nothing, and its reply has the host's uptime for the next try. */
async function behindFence(
  { session, signal }: Remote,
  fence: Fence,
  { name, restores }: Script<unknown>,
  run: (more: object) => Promise<unknown>,
): Promise<unknown> {
  const { token } = fence;
  for (let attempt = 1; ; attempt++) {
    // Logging in again can take minutes, so it comes before the deadline is set.
    await session.connection(signal);
    if (!restores) await fence.confirm(signal);
    const deadline = restores ? undefined : deadlineOn(session.clock ?? unknownClock, fence.heldUntil());
    try {
      return await run({ fence: { token, deadline } });
    } catch (error) {
      const refusal = error instanceof ScriptFailed ? fenceRefusal(error.message) : undefined;
      if (refusal === undefined) throw error;
      if (refusal === 'superseded') throw new PluginError(`another run has taken over ${session.address}`);
      if (attempt > attempts)
        throw new PluginError(`${session.address} did not start ${name}.ps1 within the life of the Lease`, {
          hints: ['The host may be overloaded. Run the command again.'],
        });
      if (refusal === 'expired') await fence.extend(signal);
    }
  }
}
