import { expect, test } from 'vitest';
import { directions } from '../../../src/lib/cli/job/print.ts';

test('each suggested command goes to the cluster that was read, and none shows the token', () => {
  const flags = { server: 'https://api.other.test:6443', user: 'ana', token: 'hush' };
  const [, ...commands] = directions('job', 'wmco', 2, flags).split('\n');
  expect(commands).toEqual(Array(5).fill(expect.stringMatching(/ --server https:\/\/api.other.test:6443 --user ana$/)));
});
