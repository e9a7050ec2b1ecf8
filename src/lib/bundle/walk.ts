import { createReadStream } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { messageOf, systemReason, UsageError } from '../errors.ts';
import { compareText } from '../text.ts';
import { type ArchiveEntry, archiveProblem, formatOf, tarEntries, Unreadable, zipEntries } from './archives.ts';
import { Allowance, PastLimits, requireFits } from './limits.ts';

export interface SavedFile {
  /** From the folder or archive that was given, with forward slashes. */
  path: string;
  /** It is the one file that was given. */
  isAlone: boolean;
  /** Its first 64 KiB or more. */
  head: Buffer;
  /** From the start. It can be read once, and only until `take` ends. */
  content: AsyncIterable<Buffer>;
  /** `content`, refused once it is past the limit for one file. */
  bounded(): AsyncIterable<Buffer>;
  whole(): Promise<Buffer>;
}

export interface Visitor {
  /** Asked before a file is opened. */
  wants(path: string, size?: number): boolean;
  take(file: SavedFile): Promise<void>;
  /** Told of a file that cannot be read, when there are others to go on with. */
  cannotRead(path: string, reason: string): void;
}

interface Source {
  path: string;
  size?: number;
  onDisk?: string;
  isAlone: boolean;
  /** How many times it has been packed. */
  depth: number;
}

const headBytes = 64 * 1024;
const deepest = 5;
/** What macOS and Windows leave in folders and archives, and Git's own files. */
const litter = /(^|\/)(__MACOSX|\.git|\._[^/]*|\.DS_Store|Thumbs\.db|desktop\.ini)(\/|$)/;

/**
 * Shows the visitor each file of a folder or an archive, or the one file that `given` is. Archives inside are entered.
 * Nothing is unpacked to disk, so no name in an archive is ever used as a path.
 */
export async function walk(given: string, visitor: Visitor): Promise<void> {
  try {
    const found = await stat(given);
    const walker = new Walker(given, visitor);
    if (found.isDirectory()) return await walker.folder('');
    const source = { path: basename(given), isAlone: true, depth: 0 };
    // A pipe has no size, and can be read only once.
    await walker.stream(
      found.isFile() ? { ...source, size: found.size, onDisk: given } : source,
      createReadStream(given),
    );
  } catch (error) {
    const reason = reasonOf(error);
    throw new UsageError(`cannot read ${given}: ${reason}`, { hints: error instanceof Unreadable ? error.hints : [] });
  }
}

/** Any other error is not the file's fault, or ends the whole walk. */
function reasonOf(error: unknown): string {
  if (error instanceof Unreadable) return messageOf(error);
  if (error instanceof Error && 'syscall' in error) return systemReason(error);
  throw error;
}

class Walker {
  readonly #given: string;
  readonly #visitor: Visitor;
  readonly #seen = new Allowance('seen');
  readonly #read = new Allowance('read');

  constructor(given: string, visitor: Visitor) {
    this.#given = given;
    this.#visitor = visitor;
  }

