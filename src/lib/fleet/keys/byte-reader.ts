/** Reads a binary format from the front. Throws when the data ends early. */
export class ByteReader {
  #rest: Buffer;

  constructor(bytes: Buffer) {
    this.#rest = bytes;
  }

  get remaining(): number {
    return this.#rest.length;
  }

  take(length: number): Buffer {
    if (length > this.remaining) throw new RangeError('the data ends early');
    const taken = this.#rest.subarray(0, length);
    this.#rest = this.#rest.subarray(length);
    return taken;
  }

  number(size: number): number {
    return this.take(size).readUIntBE(0, size);
  }

  /** An SSH string: a length, and that many bytes. */
  field(): Buffer {
    return this.take(this.number(4));
  }
}
