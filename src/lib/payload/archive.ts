import { posix } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { messageOf, PluginError } from '../errors.ts';
import { decodeText } from '../text.ts';
import { type Content, gunzipped } from './content.ts';

export const archiveSuffix = '.tar.gz';
/** Beside the archives, this lists the hashes of the files in them. */
export const checksumsName = 'sha256sum';

/** By base name, since the list has the paths of the image's build. */
export function parseChecksums(content: Buffer): Map<string, string> {
  const lines = decodeText(content).matchAll(/^([\da-f]{64}) [ *](.+)$/gim);
  return new Map([...lines].map(([, hash = '', path = '']) => [posix.basename(path.trim()), hash.toLowerCase()]));
}

/** The content of the entry with the base name of `path`. An entry's own name is never used as a path. */
export async function* unpacked(archive: Content, path: string, origin: string): AsyncGenerator<Buffer> {
  const { extract } = (await import('tar-stream')).default;
  const name = posix.basename(path);
  const entries = extract();
  const fed = pipeline(gunzipped(archive), entries as unknown as NodeJS.WritableStream);
  fed.catch(() => undefined);
  let found = false;
  try {
    for await (const entry of entries) {
      if (found || entry.header.type !== 'file' || posix.basename(entry.header.name) !== name) entry.resume();
      else {
        found = true;
        yield* entry as AsyncIterable<Buffer>;
      }
    }
    await fed;
    if (!found) throw new Error(`it has no file named ${name}`);
  } catch (error) {
    if (error instanceof PluginError || (error instanceof Error && error.name === 'AbortError')) throw error;
    throw new PluginError(`cannot unpack ${path}${archiveSuffix} from ${origin}: ${messageOf(error)}`, {
      hints: ['The archive is damaged, or was cut short when it was copied.'],
      cause: error,
    });
  } finally {
    entries.destroy();
  }
}
