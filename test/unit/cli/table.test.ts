import { expect, test } from 'vitest';
import { colours, printable } from '../../../src/lib/cli/output/printable.ts';
import { table } from '../../../src/lib/cli/output/table.ts';

test('columns line up, whatever their colours and the width of their characters', () => {
  const rows = [[colours.red('a'), '1', ''], ['日本語', 'two\nlines', 'x'], ['e\u0301']];
  expect(printable(table(['name', 'text', 'last'], rows)).split('\n')).toEqual([
    'NAME     TEXT        LAST',
    '\x1b[31ma\x1b[39m        1',
    '日本語   two lines   x',
    'e\u0301',
  ]);
});
