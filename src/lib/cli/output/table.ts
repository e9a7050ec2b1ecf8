import Table from 'cli-table3';
import stringWidth from 'string-width';
import { oneLine, printable } from './printable.ts';

const gap = 3;
/** cli-table3's layout time grows with the square of the rows, so it gets a few at a time, and the widths. */
const rowsAtOnce = 8;

const borders = ['top', 'bottom'].flatMap((edge) => [edge, `${edge}-mid`, `${edge}-left`, `${edge}-right`]);
const rules = ['left', 'left-mid', 'mid', 'mid-mid', 'right', 'right-mid', 'middle'];
const chars = Object.fromEntries([...borders, ...rules].map((name) => [name, '']));
const style = { head: [], border: [], compact: true, 'padding-left': 0, 'padding-right': 0 };

/** A table as kubectl prints it, with no line end after the last row. */
export function table(
  headers: readonly string[],
  rows: readonly (readonly string[])[],
  { noHeaders = false }: { noHeaders?: boolean } = {},
): string {
  const heading = noHeaders ? [] : [headers.map((header) => header.toUpperCase())];
  const lines = [...heading, ...rows];
  const columns = headers.map((_, column) => drawColumn(lines.map((line) => oneLine(line[column] ?? ''))));
  return lines
    .map((_, row) =>
      columns
        .map((cells) => cells[row])
        .join('')
        .trimEnd(),
    )
    .join('\n');
}

/**
 * cli-table3 is slow for each cell, and a fleet's columns mostly have one value, or names of one length. So it draws
 * each value once, and only those that do not fill the column.
 */
function drawColumn(cells: readonly string[]): string[] {
  const widths = new Map([...new Set(cells)].map((value) => [value, stringWidth(printable(value))]));
  const width = [...widths.values()].reduce((a, b) => Math.max(a, b), 0);
  const values = [...widths.keys()].filter((value) => widths.get(value) !== width);
  const drawn = new Map<string | undefined, string>();
  for (let start = 0; start < values.length; start += rowsAtOnce) {
    const part = new Table({ chars, style, colWidths: [width] });
    part.push(...values.slice(start, start + rowsAtOnce).map((value) => [value]));
    part
      .toString()
      .split('\n')
      .forEach((line, index) => drawn.set(values[start + index], line));
  }
  return cells.map((cell) => (drawn.get(cell) ?? cell) + ' '.repeat(gap));
}
