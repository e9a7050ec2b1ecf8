import { Transform } from 'node:stream';

export const SFTP = {
  OPEN: 3,
  WRITE: 6,
  LSTAT: 7,
  SETSTAT: 9,
  OPENDIR: 11,
  REMOVE: 13,
  MKDIR: 14,
  RMDIR: 15,
  REALPATH: 16,
  STAT: 17,
  RENAME: 18,
  READLINK: 19,
  SYMLINK: 20,
  STATUS: 101,
  NAME: 104,
  EXTENDED: 200,
};

export function uint32(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

export const text = (value: string): Buffer => Buffer.concat([uint32(Buffer.byteLength(value)), Buffer.from(value)]);

export function packet(type: number, id: number, ...fields: Buffer[]): Buffer {
  const body = Buffer.concat([Buffer.of(type), uint32(id), ...fields]);
  return Buffer.concat([uint32(body.length), body]);
}

export class PacketReader {
  readonly type: number;
  readonly id: number;
  rest: Buffer;

  constructor(whole: Buffer) {
    this.type = whole.readUInt8(4);
    this.id = whole.readUInt32BE(5);
    this.rest = whole.subarray(9);
  }

  bytes(): Buffer {
    const end = 4 + this.rest.readUInt32BE();
    const value = this.rest.subarray(4, end);
    this.rest = this.rest.subarray(end);
    return value;
  }
}

/** Cuts a stream into whole packets, and passes on what `edit` returns for each. */
export function eachPacket(edit: (whole: Buffer) => Buffer | undefined): Transform {
  let pending: Buffer = Buffer.alloc(0);
  return new Transform({
    transform(chunk: Buffer, _encoding, done) {
      pending = Buffer.concat([pending, chunk]);
      try {
        while (pending.length >= 4 && pending.length >= 4 + pending.readUInt32BE()) {
          const end = 4 + pending.readUInt32BE();
          const edited = edit(pending.subarray(0, end));
          if (edited) this.push(edited);
          pending = pending.subarray(end);
        }
        done();
      } catch (error) {
        done(error as Error);
      }
    },
  });
}
