import { CsvError, parse } from 'csv-parse/sync';
import { badLine, type Listed, requireWithinLimit } from './server.ts';

/** The likeliest first. */
const addressColumns = [
  'privateip',
  'internalip',
  'address',
  'ipaddress',
  'ip',
  'ipv4',
  'ipv4address',
  'ansiblehost',
  'fqdn',
  'dnsname',
  'host',
  'hostname',
  'server',
  'servername',
  'computer',
  'computername',
  'name',
];
const userColumns = ['username', 'user', 'ansibleuser', 'sshuser', 'login', 'account'];
const delimiters = [',', ';', '\t', '|'];

function columnsOf(cells: readonly string[], known: readonly string[]): number[] {
  const names = cells.map((cell) => cell.toLowerCase().replace(/[^a-z\d]/g, ''));
  return known.map((name) => names.indexOf(name)).filter((index) => index >= 0);
}

/** The line that names an address column, below any title. */
export function findHeader(lines: readonly string[]): { index: number; delimiter: string } | undefined {
  const candidates = lines
    .slice(0, 50)
    .flatMap((line, index) =>
      /^\s*#|=/.test(line) ? [] : delimiters.map((delimiter) => ({ index, delimiter, cells: line.split(delimiter) })),
    );
  const headers = candidates.filter(
    ({ cells }) =>
      cells.every((cell) => !/^\s*"?\d+\.\d+\./.test(cell)) &&
      columnsOf(cells, addressColumns).length > 0 &&
      !/:\s*$/.test(cells.join('')),
  );
  const score = ({ cells }: (typeof headers)[number]): number =>
    columnsOf(cells, [...addressColumns, ...userColumns]).length;
  return headers.sort((a, b) => score(b) - score(a) || a.index - b.index || b.cells.length - a.cells.length)[0];
}

export function readTable(
  lines: readonly string[],
  { index, delimiter }: { index: number; delimiter: string },
): Listed[] {
  const [header, ...rows] = parseRows(lines.slice(index).join('\n'), delimiter, index).filter(({ cells }) =>
    cells.some(Boolean),
  );
  const cells = header?.cells ?? [];
  const [addresses, users] = [columnsOf(cells, addressColumns), columnsOf(cells, userColumns)];
  requireWithinLimit(rows.length);
  return rows
    .filter((row) => row.cells.join() !== cells.join())
    .map(({ cells: row, line }) => {
      if (row.slice(cells.length).some(Boolean))
        throw badLine(
          line,
          `this row has ${row.length} cells, and the header has ${cells.length}`,
          'Put quotes round a cell that has the separator in it.',
        );
      return {
        address: addresses.map((column) => row[column]).find(Boolean) ?? '',
        username: users.map((column) => row[column]).find(Boolean),
        line,
      };
    });
}

function parseRows(text: string, delimiter: string, linesBefore: number): { cells: string[]; line: number }[] {
  const rows: { cells: string[]; line: number }[] = [];
  try {
    parse(text, {
      ...{
        delimiter,
        comment: '#',
        comment_no_infix: true,
        relax_column_count: true,
        relax_quotes: true,
        skip_empty_lines: true,
        trim: delimiter !== '\t',
        record_delimiter: '\n',
      },
      on_record: (cells, { lines }) =>
        void rows.push({ cells: cells.map((cell) => cell.trim()), line: linesBefore + lines }),
    });
    return rows;
  } catch (error) {
    throw error instanceof CsvError
      ? badLine((rows.at(-1)?.line ?? linesBefore) + 1, 'a quote is not closed, or has text after it')
      : error;
  }
}

/** Windows wants three of the four kinds of character in a password, unless a policy asks only for seven characters. */
function couldBePassword(word: string): boolean {
  const name = word.replace(/^[a-z.][a-z\d.-]{0,14}\\/i, '');
  const kinds = [/[a-z]/, /[A-Z]/, /\d/, /[^a-z\d]/i].filter((kind) => kind.test(name));
  return kinds.length >= 3 || (name.length >= 7 && /\d/.test(name));
}

/** An address a line, and perhaps a user: `10.0.0.1`, `10.0.0.1 admin`, `admin@10.0.0.1`, `10.0.0.1: username=admin`. */
export function readList(lines: readonly string[]): Listed[] {
  const listed = lines.flatMap((raw, index): Listed[] => {
    const words = (raw.replace(/(^|\s)#.*|^\s*;.*/, '').match(/"[^"]*"|[^\s,;"]+/g) ?? []).map((word) =>
      word.replace(/^(["'])(.*)\1$/, '$2'),
    );
    const [first, second, ...rest] = words;
    const line = index + 1;
    if (first === undefined) return [];
    const username = second?.replace(/^user(name)?=/i, '');
    if (rest.length > 0 || /^[\d.]+$/.test(username ?? '') || (second !== undefined && first.includes('@'))) {
      throw badLine(
        line,
        'a line of a list has an address, and at most a user after it',
        'A table needs a header, such as: address,username',
      );
    }
    if (second !== undefined && second === username && couldBePassword(second))
      throw badLine(
        line,
        'the word after the address could be a password',
        'If it is a user, write username= before it.',
      );
    const [, user, address = ''] = /^(?:(.*)@)?(.*?):?$/.exec(first) ?? [];
    return [{ address, username: username ?? user, line }];
  });
  requireWithinLimit(listed.length);
  return listed;
}
