/** A text file as editors and shells save it: UTF-8 or UTF-16, with or without a byte order mark. Keeps line ends. */
export function decodeText(buffer: Uint8Array): string {
  const [first, second] = buffer;
  // Without a mark, UTF-16 shows by the zero half of its first character.
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return decodeUtf16(Buffer.from(buffer));
  if ((first === 0xfe && second === 0xff) || (first === 0 && second !== 0)) {
    return decodeUtf16(Buffer.from(buffer.subarray(0, buffer.length & ~1)).swap16());
  }
  return new TextDecoder().decode(buffer);
}

function decodeUtf16(littleEndian: Buffer): string {
  return littleEndian.toString('utf16le').replace(/^\uFEFF/, '');
}

/** The same order in every locale, and without the 10 ms that the first `localeCompare` takes. */
export function compareText(a: string, b: string): number {
  return Number(a > b) - Number(a < b);
}
