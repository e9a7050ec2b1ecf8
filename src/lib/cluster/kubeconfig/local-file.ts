import { closeSync, openSync, readSync } from 'node:fs';
import { getSystemErrorMap } from 'node:util';
import { CannotLookError, messageOf, UsageError } from '../../errors.ts';
import { decodeText } from '../../text.ts';
import { shortBytes } from '../../units.ts';

const largest = 16 * 1024 * 1024;

/** The text of a kubeconfig or of a file that it names. `what` is the file's name in an error. */
export function readLocalFile(path: string, what: string): string {
  let contents: Buffer;
  try {
    contents = readAtMost(path, largest + 1);
  } catch (cause) {
    const reason = getSystemErrorMap().get((cause as NodeJS.ErrnoException).errno ?? 0)?.[1] ?? messageOf(cause);
    throw new CannotLookError(`cannot read the ${what} ${path}: ${reason}`, { cause });
  }
  if (contents.length > largest) throw new UsageError(`the ${what} ${path} is larger than ${shortBytes(largest)}`);
  return decodeText(contents);
}

/** The size cannot be asked first: the file may be a pipe, as with `--kubeconfig <(...)`. */
function readAtMost(path: string, limit: number): Buffer {
  const file = openSync(path, 'r');
  try {
    const chunks: Buffer[] = [];
    for (let size = 0, read = 1; read > 0 && size < limit; size += read) {
      const chunk = Buffer.allocUnsafe(65_536);
      read = readSync(file, chunk);
      chunks.push(chunk.subarray(0, read));
    }
    return Buffer.concat(chunks);
  } finally {
    closeSync(file);
  }
}