  async folder(below: string): Promise<void> {
    const entries = await readdir(join(this.#given, below), { withFileTypes: true });
    for (const entry of entries.sort((a, b) => compareText(a.name, b.name))) {
      const [path, onDisk] = [`${below}${entry.name}`, join(this.#given, below, entry.name)];
      this.#seen.spend(this.#given, 0);
      if (litter.test(path)) continue;
      await this.#amongOthers(path, async () => {
        if (entry.isDirectory()) return this.folder(`${path}/`);
        if (!this.#visitor.wants(path)) return;
        // A link may lead out of the folder, or round in a circle.
        if (!entry.isFile()) throw new Unreadable('it is a link or a device, and those are not followed');
        const { size } = await stat(onDisk);
        await this.stream({ path, size, onDisk, isAlone: false, depth: 0 }, createReadStream(onDisk));
      });
    }
  }

  async stream(source: Source, stream: Readable): Promise<void> {
    try {
      await this.#open(source, stream[Symbol.asyncIterator]() as AsyncIterator<Buffer>);
    } finally {
      stream.destroy();
    }
  }

  async #open(source: Source, chunks: AsyncIterator<Buffer>): Promise<void> {
    const { path, size, isAlone, depth, onDisk } = source;
    const { head, content } = await peek(chunks);
    const format = formatOf(head);
    if (format && depth >= deepest) throw new Unreadable('it is packed too many times over');
    if (format === 'gzip') return this.stream({ path, isAlone, depth: depth + 1 }, gunzip(content));
    if (format === 'tar') return this.#archive(source, tarEntries(content));
    // Office's documents are zip files too.
    if (format === 'zip' && (isAlone || /\.zip$/i.test(path)))
      return this.#archive(source, zipEntries(onDisk ?? (await whole(source, content))));
    if (format && format !== 'zip')
      throw new Unreadable(`it is packed with ${format}, and only zip, tar and gzip are read`, {
        hints: ['Unpack it, and give --from the folder.'],
      });
    this.#read.spend(this.#given, 0);
    const counted = this.#counted(content, size);
    await this.#visitor.take({
      path,
      isAlone,
      head,
      content: counted,
      bounded: () => bounded(source, counted),
      whole: () => whole(source, counted),
    });
  }

  async *#counted(content: AsyncIterable<Buffer>, size: number | undefined): AsyncIterable<Buffer> {
    this.#read.spend(this.#given, size ?? 0, 0);
    for await (const chunk of content) {
      if (size === undefined) this.#read.spend(this.#given, chunk.length, 0);
      yield chunk;
    }
  }

  async #archive(outer: Source, entries: AsyncIterable<ArchiveEntry>): Promise<void> {
    for await (const { name, size, chunks } of entries) {
      const path = outer.isAlone ? name : `${outer.path}/${name}`;
      this.#seen.spend(this.#given, size);
      if (!chunks || litter.test(path) || !this.#visitor.wants(path, size)) continue;
      // What is wrong with the archive itself is not one file's problem.
      let broken: Error | undefined;
      const next = (): Promise<IteratorResult<Buffer>> =>
        chunks.next().catch((error: unknown) => Promise.reject((broken ??= archiveProblem(error))));
      await this.#amongOthers(path, () => this.#open({ path, size, isAlone: false, depth: outer.depth + 1 }, { next }));
      if (broken) throw broken;
    }
  }

  async #amongOthers(path: string, read: () => Promise<void>): Promise<void> {
    try {
      await read();
    } catch (error) {
      if (error instanceof PastLimits) throw error;
      this.#visitor.cannotRead(path, reasonOf(error));
    }
  }
}

/** Leaving `content` early does not close `chunks`, which may be one entry of an archive that goes on. */
async function peek(chunks: AsyncIterator<Buffer>): Promise<Pick<SavedFile, 'head' | 'content'>> {
  const rest = { [Symbol.asyncIterator]: () => ({ next: () => chunks.next() }) };
  let head = Buffer.alloc(0);
  for await (const chunk of rest) if ((head = Buffer.concat([head, chunk])).length >= headBytes) break;
  async function* content(): AsyncIterable<Buffer> {
    yield head;
    yield* rest;
  }
  return { head, content: content() };
}

function gunzip(content: AsyncIterable<Buffer>): Readable {
  async function* unpacked(): AsyncIterable<Buffer> {
    try {
      yield* pipeline(Readable.from(content), createGunzip({ chunkSize: 256 * 1024 }), () => undefined);
    } catch (error) {
      throw archiveProblem(error);
    }
  }
  return Readable.from(unpacked(), { highWaterMark: 2 });
}

async function* bounded({ path, size }: Source, content: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
  requireFits(path, size);
  let length = 0;
  for await (const chunk of content) {
    requireFits(path, (length += chunk.length));
    yield chunk;
  }
}

/** `buffer` of node:stream/consumers would make one more copy. */
async function whole(source: Source, content: AsyncIterable<Buffer>): Promise<Buffer> {
  const chunks: Buffer[] = [];
  for await (const chunk of bounded(source, content)) chunks.push(chunk);
  return Buffer.concat(chunks);
}
