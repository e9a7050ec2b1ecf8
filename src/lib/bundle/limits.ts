import { UsageError } from '../errors.ts';
import { shortBytes } from '../units.ts';

const mebibyte = 1024 * 1024;

/** A must-gather is mostly files that are passed over, so those count only towards the second pair. */
const limits = {
  /** For a file of objects, or any that is held whole. Of a log, only the end is held. */
  file: 256 * mebibyte,
  read: { bytes: 2048 * mebibyte, files: 100_000 },
  seen: { bytes: 65_536 * mebibyte, files: 1_000_000 },
};

export class PastLimits extends UsageError {
  constructor(path: string, limit: string) {
    super(`${path} is past the limits: ${limit}`, {
      hints: ['Give --from a folder with only the files that concern Windows.'],
    });
  }
}

export function requireFits(path: string, size = 0): void {
  if (size > limits.file) throw new PastLimits(path, `${shortBytes(limits.file)} a file`);
}

/** Counts files and bytes, and refuses the one that is too many. */
export class Allowance {
  readonly #kind: 'read' | 'seen';
  #bytes = 0;
  #files = 0;

  constructor(kind: 'read' | 'seen') {
    this.#kind = kind;
  }

  spend(path: string, bytes: number, files = 1): void {
    const most = limits[this.#kind];
    [this.#bytes, this.#files] = [this.#bytes + bytes, this.#files + files];
    if (this.#bytes <= most.bytes && this.#files <= most.files) return;
    const scope = this.#kind === 'read' ? 'that are read' : 'in all';
    throw new PastLimits(path, `${shortBytes(most.bytes)} and ${most.files} files ${scope}`);
  }
}
