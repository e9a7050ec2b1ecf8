import { stripVTControlCharacters } from 'node:util';
import stringWidth from 'string-width';
import { oneLine, printable } from './printable.ts';

const gap = 3;

/** A table as kubectl prints it, with no line end after the last row. */
export function table(
  headers: readonly string[],
  rows: readonly (readonly string[])[],
  { noHeaders = false }: { noHeaders?: boolean } = {},
): string {
  const heading = noHeaders ? [] : [headers.map((header) => header.toUpperCase())];
  const lines = [...heading, ...rows];
  const columns = headers.map((_, column) => padded(lines.map((line) => oneLine(line[column] ?? ''))));
  return lines
    .map((_, row) =>
      columns
        .map((cells) => cells[row])
        .join('')
        .trimEnd(),
    )
    .join('\n');
}

function padded(cells: readonly string[]): string[] {
  // A fleet's columns mostly repeat one value, so each is measured once.
  const widths = new Map([...new Set(cells)].map((value) => [value, widthOf(value)]));
  const widest = [...widths.values()].reduce((a, b) => Math.max(a, b), 0);
  return cells.map((cell) => cell + ' '.repeat(widest - (widths.get(cell) ?? 0) + gap));
}

/** string-width searches even plain ASCII for emoji, which is slow. */
function widthOf(cell: string): number {
  const text = stripVTControlCharacters(printable(cell));
  return /^[ -~]*$/.test(text) ? text.length : stringWidth(text);
}
