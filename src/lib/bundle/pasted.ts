import { getBOMEncoding, TextDecoder } from '@exodus/bytes/encoding-lite.js';

/** The marks of Markdown and Jira around a block, and the command that printed it. */
const surroundings =
  /^(?:```\w*|\{(?:code|noformat)[^}\n]{0,40}\}|(?:(?:\[[^\n\]]{1,80}\]|\S{0,80})[$#%]|PS [^\n>]{1,200}>) (?:oc|kubectl) (?:get|logs|-n|adm) .*)$/gm;

/** Text without what it gained in a ticket or a chat. Its lines keep their numbers. */
export function unpasted(text: string): string {
  return text
    .replace(/\r\n?/g, '\n')
    .replace(/^\uFEFF+/gm, '')
    .replaceAll('\u00A0', ' ')
    .replace(surroundings, '');
}

/** Minified JSON is all one line, so a line that is longer than this is not waited for. */
const longLine = 64 * 1024;

/** `unpasted` of `decodeText`, for bytes in pieces that may end anywhere. The first must have the byte order mark. */
export async function* unpastedPieces(content: AsyncIterable<Buffer> | Iterable<Buffer>): AsyncIterable<string> {
  let decoder: InstanceType<typeof TextDecoder> | undefined;
  let [rest, isMidLine] = ['', false];
  // The middle of a line must not pass for the start of one.
  const cleaned = (text: string): string => (isMidLine ? unpasted(`. ${text}`).slice(2) : unpasted(text));
  for await (const chunk of content)
    for (let from = 0; from < chunk.length; from += longLine) {
      decoder ??= new TextDecoder(getBOMEncoding(chunk) ?? 'utf-8');
      rest += decoder.decode(chunk.subarray(from, from + longLine), { stream: true });
      // A CR at the very end may be half of a CRLF.
      const lineEnd = Math.max(rest.lastIndexOf('\n'), rest.slice(0, -1).lastIndexOf('\r')) + 1;
      const end = lineEnd || (rest.length > longLine ? rest.length - 1 : 0);
      if (end === 0) continue;
      yield cleaned(rest.slice(0, end));
      [rest, isMidLine] = [rest.slice(end), lineEnd === 0];
    }
  yield cleaned(rest + (decoder?.decode() ?? ''));
}
