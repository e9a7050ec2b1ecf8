import { ByteReader } from './byte-reader.ts';

/** An OpenPGP packet (RFC 4880, section 4). */
export interface Packet {
  tag: number;
  body: Buffer;
}

export function writePacket({ tag, body }: Packet): Buffer {
  const header = Buffer.of(0xc0 | tag, 0xff, 0, 0, 0, 0);
  header.writeUInt32BE(body.length, 2);
  return Buffer.concat([body.length < 192 ? Buffer.of(0xc0 | tag, body.length) : header, body]);
}

export function readPackets(bytes: Buffer): Packet[] {
  const reader = new ByteReader(bytes);
  const packets: Packet[] = [];
  while (reader.remaining > 0) {
    const header = reader.number(1);
    packets.push(header & 0x40 ? { tag: header & 0x3f, body: readBody(reader) } : readOldPacket(header, reader));
  }
  return packets;
}

/** Go streams a body as parts, each with a length of its own. */
function readBody(reader: ByteReader): Buffer {
  const parts: Buffer[] = [];
  let first = reader.number(1);
  for (; first >= 224 && first < 255; first = reader.number(1)) parts.push(reader.take(2 ** (first & 0x1f)));
  return Buffer.concat([...parts, reader.take(readLength(first, reader))]);
}

function readLength(first: number, reader: ByteReader): number {
  if (first < 192) return first;
  return first === 255 ? reader.number(4) : (first - 192) * 256 + reader.number(1) + 192;
}

function readOldPacket(header: number, reader: ByteReader): Packet {
  const lengthType = header & 3;
  const length = lengthType === 3 ? reader.remaining : reader.number(2 ** lengthType);
  return { tag: (header >> 2) & 0xf, body: reader.take(length) };
}
