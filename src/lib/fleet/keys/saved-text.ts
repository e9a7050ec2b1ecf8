/** The text of a file as editors and PowerShell save it: UTF-8 or UTF-16, with a byte order mark or without. */
export function savedText(bytes: Buffer): string {
  const order = utf16Order(bytes);
  if (order === undefined) return new TextDecoder().decode(bytes);
  const units = Buffer.from(bytes.subarray(0, bytes.length - (bytes.length % 2)));
  return new TextDecoder('utf-16le').decode(order === 'little' ? units : units.swap16());
}

export function utf16Order([first, second]: Buffer): 'little' | 'big' | undefined {
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return 'little';
  if ((first === 0xfe && second === 0xff) || (first === 0 && second !== 0)) return 'big';
  return undefined;
}
