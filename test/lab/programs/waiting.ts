import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import type { Context } from './program.ts';

const FIRST_RETRY_MS = 40;
const SLOWEST_RETRY_MS = 400;

function pause({ signal }: Context, ms: number): Promise<void> {
  return delay(ms, undefined, { signal });
}

export async function untilStopped({ signal }: Context): Promise<void> {
  if (!signal.aborted) await once(signal, 'abort');
}

/** Tries until there is a value, or until the time is up. Errors are logged and tried again. */
export async function poll<T>(
  context: Context,
  attempt: () => Promise<T | undefined> | T | undefined,
  timeout?: { ms: number; message: string },
): Promise<T> {
  const deadline = Date.now() + (timeout?.ms ?? Infinity);
  for (let wait = FIRST_RETRY_MS; ; wait = Math.min(wait * 1.3, SLOWEST_RETRY_MS)) {
    const value = await logErrors(context, attempt);
    if (value !== undefined) return value;
    if (Date.now() > deadline) throw new Error(timeout?.message);
    await pause(context, wait);
  }
}

/** Does a chore now and then again and again, until the program stops. Errors are logged. */
export async function repeat(context: Context, ms: number, chore: () => Promise<void>): Promise<never> {
  for (;;) {
    await logErrors(context, chore);
    await pause(context, ms);
  }
}

async function logErrors<T>({ log, signal }: Context, attempt: () => Promise<T> | T): Promise<T | undefined> {
  signal.throwIfAborted();
  try {
    return await attempt();
  } catch (error) {
    signal.throwIfAborted();
    log.error((error as Error).message);
    return undefined;
  }
}
