import { UsageError } from '../errors.ts';
import type { Forward } from './ssh.ts';

/** As in kubectl: `REMOTE`, `LOCAL:REMOTE`, or `:REMOTE` for any free local port. */
export function parseForward(text: string): Forward {
  const [, local, remote = '0'] = /^(?:(\d*):)?(\d+)$/.exec(text) ?? [];
  const forward = { local: Number(local ?? remote), remote: Number(remote) };
  if (forward.remote > 0 && Math.max(forward.local, forward.remote) < 65536) return forward;
  throw new UsageError(`"${text}" is not a port`, {
    hints: ['Write it as 3389, as LOCAL:3389, or as :3389 for any free local port.'],
  });
}
