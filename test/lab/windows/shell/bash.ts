import type { RunResult } from '../host.ts';

/** Words that bash takes literally. */
export function quote(...words: string[]): string {
  return words.map((word) => `'${word.replaceAll("'", "'\\''")}'`).join(' ');
}

/** A command that acts out a result. Linux keeps 8 bits of an exit code, so a failure is kept from becoming 0. */
export function replay({ code, stdout = '', stderr = '' }: Partial<RunResult> & { code: number }): string {
  const crlf = (text: string): string => quote(text.replace(/\r?\n/g, '\r\n'));
  return `(printf %s ${crlf(stdout)}; printf %s ${crlf(stderr)} >&2; exit ${code === 0 ? 0 : code % 256 || 1})`;
}
