import { PluginError } from '../errors.ts';

/** The reader has gone: a closed pipe or a closed terminal. */
const readerGone = ['EPIPE', 'EIO', 'EOF', 'ECONNRESET', 'ERR_STREAM_DESTROYED'];

/**
 * Keeps a failed write from ending the process. The function that this returns waits until all output has left, since
 * exiting would cut it, and throws if a result was lost for another reason than that nobody reads it.
 */
export function guardOutput(): () => Promise<void> {
  let lost: Error | undefined;
  // oclif's own listener throws for all but EPIPE.
  process.stdout.removeAllListeners('error').on('error', (error: NodeJS.ErrnoException) => {
    if (!readerGone.includes(error.code ?? '')) lost ??= error;
  });
  process.stderr.on('error', () => undefined);

  return async () => {
    await Promise.all([process.stdout, process.stderr].map(drained));
    // A write's error is emitted after its callback.
    await new Promise(setImmediate);
    if (lost) throw new PluginError(`cannot write the output: ${lost.message}`);
  };
}

export async function drained(stream: NodeJS.WriteStream): Promise<void> {
  if (stream.writableLength > 0) await new Promise((resolve) => stream.write('', resolve));
}
