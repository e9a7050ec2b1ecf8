import * as v from 'valibot';
import { ConnectionLost, ScriptFailed } from '../errors.ts';
import { type Remote, runScriptOnce } from './script.ts';

const reply = v.object({
  bootTime: v.number(),
  bootId: v.string(),
  upMs: v.number(),
  /** Since its last script or install began. */
  hasRebooted: v.boolean(),
  isGoingDown: v.boolean(),
  isStartingUp: v.boolean(),
});

export type BootState = v.InferOutput<typeof reply>;

const script = { name: 'inspect-boot', reply, timeoutMs: 600_000, changesHost: false };
/** While it shuts down, Windows refuses most questions for a time. */
const mostFailures = 5;

/** Asks a host that may reboot meanwhile, until it answers. */
export async function despiteReboots<T>(remote: Remote, ask: () => Promise<T>): Promise<T> {
  for (let failures = 0; ; await remote.session.reconnect(remote.signal)) {
    try {
      return await ask();
    } catch (error) {
      if (!(error instanceof ConnectionLost || (error instanceof ScriptFailed && ++failures < mostFailures)))
        throw error;
    }
  }
}

export function inspectBoot(remote: Remote): Promise<BootState> {
  return despiteReboots(remote, () => runScriptOnce(remote, script, {}));
}
