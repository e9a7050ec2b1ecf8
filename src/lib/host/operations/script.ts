import * as v from 'valibot';
import { PluginError } from '../../errors.ts';
import { ConnectionLost, type ScriptOptions, type Session } from '../session.ts';

/** A host, and the signal that ends work on it. */
export interface Reach {
  session: Session;
  signal: AbortSignal;
}

export interface Script<Reply> {
  name: string;
  reply: v.GenericSchema<unknown, Reply>;
  timeoutMs: number;
  /** One that changes the host is left to finish after Ctrl-C: it would go on there anyway, and race the undoing. */
  changesHost: boolean;
  onPiece?: ScriptOptions['onPiece'];
}

const attempts = 4;

/** Every script is safe to run again, and the overlay drops connections as a matter of course. */
export async function runScript<Reply>(reach: Reach, script: Script<Reply>, request: object): Promise<Reply> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await runScriptOnce(reach, script, request);
    } catch (error) {
      if (!(error instanceof ConnectionLost) || attempt === attempts) throw error;
    }
  }
}

export async function runScriptOnce<Reply>(
  { session, signal }: Reach,
  { name, reply, timeoutMs, changesHost, onPiece }: Script<Reply>,
  request: object,
): Promise<Reply> {
  signal.throwIfAborted();
  const raw = await session.run(name, request, { signal, timeoutMs, finishes: changesHost, onPiece });
  const parsed = v.safeParse(reply, raw);
  if (parsed.success) return parsed.output;
  // Only the place is named: the value may be a secret.
  const place = v.getDotPath(parsed.issues[0]) ?? 'its top';
  throw new PluginError(`${session.address} gave a reply to ${name}.ps1 that is not as expected, at ${place}`, {
    hints: ['This is a fault in the plugin. Please report it, with the version of Windows.'],
  });
}
